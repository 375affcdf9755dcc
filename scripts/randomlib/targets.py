"""The targets that can run a program. A new one is a row of `targets`."""

import platform
from dataclasses import dataclass
from pathlib import Path

from commonlib.commands import SCRIPTS
from commonlib.toolchain import cuda_flags, device_only_flags, openmp_header_flags, tool_path

from .dice import Dice

# The features that the stock tools fail.
NOT_IN_PTX = frozenset(["sections", "labels", "defined-commons", "weak-references", "variable-aliases", "cycles"])
# The back end miscompiles the first, and the loader refuses an image with the second.
NOT_ON_AMD = frozenset(["labels", "weak-references"])
# The stock wrapper 19 lets a common symbol beat a later definition.
NOT_IN_19 = frozenset(["defined-commons"])
# The stock wrapper 22 takes members that the host link leaves.
NOT_IN_22 = frozenset(["unused-members"])


@dataclass(frozen=True)
class Target:
    llvm: int
    device_flags: list[str]
    share: int
    """How many seeds it gets, relative to the others. A GPU's seed takes longer."""
    unsupported: frozenset[str] = frozenset()
    """The features that the stock toolchain lacks."""
    parallel_percent: int = 25
    """The share of kernels that may have a parallel region."""
    launcher: Path | None = None
    """Runs a program in the folder where its link saved its files."""
    offlink_flags: tuple[str, ...] = ()
    stock_flags: tuple[str, ...] = ()
    stock_runtime_flags: tuple[str, ...] = ()
    """Where the toolchain has no device runtime: how to compile serial_runtime.c, which the stock wrapper then gets."""

    def library_folder(self) -> Path:
        return tool_path("OPENMP_19") if self.llvm == 19 else Path(f"/usr/lib/llvm-{self.llvm}/lib")

    def clang(self) -> list[str]:
        return [f"clang-{self.llvm}", "-fopenmp", "-foffload-lto", *self.device_flags, *openmp_header_flags(self.llvm)]


def amd_19(gpu: str, *offlink_flags: str) -> Target:
    # With -nogpulib, the driver leaves the runtime out. Clang takes an alias of an alias of a variable for a cycle.
    flags, stock = [f"--offload-arch={gpu}", "-nogpulib"], ("-O2", "-lomptarget.devicertl")
    unsupported = NOT_ON_AMD | NOT_IN_19 | {"variable-aliases"}
    return Target(19, flags, 1, unsupported, 15, SCRIPTS / "gpu-sim", offlink_flags, stock)


def amd_22(gpu: str) -> Target:
    flags, runtime = [f"--offload-arch={gpu}", "-nogpulib"], tuple(device_only_flags(gpu))
    unsupported = NOT_ON_AMD | NOT_IN_22
    return Target(22, flags, 1, unsupported, 0, SCRIPTS / "gpu-sim", stock_flags=("-O2",), stock_runtime_flags=runtime)


def targets() -> dict[str, Target]:
    machine, sim = platform.machine(), SCRIPTS / "gpu-sim"
    cpu = [f"-fopenmp-targets={machine}-{'pc' if machine == 'x86_64' else 'unknown'}-linux-gnu"]
    sm_80 = ["--offload-arch=sm_80", *cuda_flags()]
    nvptx = tuple(device_only_flags("sm_80"))
    # The stock wrapper of 19 crashes on its own runtime at -O0, and the simulator reads the files that a link saves.
    stock = ("-O2", "-Wl,--save-temps")
    return {
        "cpu-19": Target(19, cpu, 7, NOT_IN_19),
        "cpu-22": Target(22, cpu, 7, NOT_IN_22),
        "sm_80-19": Target(19, sm_80, 2, NOT_IN_PTX | NOT_IN_19, 15, sim, stock_flags=stock),
        "sm_80-19-bundled": Target(19, sm_80, 1, NOT_IN_PTX | NOT_IN_19, 15, sim, ("--device-runtime=bundled",), stock),
        "sm_80-22": Target(22, sm_80, 3, NOT_IN_PTX | NOT_IN_22, 0, sim, stock_flags=stock, stock_runtime_flags=nvptx),
        "gfx90a-19": amd_19("gfx90a"),
        "gfx90a-22": amd_22("gfx90a"),
        "gfx1100-19-bundled": amd_19("gfx1100", "--device-runtime=bundled"),
        "gfx1100-22": amd_22("gfx1100"),
    }


def choose_target(seed: int, table: dict[str, Target]) -> str:
    """Each row draws its own lots, so a new row takes some seeds from the others and moves none between them."""

    def best_lot(name: str) -> int:
        dice = Dice(seed, f"target {name}")
        return max(dice.below(1 << 64) for _ in range(table[name].share))

    return max(table, key=best_lot)
