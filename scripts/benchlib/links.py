"""One link line, run through offlink and through the stock wrapper."""

import json
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path

from . import images, timing
from .toolchain import SCRIPTS, Command, progress, run, tool_path


@dataclass(frozen=True)
class Link:
    cost: timing.Cost
    code: images.DeviceCode
    instructions: dict[str, int] | None
    """Executed by each kernel on the simulator."""


@dataclass(frozen=True)
class Comparison:
    name: str
    offlink: Link
    stock: Link | None


@dataclass(frozen=True)
class Linker:
    through_offlink: list[str]
    """The clang flags that turn the stock line into offlink's."""
    runs: int | None

    def compare(self, name: str, folder: Path, line: list[str], *, stock: bool, simulate: bool) -> Comparison:
        """Times `line` in `folder`. A later -o wins, so the line's own output is never written."""
        lines = [[*line, *self.through_offlink], *([line] if stock else [])]
        progress(f"{name}: linking with offlink{' and the stock wrapper' if stock else ''}")
        with tempfile.TemporaryDirectory(prefix="offlink-bench-") as scratch:
            programs = [Path(scratch, f"program{n}") for n in range(len(lines))]
            commands: list[Command] = [[*line, "-o", out] for line, out in zip(lines, programs, strict=True)]
            costs = timing.measure(commands, folder, self.runs)
            codes = [images.read(program) for program in programs]
        if simulate:
            progress(f"{name}: counting instructions on the simulator")
        links = [
            Link(cost, code, count_instructions(folder, line) if simulate else None)
            for line, cost, code in zip(lines, costs, codes, strict=True)
        ]
        return Comparison(name, links[0], links[1] if stock else None)


def count_instructions(folder: Path, line: list[str]) -> dict[str, int]:
    """Links again, keeping the PTX, and runs the program. `line` names its objects by their place in `folder`."""
    with tempfile.TemporaryDirectory(prefix="offlink-bench-") as name:
        scratch = Path(name)
        for entry in folder.iterdir():
            if entry.name in line:
                (scratch / entry.name).symlink_to(entry)
        run([*line, "-Wl,--save-temps", "-o", "program"], scratch)
        stats = scratch / "stats.json"
        env = {**os.environ, "GPU_SIM_STATS": str(stats), "LD_LIBRARY_PATH": str(tool_path("OPENMP_19"))}
        run([SCRIPTS / "gpu-sim", "./program"], scratch, env)
        return {kernel: counts["instructions"] for kernel, counts in json.loads(stats.read_text()).items()}
