"""Links with the cache on: empty, after edits, and from another folder."""

import os
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from commonlib.commands import Command, progress

from . import building, timing
from .links import Linker
from .workloads import Workload

RUNS = 5
COLD_RUNS = 3


@dataclass(frozen=True)
class Relinks:
    """Wall seconds."""

    unchanged: float
    host_edit: float | None
    device_edit: float
    second_program: float | None
    """Another program that links the same library."""
    other_folder: float | None
    cold_overhead: float | None
    """How much more CPU time a link takes with an empty cache than with none, as a fraction."""


def measure(workload: Workload, linker: str, offlink: Linker) -> Relinks:
    runs = offlink.runs
    progress(f"{workload.name}: relinking")
    with tempfile.TemporaryDirectory(prefix="offlink-bench-") as name:
        scratch = Path(name)
        warm = scratch / "warm"

        def invocation(line: list[str], cache: Path | None) -> tuple[Command, dict[str, str]]:
            settings = {"OFFLINK_CACHE": "on", "OFFLINK_CACHE_DIR": str(cache)} if cache else {"OFFLINK_CACHE": "off"}
            command: Command = [*offlink.command(line), "-o", scratch / ("cached" if cache else "uncached")]
            return command, {**os.environ, **settings}

        def link(folder: Path, line: list[str], cache: Path) -> timing.Cost:
            command, env = invocation(line, cache)
            return timing.measure_once(command, folder, env)

        def from_warm_cache(prepare: Callable[[], tuple[Path, list[str]]]) -> float:
            folder, line = prepare()
            seconds = []
            for _ in range(runs or RUNS):
                cache = shutil.copytree(warm, scratch / "copy")
                seconds.append(link(folder, line, cache).wall_seconds)
                shutil.rmtree(cache)
            return median(seconds)

        original = building.prepare(workload, linker)

        def overhead() -> float:
            shutil.rmtree(warm)
            folder, line = original
            on, off = timing.cpu_seconds_on_one_core([invocation(line, warm), invocation(line, None)], folder)
            return on / off - 1

        link(*original, warm)
        every = workload.every_relink
        is_small = every and not workload.grows_from
        return Relinks(
            cold_overhead=median(overhead() for _ in range(runs or COLD_RUNS)) if is_small else None,
            unchanged=from_warm_cache(lambda: original),
            other_folder=from_warm_cache(lambda: building.prepare(workload, linker, copy=True)) if is_small else None,
            host_edit=from_warm_cache(lambda: building.prepare(workload, linker, edit="host")) if every else None,
            second_program=from_warm_cache(lambda: building.prepare(workload, linker, edit="program"))
            if workload.in_library
            else None,
            device_edit=from_warm_cache(lambda: building.prepare(workload, linker, edit="device")),
        )
