"""Wall time, CPU time and peak memory of commands."""

import os
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from commonlib.commands import Command, exit_failed, exit_unstarted

# A command runs again until it has had this many runs or has used this much time.
MAX_RUNS = 15
ENOUGH_SECONDS = 10.0


@dataclass(frozen=True)
class Cost:
    wall_seconds: float
    cpu_seconds: float
    peak_bytes: int
    """Resident size of the largest process that the command started."""
    runs: int = 1


def measure_once(command: Command, folder: Path, env: dict[str, str] | None = None) -> Cost:
    with tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        try:
            child = subprocess.Popen(command, cwd=folder, env=env, stdout=log, stderr=log)
        except OSError as error:
            exit_unstarted(command, error)
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode != 0:
            log.seek(0)
            exit_failed(command, folder, child.returncode, log.read())
    return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024)


def cpu_seconds_on_one_core(commands: list[tuple[Command, dict[str, str] | None]], folder: Path) -> list[float]:
    """Each command comes with its environment. They share the core at the same time, since its speed drifts."""
    on_one_core = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))]
    with ThreadPoolExecutor(len(commands)) as pool:
        costs = [pool.submit(measure_once, [*on_one_core, *command], folder, env) for command, env in commands]
    return [cost.result().cpu_seconds for cost in costs]


def measure(commands: list[Command], folder: Path, runs: int | None) -> list[Cost]:
    """The median cost of each command. They take turns, so that a drift in the machine's speed hits all alike."""
    samples: list[list[Cost]] = [[] for _ in commands]
    for _ in range(runs or MAX_RUNS):
        for command, costs in zip(commands, samples, strict=True):
            if runs or sum(cost.wall_seconds for cost in costs) < ENOUGH_SECONDS:
                costs.append(measure_once(command, folder))
    return [
        Cost(
            wall_seconds=median(cost.wall_seconds for cost in costs),
            cpu_seconds=median(cost.cpu_seconds for cost in costs),
            peak_bytes=max(cost.peak_bytes for cost in costs),
            runs=len(costs),
        )
        for costs in samples
    ]
