"""Links with the cache on: empty, after edits, and from another folder."""

import os
import shutil
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from . import timing, workloads
from .toolchain import Command, progress
from .workloads import Workload

RUNS = 5
COLD_RUNS = 3


@dataclass(frozen=True)
class Relinks:
    """Wall seconds."""

    unchanged: float
    host_edit: float
    kernel_edit: float
    other_folder: float | None
    cold_overhead: float | None
    """How much more CPU time a link takes with an empty cache than with none, as a fraction."""


def measure(workload: Workload, linker: str, through_offlink: list[str], runs: int | None) -> Relinks:
    progress(f"{workload.name}: relinking")
    with tempfile.TemporaryDirectory(prefix="offlink-bench-") as name:
        scratch = Path(name)
        warm = scratch / "warm"

        def link(folder: Path, line: list[str], cache: Path | None) -> timing.Cost:
            settings = {"OFFLINK_CACHE": "on", "OFFLINK_CACHE_DIR": str(cache)} if cache else {"OFFLINK_CACHE": "off"}
            command: Command = [*line, *through_offlink, "-o", scratch / ("cached" if cache else "uncached")]
            return timing.measure_once(command, folder, {**os.environ, **settings})

        def from_warm_cache(prepare: Callable[[], tuple[Path, list[str]]]) -> float:
            folder, line = prepare()
            seconds = []
            for _ in range(runs or RUNS):
                cache = shutil.copytree(warm, scratch / "copy")
                seconds.append(link(folder, line, cache).wall_seconds)
                shutil.rmtree(cache)
            return median(seconds)

        original = workloads.prepare(workload, linker)

        def overhead() -> float:
            """The two links share one core at the same time, since a virtual core's speed drifts."""
            shutil.rmtree(warm)
            folder, line = original
            pinned = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0))), *line]
            with ThreadPoolExecutor() as pool:
                on, off = (pool.submit(link, folder, pinned, cache) for cache in (warm, None))
            return on.result().cpu_seconds / off.result().cpu_seconds - 1

        link(*original, warm)
        is_small = not workload.grows_from
        return Relinks(
            cold_overhead=median(overhead() for _ in range(runs or COLD_RUNS)) if is_small else None,
            unchanged=from_warm_cache(lambda: original),
            other_folder=from_warm_cache(lambda: workloads.prepare(workload, linker, copy=True)) if is_small else None,
            host_edit=from_warm_cache(lambda: workloads.prepare(workload, linker, edit="host")),
            kernel_edit=from_warm_cache(lambda: workloads.prepare(workload, linker, edit="kernel")),
        )
