"""One link line, run through offlink and through the stock wrapper."""

import json
import os
import shlex
import tempfile
from dataclasses import dataclass
from pathlib import Path

from commonlib import toolchain
from commonlib.commands import SCRIPTS, Command, progress, run

from . import images, timing, traces


@dataclass(frozen=True)
class Link:
    cost: timing.Cost
    code: images.DeviceCode
    instructions: dict[str, int] | None
    """Executed by each kernel on the simulator."""
    profile: traces.Profile | None
    """Only offlink has one."""


@dataclass(frozen=True)
class Comparison:
    name: str
    offlink: Link
    stock: Link | None


@dataclass(frozen=True)
class Linker:
    offlink: Path
    flags: list[str]
    runs: int | None

    def command(self, line: list[str], *flags: str) -> list[str]:
        """offlink's link. Its flags are in the environment, which reaches it under any driver."""
        return ["env", f"OFFLINK_FLAGS={shlex.join([*self.flags, *flags])}", *line, toolchain.through(self.offlink)]

    def compare(
        self, name: str, folder: Path, line: list[str], *, stock: bool, run_with: list[str] | None
    ) -> Comparison:
        """Times `line` in `folder`. A later -o wins, so the line's own output is never written.

        `run_with` has the arguments with which the program runs on the simulator.
        """
        lines = [self.command(line), *([line] if stock else [])]
        progress(f"{name}: linking with offlink{' and the stock wrapper' if stock else ''}")
        with tempfile.TemporaryDirectory(prefix="offlink-bench-") as scratch:
            programs = [Path(scratch, f"program{n}") for n in range(len(lines))]
            commands: list[Command] = [[*line, "-o", out] for line, out in zip(lines, programs, strict=True)]
            trace = Path(scratch, "trace.json")
            commands[0] = [*self.command(line, f"--time-trace={trace}"), "-o", programs[0]]
            costs = timing.measure(commands, folder, self.runs)
            profiles = [traces.read(trace), *([None] if stock else [])]
            links = []
            for own, program, cost, profile in zip(lines, programs, costs, profiles, strict=True):
                code = images.read(self.offlink, program)
                if run_with is not None and any(map(toolchain.is_nvidia, code.kernels)):
                    program = with_ptx(folder, own, Path(tempfile.mkdtemp(dir=scratch)))
                links.append(Link(cost, code, None if run_with is None else instructions(program, run_with), profile))
        return Comparison(name, links[0], links[1] if stock else None)

    def tools_ratio(self, folder: Path, line: list[str]) -> float:
        """How much longer the link takes when the compiler's opt and clang compile the parts."""
        with tempfile.TemporaryDirectory(prefix="offlink-bench-") as scratch:
            ways = [self.command(line, f"--code-generator={which}") for which in ("tools", "library")]
            tools, library = timing.measure([[*way, "-o", Path(scratch, "program")] for way in ways], folder, self.runs)
        return tools.wall_seconds / library.wall_seconds


def with_ptx(folder: Path, line: list[str], scratch: Path) -> Path:
    """Links again in a folder of its own, and keeps the PTX there for the simulator."""
    anywhere = [folder / word if (folder / word).is_file() else word for word in line]
    run([*anywhere, "-Wl,--save-temps", "-o", "program"], scratch)
    return scratch / "program"


def instructions(program: Path, arguments: list[str]) -> dict[str, int]:
    stats = program.with_suffix(".json")
    # Programs that check their results against stored ones fail at the small sizes that the simulator needs.
    allowed = (0, 1) if arguments else (0,)
    run(
        [SCRIPTS / "gpu-sim", program, *arguments], program.parent, {**os.environ, "GPU_SIM_STATS": str(stats)}, allowed
    )
    return {kernel: counts["instructions"] for kernel, counts in json.loads(stats.read_text()).items()}
