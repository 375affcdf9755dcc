"""From a workload to its objects and its link line."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Literal

from commonlib import toolchain
from commonlib.commands import cores, progress, run
from commonlib.files import write_if_changed
from commonlib.toolchain import tool_path

from .workloads import Workload

SOURCE_SUFFIXES = (".c", ".cu", ".hip")


def prepare(
    workload: Workload, linker: str, *, edit: Literal["host", "device", "program"] | None = None, copy: bool = False
) -> tuple[Path, list[str]]:
    """Generates and compiles the workload. Returns its folder and its link line, without -o."""
    folder = toolchain.target_folder() / "bench" / (workload.name + ("-copy" if copy else ""))
    workload.program.write(folder, workload.arch, edit == "device")
    if edit == "host":
        # It moves each of the file's kernels to another line.
        source = folder / "file0.c"
        source.write_text("int host_only(void) { return 1; }\n" + source.read_text())
    compiler, link = ([*line, *workload.flags] for line in clang_lines(workload))
    if workload.in_library:
        # Each program has a kernel of its own.
        own = "second" if edit == "program" else "first"
        kernel = f"__global__ void {own}(int *cell) {{ *cell = {len(own)}; }}\n"
        write_if_changed(folder / "main_kernel.hip", f'#include "app.h"\n{kernel}')
    objects = compile_stale(folder, [*compiler, "-c"])
    if workload.in_library:
        run(["llvm-ar-22", "rcs", "libkernels.a", *(name for name in objects if not name.startswith("main"))], folder)
        objects = [*(name for name in objects if name.startswith("main")), "libkernels.a"]
    return folder, [*link, f"-fuse-ld={linker}", *objects]


def clang_lines(workload: Workload) -> tuple[list[str], list[str]]:
    """How the lines that compile and link begin."""
    arch = workload.arch
    if workload.program.is_openmp:
        clang, rpath = ["clang-19", "-O3"], f"-Wl,-rpath,{tool_path('OPENMP_19')}"
        return [*clang, *toolchain.compile_flags(arch)], [*clang, *toolchain.link_flags(arch), rpath]
    return rdc_lines(arch, workload.default_driver)


def rdc_lines(arch: str, default_driver: bool = False) -> tuple[list[str], list[str]]:
    """The same for CUDA or HIP."""
    driver = [] if default_driver else ["--offload-new-driver"]
    clang = ["clang++-22", "-O3", *driver, "-fgpu-rdc", f"--offload-arch={arch}"]
    if not toolchain.is_nvidia(arch):
        return [*clang, "-nogpulib", "-xhip", "-nogpuinc"], [*clang, "-nogpulib", "--hip-link"]
    cuda = tool_path("CUDA")
    clang += ["-foffload-lto", *toolchain.cuda_flags()]
    runtime = [f"{cuda}/lib/libcudart.so.13", f"-Wl,-rpath,{cuda}/lib"]
    # The stock wrapper does not pass the driver's --cuda-path on to the clang that it starts.
    return [*clang, "-xcuda", "-nogpuinc"], [*clang, *runtime, "-Xlinker", f"--device-compiler=--cuda-path={cuda}"]


def compile_stale(folder: Path, compiler: list[str]) -> list[str]:
    """Brings the object of each source up to date, and returns their names."""
    stamp = folder / "compiler.txt"
    write_if_changed(stamp, " ".join(compiler) + "\n" + run([compiler[0], "--version"]))
    shared_inputs = max(path.stat().st_mtime_ns for path in [stamp, *folder.glob("*.h")])

    def is_stale(source: Path) -> bool:
        built = source.with_suffix(".o")
        return not built.exists() or built.stat().st_mtime_ns < max(shared_inputs, source.stat().st_mtime_ns)

    sources = sorted(path for path in folder.iterdir() if path.suffix in SOURCE_SUFFIXES)
    if stale := list(filter(is_stale, sources)):
        progress(f"{folder.name}: compiling {len(stale)} files")
        with ThreadPoolExecutor(cores()) as pool:
            list(pool.map(lambda source: run([*compiler, source.name], folder), stale))
    return [source.with_suffix(".o").name for source in sources]
