"""The CPU time of cold links, against that of another offlink binary."""

import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from commonlib.commands import Command, progress

from . import timing
from .links import Linker

ENOUGH_SECONDS = 60.0


@dataclass(frozen=True)
class Contest:
    """Medians."""

    name: str
    cpu_seconds: float
    other_cpu_seconds: float
    ratio: float
    runs: int


def measure(name: str, folder: Path, line: list[str], own: Linker, other: Linker) -> Contest:
    progress(f"{name}: linking with both binaries at once")
    pairs: list[list[float]] = []
    with tempfile.TemporaryDirectory(prefix="offlink-bench-") as scratch:
        commands: list[Command] = [
            [*linker.command(line, "--threads=1"), "-o", Path(scratch, f"program{n}")]
            for n, linker in enumerate((own, other))
        ]
        deadline = time.monotonic() + ENOUGH_SECONDS
        while len(pairs) < (own.runs or timing.MAX_RUNS) and (own.runs or time.monotonic() < deadline):
            pairs.append(timing.cpu_seconds_on_one_core([(command, None) for command in commands], folder))
    ours, theirs = map(median, zip(*pairs, strict=True))
    return Contest(name, ours, theirs, median(first / second for first, second in pairs), len(pairs))
