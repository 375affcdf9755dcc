"""The generated programs, what is asked of each, and their objects."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from . import toolchain
from .toolchain import SCRIPTS, progress, run

SAXPY = """\
int main(void) {
  static float x[1024], y[1024];
  for (int i = 0; i < 1024; i++) x[i] = y[i] = i;
#pragma omp target teams distribute parallel for map(to: x) map(tofrom: y)
  for (int i = 0; i < 1024; i++) y[i] += 2 * x[i];
  return y[1000] != 3000;
}
"""


@dataclass(frozen=True)
class Workload:
    name: str
    arch: str
    files: int
    """For many-kernels, which puts eight kernels in each and a trivial one in main(). With none, SAXPY."""
    library: int = 0
    min_speed_up: float | None = None
    max_image_ratio: float | None = None
    max_peak_bytes: int | None = None
    grows_from: str | None = None
    """A workload a tenth the size. offlink is compared with itself on that one, as stock would take too long here."""
    count_instructions: bool = False
    relinks: bool = False
    hip_length: int = 0
    """If not 0, HIP kernels that many times as long as the OpenMP ones, against the wrapper of clang 22."""


WORKLOADS = [
    Workload("gfx90a-96", "gfx90a", files=12, min_speed_up=8, relinks=True),
    Workload("sm_80-96", "sm_80", files=12, min_speed_up=3.5, relinks=True),
    Workload("hip-96", "gfx90a", files=12, min_speed_up=1.4, relinks=True, hip_length=1),
    Workload("hip-96-long", "gfx90a", files=12, min_speed_up=1.4, relinks=True, hip_length=5),
    Workload("sm_80-48", "sm_80", files=6, count_instructions=True),
    Workload("gfx90a-48", "gfx90a", files=6),
    Workload("gfx90a-480", "gfx90a", files=60, grows_from="gfx90a-48", max_peak_bytes=600_000_000, relinks=True),
    Workload("library-32", "gfx90a", files=4, library=200, min_speed_up=1, max_image_ratio=2),
    Workload("library-96", "gfx90a", files=12, library=200, min_speed_up=2.5, max_image_ratio=2),
    Workload("gfx90a-1", "gfx90a", files=0, min_speed_up=1),
    Workload("sm_80-1", "sm_80", files=0, min_speed_up=1, count_instructions=True),
]


def prepare(
    workload: Workload, linker: str, *, edit: Literal["host", "kernel"] | None = None, copy: bool = False
) -> tuple[Path, list[str]]:
    """Generates and compiles the workload. Returns its folder and its link line, without -o."""
    folder = toolchain.target_folder() / "bench" / (workload.name + ("-copy" if copy else ""))
    if workload.files == 0:
        write_source(folder, SAXPY)
    else:
        shape = [f"--files={workload.files}", f"--library={workload.library}", f"--hip={workload.hip_length}"]
        run([SCRIPTS / "many-kernels", folder, *shape, *(["--edit=0"] if edit == "kernel" else [])])
    if edit == "host":
        # It moves each of the file's kernels to another line.
        source = folder / "file0.c"
        source.write_text("int host_only(void) { return 1; }\n" + source.read_text())
    if workload.hip_length:
        hip = ["clang++-22", "-O3", "--offload-new-driver", "-fgpu-rdc", f"--offload-arch={workload.arch}", "-nogpulib"]
        objects = compile_stale(folder, [*hip, "-xhip", "-nogpuinc", "-c"])
        return folder, [*hip, "--hip-link", f"-fuse-ld={linker}", *objects]
    objects = compile_stale(folder, ["clang-19", "-O3", *toolchain.compile_flags(workload.arch), "-c"])
    rpath = f"-Wl,-rpath,{toolchain.tool_path('OPENMP_19')}"
    return folder, ["clang-19", "-O3", *toolchain.link_flags(workload.arch), rpath, f"-fuse-ld={linker}", *objects]


def write_source(folder: Path, text: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    write_if_changed(folder / "main.c", text)


def write_if_changed(path: Path, text: str) -> None:
    if not path.exists() or path.read_text() != text:
        path.write_text(text)


def compile_stale(folder: Path, compiler: list[str]) -> list[str]:
    """Brings the object of each C file up to date, and returns their names."""
    stamp = folder / "compiler.txt"
    write_if_changed(stamp, " ".join(compiler) + "\n" + run([compiler[0], "--version"]))
    shared_inputs = max(path.stat().st_mtime_ns for path in [stamp, *folder.glob("*.h")])

    def is_stale(source: Path) -> bool:
        built = source.with_suffix(".o")
        return not built.exists() or built.stat().st_mtime_ns < max(shared_inputs, source.stat().st_mtime_ns)

    sources = sorted(folder.glob("*.c"))
    if stale := list(filter(is_stale, sources)):
        progress(f"{folder.name}: compiling {len(stale)} files")
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            list(pool.map(lambda source: run([*compiler, source.name], folder), stale))
    return [source.with_suffix(".o").name for source in sources]
