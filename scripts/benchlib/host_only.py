"""What offlink adds to a link that holds no device code."""

import os
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

from commonlib import toolchain
from commonlib.commands import Command, progress, run
from commonlib.files import write_if_changed

from . import timing
from .building import compile_stale

NAME = "no-device-code"
RUNS = 200
SOURCE = '#include <stdio.h>\nint main(void) { puts("no kernels"); }\n'


@dataclass(frozen=True)
class Overhead:
    host_linker: timing.Cost
    offlink: timing.Cost
    loads_llvm: bool


def measure(offlink: Path, linker: str, runs: int | None) -> Overhead:
    folder = toolchain.target_folder() / "bench" / NAME
    write_if_changed(folder / "main.c", SOURCE)
    objects = compile_stale(folder, ["clang-19", "-O3", "-c"])

    # The line of a build that offloads elsewhere: clang calls the wrapper, and names the device runtime's archive.
    driver = ["clang-19", "-O3", *toolchain.link_flags("gfx90a"), toolchain.through(offlink), f"-fuse-ld={linker}"]
    jobs = subprocess.run([*driver, *objects, "-o", "program", "-###"], cwd=folder, text=True, capture_output=True)
    if jobs.returncode != 0:
        raise SystemExit(jobs.stderr)
    wrapped = shlex.split(jobs.stderr.splitlines()[-1])
    split = next(n for n, argument in enumerate(wrapped) if argument.startswith("--linker-path="))
    direct = [wrapped[split].removeprefix("--linker-path="), *wrapped[split + 1 :]]

    progress(f"{NAME}: linking with and without offlink")
    commands: list[Command] = [direct, wrapped]
    host_linker, through_offlink = timing.measure(commands, folder, runs or RUNS)
    return Overhead(host_linker, through_offlink, loads_llvm(wrapped, split, folder))


def loads_llvm(wrapped: list[str], linker_argument: int, folder: Path) -> bool:
    """Asks the dynamic loader. `true` stands in for the host linker, since lld loads libLLVM itself."""
    line = [*wrapped[:linker_argument], "--linker-path=/bin/true", *wrapped[linker_argument + 1 :]]
    run(line, folder, {**os.environ, "LD_DEBUG": "files", "LD_DEBUG_OUTPUT": "loaded"})
    logs = list(folder.glob("loaded.*"))
    if not logs:
        raise SystemExit("the dynamic loader wrote no log for LD_DEBUG_OUTPUT")
    loaded = "".join(log.read_text() for log in logs)
    for log in logs:
        log.unlink()
    return "libLLVM" in loaded
