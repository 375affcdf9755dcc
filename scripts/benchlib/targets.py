"""Compares the measurements with the project's targets for speed and resources."""

from collections.abc import Iterator
from dataclasses import dataclass

from . import against, host_only, scanning, team_cache
from .links import Comparison, Link
from .relinks import Relinks
from .workloads import Workload

RESOURCES = ("registers", "scratch", "shared")
MAX_RESOURCE_RATIO = 1.01
MAX_SHARED_CODE_RESOURCE_RATIO = 1.05
MAX_CPU_RATIO = 1.03
MAX_INSTRUCTION_RATIO = 1.02
MAX_GROWTH = 11
MAX_ADDED_MILLISECONDS = 5
RELINKED = "gfx90a-96"
MIN_UNCHANGED_SPEED_UP = 200
MIN_OTHER_FOLDER_SPEED_UP = 4
MAX_COLD_OVERHEAD = 0.03
MAX_EDIT_GROWTH = 2
MIN_SECOND_PROGRAM_SPEED_UP = 8
MAX_OUTSIDE_SHARE = 0.01
MIN_GAIN_ON_64 = 35
MAX_FETCH_SECONDS = 5
MAX_DEAD_SERVER_SECONDS = 2
MAX_SCAN_SHARE = 0.25


@dataclass(frozen=True)
class Verdict:
    workload: str
    target: str
    measured: str
    met: bool


def total(link: Link, resource: str) -> int:
    return sum(getattr(kernel.resources, resource) for kernel in link.code.kernels.values())


def speed_up(offlink: Link, stock: Link) -> float:
    return stock.cost.wall_seconds / offlink.cost.wall_seconds


def unlike_kernels(offlink: Link, stock: Link) -> list[str]:
    """Those that one side lacks, or runs in another execution mode."""
    ours, theirs = ({(name, kernel.mode) for name, kernel in link.code.kernels.items()} for link in (offlink, stock))
    return sorted({name for name, _ in ours ^ theirs})


def judge_code(comparison: Comparison, max_resource_ratio: float = MAX_RESOURCE_RATIO) -> Iterator[Verdict]:
    """What is asked of every program's device code."""
    name, offlink, stock = comparison.name, comparison.offlink, comparison.stock
    if stock is None:
        return
    unlike = unlike_kernels(offlink, stock)
    found = f"{len(unlike)} differ, such as {unlike[0]}" if unlike else f"all {len(stock.code.kernels)}"
    yield Verdict(name, "same kernels and execution modes", found, not unlike and bool(stock.code.kernels))

    sums = {resource: (total(offlink, resource), total(stock, resource)) for resource in RESOURCES}
    yield Verdict(
        name,
        f"{', '.join(RESOURCES)} at most {max_resource_ratio - 1:.0%} above stock",
        ", ".join(f"{ours / theirs - 1:+.1%}" if theirs else f"{ours:+}" for ours, theirs in sums.values()),
        all(ours <= theirs * max_resource_ratio for ours, theirs in sums.values()),
    )

    if offlink.instructions and stock.instructions:
        ratio, kernel = max((offlink.instructions[name] / count, name) for name, count in stock.instructions.items())
        target = f"no kernel executes over {MAX_INSTRUCTION_RATIO - 1:.0%} more instructions"
        yield Verdict(name, target, f"worst {ratio - 1:+.1%} ({kernel})", ratio <= MAX_INSTRUCTION_RATIO)


def judge_occupancy(name: str, offlink: Link, stock: Link) -> Verdict:
    ours, theirs = ({name: it.occupancy for name, it in link.code.kernels.items()} for link in (offlink, stock))
    lower = [
        f"{kernel}: {ours.get(kernel)}% against {least}%"
        for kernel, least in sorted(theirs.items())
        if least is None or (ours.get(kernel) or 0) < least
    ]
    found = f"{len(lower)} lower or unknown, such as {lower[0]}" if lower else f"none of {len(theirs)}"
    return Verdict(name, "no kernel with lower occupancy", found, not lower)


def judge_workload(workload: Workload, results: dict[str, Comparison]) -> Iterator[Verdict]:
    name, offlink, stock = workload.name, results[workload.name].offlink, results[workload.name].stock
    if stock and (least := workload.min_speed_up):
        ratio = speed_up(offlink, stock)
        target = "no slower than stock" if least == 1 else f"at least {least:g}x faster"
        yield Verdict(name, target, f"{ratio:.2f}x", ratio >= least)
    if stock and (most := workload.max_image_ratio):
        ratio = offlink.code.image_bytes / stock.code.image_bytes
        yield Verdict(name, f"image at most {most:g}x stock's", f"{ratio:.2f}x", ratio <= most)
    if least := workload.min_usable_cores:
        cores = offlink.profile.usable_cores if offlink.profile else 0
        yield Verdict(name, f"at least {least:g} usable cores", f"{cores:.1f}", cores >= least)
    if stock and workload.spends_no_more_cpu:
        ratio = offlink.cost.cpu_seconds / stock.cost.cpu_seconds
        yield Verdict(name, "at most stock's CPU time", f"{ratio:.2f}x", ratio <= 1)
    if workload.fills_many_cores and (profile := offlink.profile):
        share, gain = profile.outside_seconds / offlink.cost.cpu_seconds, profile.predicted[64]
        target = f"under {MAX_OUTSIDE_SHARE:.0%} of the CPU time outside the parts"
        yield Verdict(name, target, f"{share:.2%}", share < MAX_OUTSIDE_SHARE)
        yield Verdict(name, f"{MIN_GAIN_ON_64}x on 64 cores, by prediction", f"{gain:.1f}x", gain >= MIN_GAIN_ON_64)
    if smaller := workload.grows_from:
        ratio = offlink.cost.wall_seconds / results[smaller].offlink.cost.wall_seconds
        yield Verdict(name, f"at most {MAX_GROWTH}x the time of {smaller}", f"{ratio:.2f}x", ratio <= MAX_GROWTH)
    if limit := workload.max_peak_bytes:
        peak = offlink.cost.peak_bytes
        yield Verdict(name, f"peak memory under {limit / 1e6:.0f} MB", f"{peak / 1e6:.0f} MB", peak < limit)
    yield from judge_code(results[name], MAX_SHARED_CODE_RESOURCE_RATIO if workload.shares_code else MAX_RESOURCE_RATIO)
    if stock and workload.shares_code:
        yield judge_occupancy(name, offlink, stock)


def judge_edit(workload: Workload, relinks: Relinks, stock: Link | None) -> Iterator[Verdict]:
    if stock and (least := workload.min_edit_speed_up):
        ratio = stock.cost.wall_seconds / relinks.device_edit
        target = f"one device function edited: at least {least:g}x faster than stock"
        yield Verdict(workload.name, target, f"{ratio:.1f}x", ratio >= least)
    if stock and (seconds := relinks.second_program):
        ratio, least = stock.cost.wall_seconds / seconds, MIN_SECOND_PROGRAM_SPEED_UP
        target = f"a second program with the same library: at least {least}x faster than stock"
        yield Verdict(workload.name, target, f"{ratio:.1f}x ({seconds:.2f} s)", ratio >= least)


def judge_tools(name: str, ratio: float, most: float) -> Verdict:
    return Verdict(name, f"with the compiler's own tools, at most {most:g}x the time", f"{ratio:.2f}x", ratio <= most)


def judge_contest(contest: against.Contest) -> Verdict:
    target = f"at most {MAX_CPU_RATIO - 1:.0%} more CPU time than the other binary"
    return Verdict(contest.name, target, f"{contest.ratio - 1:+.1%}", contest.ratio <= MAX_CPU_RATIO)


def judge_relinks(relinks: dict[str, Relinks], results: dict[str, Comparison]) -> Iterator[Verdict]:
    if RELINKED not in relinks:
        return
    own, cold, stock = relinks[RELINKED], results[RELINKED].offlink, results[RELINKED].stock
    speed_ups = [
        ("nothing changed", own.unchanged, MIN_UNCHANGED_SPEED_UP, stock, "stock"),
        ("host code edited", own.host_edit, MIN_UNCHANGED_SPEED_UP, stock, "stock"),
        ("another folder", own.other_folder, MIN_OTHER_FOLDER_SPEED_UP, cold, "our cold link"),
    ]
    for case, seconds, least, baseline, name in speed_ups:
        if baseline and seconds:
            ratio = baseline.cost.wall_seconds / seconds
            yield Verdict(RELINKED, f"{case}: at least {least}x faster than {name}", f"{ratio:.1f}x", ratio >= least)
    if (overhead := own.cold_overhead) is not None:
        target = f"an empty cache costs at most {MAX_COLD_OVERHEAD:.0%}"
        yield Verdict(RELINKED, target, f"{overhead:+.1%}", overhead <= MAX_COLD_OVERHEAD)
    if larger := relinks.get("gfx90a-480"):
        ratio = larger.device_edit / own.device_edit
        target = f"one kernel edited: at most {MAX_EDIT_GROWTH}x the time of {RELINKED}"
        yield Verdict("gfx90a-480", target, f"{ratio:.2f}x", ratio <= MAX_EDIT_GROWTH)


def judge_scans(small: scanning.Scan, large: scanning.Scan) -> Iterator[Verdict]:
    few, many, stock = small.offlink.wall_seconds, large.offlink.wall_seconds, large.stock.wall_seconds
    target = f"{large.objects} objects take at most {MAX_GROWTH}x the time of {small.objects}"
    yield Verdict(scanning.NAME, target, f"{many / few:.1f}x ({many:.3f} s, {few:.3f} s)", many <= MAX_GROWTH * few)
    target = f"under {MAX_SCAN_SHARE:.0%} of stock's time"
    yield Verdict(scanning.NAME, target, f"{many / stock:.1%} of {stock:.2f} s", many < MAX_SCAN_SHARE * stock)


def judge_team_cache(team: team_cache.TeamCache) -> Iterator[Verdict]:
    for name, fetch in (("the same objects", team.same_objects), ("other objects", team.other_objects)):
        target = f"{name}, {team_cache.DELAY_SECONDS * 1000:.0f} ms away: all hits, in under {MAX_FETCH_SECONDS} s"
        measured = f"{fetch.hits} of {fetch.hits + fetch.misses} in {fetch.seconds:.2f} s"
        yield Verdict(team_cache.NAME, target, measured, not fetch.misses and fetch.seconds < MAX_FETCH_SECONDS)
    added, target = team.dead_server_seconds, f"a dead server costs at most {MAX_DEAD_SERVER_SECONDS} s"
    yield Verdict(team_cache.NAME, target, f"{added:.2f} s", added <= MAX_DEAD_SERVER_SECONDS)


def judge_overhead(overhead: host_only.Overhead) -> Iterator[Verdict]:
    direct, wrapped = overhead.host_linker.wall_seconds * 1000, overhead.offlink.wall_seconds * 1000
    yield Verdict(
        host_only.NAME,
        f"under {MAX_ADDED_MILLISECONDS} ms added to the host linker",
        f"{wrapped - direct:+.1f} ms ({wrapped:.1f} against {direct:.1f}, medians of {overhead.offlink.runs})",
        wrapped - direct < MAX_ADDED_MILLISECONDS,
    )
    loaded = overhead.loads_llvm
    yield Verdict(host_only.NAME, "libLLVM is not loaded", "loaded" if loaded else "not loaded", not loaded)
