"""The results as Markdown."""

import platform
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

from commonlib.commands import cores

from .against import Contest
from .links import Comparison, Link
from .relinks import Relinks
from .targets import RESOURCES, Verdict, speed_up, total, unlike_kernels
from .traces import PREDICTED_CORES

ABSENT = "-"


def machine() -> str:
    model = re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())
    return f"{model[1] if model else platform.machine()}, {cores()} cores"


def table(header: list[str], rows: Iterable[list[str]]) -> str:
    body = list(rows)
    widths = [max(map(len, column)) for column in zip(header, *body, strict=True)]
    lines = [header, ["-" * width for width in widths], *body]
    return "\n".join("| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in lines)


def both(comparison: Comparison, figure: Callable[[Link], object]) -> str:
    return f"{figure(comparison.offlink)} / {figure(comparison.stock) if comparison.stock else ABSENT}"


def comparison_row(comparison: Comparison) -> list[str]:
    offlink, stock = comparison.offlink, comparison.stock
    return [
        comparison.name,
        both(comparison, lambda link: link.cost.runs),
        both(comparison, lambda link: f"{link.cost.wall_seconds:.2f}"),
        f"{speed_up(offlink, stock):.2f}x" if stock else ABSENT,
        both(comparison, lambda link: f"{link.cost.cpu_seconds:.2f}"),
        f"{offlink.profile.usable_cores:.1f}" if offlink.profile else ABSENT,
        both(comparison, lambda link: f"{link.cost.peak_bytes / 1e6:.0f}"),
        both(comparison, lambda link: f"{link.code.image_bytes / 1e3:.0f}"),
        *(both(comparison, partial(total, resource=resource)) for resource in RESOURCES),
        both(comparison, lambda link: sum(link.instructions.values()) if link.instructions else ABSENT)
        if offlink.instructions
        else ABSENT,
        ("differ" if unlike_kernels(offlink, stock) else "same") if stock else ABSENT,
    ]


def limit_rows(comparisons: list[Comparison]) -> Iterator[list[str]]:
    for name, link in ((each.name, each.offlink) for each in comparisons):
        if profile := link.profile:
            limit = profile.llvm_seconds / cores()
            figures = [f"{limit:.2f}", f"{link.cost.wall_seconds / limit:.2f}x", f"{profile.outside_seconds:.2f}"]
            yield [name, *figures, *(f"{speed_up:.1f}x" for speed_up in profile.predicted.values())]


def kernel_figures(link: Link | None, name: str) -> list[object]:
    if link is None or name not in link.code.kernels:
        return [ABSENT] * (len(RESOURCES) + 3)
    kernel = link.code.kernels[name]
    executed = (link.instructions or {}).get(name.partition("/")[2], ABSENT)
    resources = (getattr(kernel.resources, resource) for resource in RESOURCES)
    return [kernel.mode or ABSENT, kernel.occupancy or ABSENT, *resources, executed]


def kernel_rows(comparison: Comparison) -> Iterator[list[str]]:
    offlink, stock = comparison.offlink, comparison.stock
    for name in sorted({*offlink.code.kernels, *(stock.code.kernels if stock else ())}):
        pairs = zip(kernel_figures(offlink, name), kernel_figures(stock, name), strict=True)
        yield [name, *(f"{ours} / {theirs}" for ours, theirs in pairs)]


def relink_row(comparison: Comparison, relinks: Relinks) -> list[str]:
    def figure(seconds: float | None, baseline: Link | None) -> str:
        if seconds is None:
            return ABSENT
        return f"{seconds:.2f}" + (f" ({baseline.cost.wall_seconds / seconds:.1f}x)" if baseline else "")

    edits = (relinks.unchanged, relinks.host_edit, relinks.device_edit)
    return [
        comparison.name,
        *(figure(seconds, comparison.stock) for seconds in edits),
        figure(relinks.other_folder, comparison.offlink),
        ABSENT if relinks.cold_overhead is None else f"{relinks.cold_overhead:+.1%}",
    ]


def settings_table(comparison: Comparison, settings: dict[str, Link]) -> str:
    links = {**({"stock": comparison.stock} if comparison.stock else {}), "default": comparison.offlink, **settings}

    def row(name: str, link: Link) -> list[str]:
        executed = str(sum(link.instructions.values())) if link.instructions else ABSENT
        return [name, f"{link.cost.wall_seconds:.2f}", *(str(total(link, it)) for it in RESOURCES), executed]

    header = [comparison.name, "Wall (s)", "Registers", "Scratch (B)", "Shared (B)", "Instructions"]
    return table(header, (row(name, link) for name, link in links.items()))


def contest_row(contest: Contest) -> list[str]:
    seconds = f"{contest.cpu_seconds:.2f} / {contest.other_cpu_seconds:.2f}"
    return [contest.name, str(contest.runs), seconds, f"{contest.ratio:.3f}"]


def markdown(
    comparisons: list[Comparison],
    relinks: dict[str, Relinks],
    contests: list[Contest],
    verdicts: list[Verdict],
    per_kernel: bool,
) -> str:
    code = ["Registers", "Scratch (B)", "Shared (B)", "Instructions"]
    blocks = [f"Measured on {machine()}."]
    if comparisons:
        cost = ["Runs", "Wall (s)", "Speed-up", "CPU (s)", "Usable cores", "Peak (MB)", "Image (kB)"]
        blocks += [
            "Each pair is offlink / stock clang-linker-wrapper. Times are medians. Peak memory is that of the largest\n"
            "process. Registers, scratch, shared memory and executed instructions are summed over the kernels.",
            table(["Workload", *cost, *code, "Kernels, modes"], map(comparison_row, comparisons)),
            "The limit is LLVM's own time for the code, divided by the cores. Speed-ups over one core are predictions.",
            table(
                ["Workload", "Limit (s)", "Wall / limit", "Outside the parts (s)"]
                + [f"{cores} cores" for cores in PREDICTED_CORES],
                limit_rows(comparisons),
            ),
        ]
    if relinks:
        header = ["Workload", "Nothing changed", "Host edit", "Device edit", "Another folder", "Empty cache (CPU)"]
        blocks += [
            "Relinks, in wall seconds. The speed-up is over stock, and for another folder over offlink's cold link.",
            table(header, (relink_row(each, relinks[each.name]) for each in comparisons if each.name in relinks)),
        ]
    if contests:
        blocks += [
            "Cold links, both at once on one core. Each pair is offlink / the other binary. Figures are medians.",
            table(["Workload", "Runs", "CPU (s)", "Ratio"], map(contest_row, contests)),
        ]
    if alone := [comparison.name for comparison in comparisons if not comparison.stock]:
        blocks.append(f"Not linked with the stock wrapper: {', '.join(alone)}.")
    for comparison in comparisons if per_kernel else []:
        blocks += [f"### {comparison.name}", table(["Kernel", "Mode", "Occupancy (%)", *code], kernel_rows(comparison))]
    rows = ([it.workload, it.target, it.measured, "met" if it.met else "MISSED"] for it in verdicts)
    return "\n\n".join([*blocks, table(["Workload", "Target", "Measured", "Result"], rows)])
