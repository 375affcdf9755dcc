"""How long it takes to find the device code among very many objects."""

import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from commonlib import toolchain
from commonlib.commands import Command, progress, run

from . import timing

NAME = "scanning"
COUNTS = (2_000, 20_000)
MEMBERS_PER_ARCHIVE = 100
RUNS = 5
HOST_SOURCE = "static int unused;\n"
DEVICE_SOURCE = "#pragma omp declare target\n__attribute__((weak)) int shared;\n#pragma omp end declare target\n"


@dataclass(frozen=True)
class Scan:
    objects: int
    offlink: timing.Cost
    stock: timing.Cost


def write_line(folder: Path, count: int) -> None:
    """Half the objects are on the line, and half in archives. Every member has device code, and 1% of the others."""
    members = [shutil.copy(folder / "device.o", folder / f"member{n}.o") for n in range(MEMBERS_PER_ARCHIVE)]
    run(["llvm-ar-22", "rc", "whole.a", *members], folder)
    originals = {f"{n}.o": "host.o" if n % 100 else "device.o" for n in range(count // 2)}
    originals |= {f"{n}.a": "whole.a" for n in range(count // 2 // MEMBERS_PER_ARCHIVE)}
    for name, original in originals.items():
        shutil.copy(folder / original, folder / name)
    (folder / "line").write_text("\n".join(originals))


def measure(offlink: Path, runs: int | None) -> list[Scan]:
    """With --dry-run, both tools choose the device code, and compile and link nothing."""
    scans = []
    shims = toolchain.shim_dir(offlink)
    with tempfile.TemporaryDirectory(prefix="offlink-bench-") as name:
        folder = Path(name)
        (folder / "host.c").write_text(HOST_SOURCE)
        (folder / "device.c").write_text(DEVICE_SOURCE)
        run(["clang-22", "-c", "host.c"], folder)
        run(["clang-22", "-c", "-O2", "-fopenmp", "--offload-arch=gfx90a", "-nogpulib", "device.c"], folder)
        line = ["--dry-run", "--host-triple=x86_64-unknown-linux-gnu", "--linker-path=ld.lld-22", "@line"]
        commands: list[Command] = [[shims / "clang-linker-wrapper", *line], ["clang-linker-wrapper-22", *line]]
        for count in COUNTS:
            progress(f"{NAME}: {count} objects")
            write_line(folder, count)
            ours, stock = timing.measure(commands, folder, runs or RUNS)
            scans.append(Scan(count, ours, stock))
    return scans
