"""What offlink's time trace says of a link: how much of it more cores could share, and how much is LLVM's."""

import heapq
import json
import re
from dataclasses import dataclass
from pathlib import Path

PARALLEL_PHASE = "compile parts"
LLVM_STEPS = ("optimize", "generate code", "ptxas")
PREDICTED_CORES = (16, 64)


@dataclass(frozen=True)
class Profile:
    usable_cores: float
    """The time of all parts, divided by that of the slowest."""
    outside_seconds: float
    """Of the phases before and after the parts are compiled."""
    llvm_seconds: float
    """Of the optimizer, the code generator and ptxas, summed over the parts."""
    predicted: dict[int, float]
    """The speed-up over one core, by number of cores. Parts that wait for others are taken not to."""


def read(trace: Path) -> Profile | None:
    spans = [(it["name"], it["tid"], it["dur"] / 1e6) for it in json.loads(trace.read_text())["traceEvents"]]
    parts = sorted((seconds for name, _, seconds in spans if re.match(r"\S+ part \d+ ", name)), reverse=True)
    if not parts:
        return None
    outside: float = sum(seconds for name, track, seconds in spans if track == 0 and name != PARALLEL_PHASE)
    drafting: float = sum(seconds for name, _, seconds in spans if name == "draft")

    def replay(cores: int) -> float:
        ends = [0.0] * cores
        for seconds in parts:
            heapq.heapreplace(ends, ends[0] + seconds)
        return outside + drafting / cores + max(ends)

    llvm = sum(seconds for name, _, seconds in spans if name in LLVM_STEPS)
    return Profile(sum(parts) / parts[0], outside, llvm, {n: replay(1) / replay(n) for n in PREDICTED_CORES})
