"""Where the tools are, and the clang lines that compile and link for each GPU."""

import json
import subprocess
import sys
from functools import cache
from pathlib import Path

from .commands import SCRIPTS, progress, run


def set_up() -> None:
    if subprocess.run([SCRIPTS / "setup"]).returncode != 0:
        sys.exit(1)


@cache
def tool_path(variable: str) -> Path:
    """One of the paths that scripts/toolchains.sh defines."""
    return Path(run(["bash", "-c", 'source scripts/toolchains.sh && printf %s "${!1}"', "bash", variable]))


@cache
def target_folder() -> Path:
    return Path(json.loads(run(["cargo", "metadata", "--no-deps", "--format-version=1"]))["target_directory"])


def find_or_build_offlink(given: Path | None) -> Path:
    if given:
        return given.resolve()
    progress("building offlink")
    run(["cargo", "build", "--release", "--package=offlink"])
    return target_folder() / "release" / "offlink"


@cache
def shim_dir(offlink: Path) -> Path:
    return Path(run([offlink, "shim-dir"]).strip())


def through(offlink: Path) -> str:
    """The clang flag that puts offlink in the stock wrapper's place."""
    return f"-B{shim_dir(offlink)}"


def is_nvidia(arch: str) -> bool:
    return arch.startswith("sm_")


def triple(arch: str) -> str:
    return "nvptx64-nvidia-cuda" if is_nvidia(arch) else "amdgcn-amd-amdhsa"


def cuda_flags() -> list[str]:
    return [f"--cuda-path={tool_path('CUDA')}", "-Wno-unknown-cuda-version"]


def device_only_flags(arch: str) -> list[str]:
    """For a source that is compiled for the GPU alone, without offloading."""
    processor = [f"-march={arch}", "--cuda-feature=+ptx85"] if is_nvidia(arch) else [f"-mcpu={arch}"]
    return [f"--target={triple(arch)}", *processor]


def device_flags(arch: str, llvm: int = 19) -> list[str]:
    flags = ["-fopenmp", f"--offload-arch={arch}"]
    if is_nvidia(arch):
        return [*flags, *cuda_flags(), "-foffload-lto"]
    # Debian's ROCm libraries lack the code object version of later releases.
    return [*flags, f"--rocm-device-lib-path={tool_path('ROCM_DEVICE_LIBS')}" if llvm == 19 else "-nogpulib"]


def openmp_header_flags(llvm: int) -> list[str]:
    """Debian installs one release's OpenMP library at a time, so that of 19 is unpacked elsewhere."""
    return [f"-I{tool_path('OPENMP_19')}/clang/19/include"] if llvm == 19 else []


def compile_flags(arch: str, llvm: int = 19) -> list[str]:
    return [*device_flags(arch, llvm), *openmp_header_flags(llvm)]


def link_flags(arch: str, llvm: int = 19) -> list[str]:
    return [*device_flags(arch, llvm), *([f"-L{tool_path('OPENMP_19')}"] if llvm == 19 else [])]
