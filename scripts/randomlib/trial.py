"""Builds one seed's program, links it with the stock wrapper and with offlink, runs both, and judges."""

import os
import re
import shlex
import subprocess
from collections.abc import Collection
from dataclasses import dataclass
from enum import Enum
from itertools import zip_longest
from pathlib import Path

from commonlib.commands import run

from .dice import Dice
from .generate import generate, write
from .targets import Target

# Ends a miscompiled program that loops for ever.
HANG_SECONDS = 60
TIMED_OUT = 124
RESULT = re.compile(r"(\w+): device (\d+), host (\d+)")
KERNEL = re.compile(rb"_kernel\d+_l")


class Verdict(Enum):
    AGREED = "offlink, stock and the host agree"
    STOCK_FAILS = "stock fails; offlink agrees with the host"
    SAME_FAULT = "stock and offlink print the same, but not the host's result"
    UNCHECKED = "NOT CHECKED: neither tool gives a working program"
    DISAGREED = "OFFLINK DISAGREES"


@dataclass(frozen=True)
class Flags:
    """What a seed chooses for compiling and linking."""

    compile_level: str
    link_level: str
    partition: str

    @staticmethod
    def of(seed: int, partition: str | None = None) -> "Flags":
        # Another name for the dice would give each seed other flags.
        dice = Dice(seed, "recipe")
        compile_level = dice.choice(["-O0", "-O1", "-O2", "-O2", "-O2", "-O3", "-O3", "-Os"])
        link_level = dice.choice(["-O0", "-O1", "-O1", "-O2", "-O2", "-O2", "-O3", "-O3"])
        own = dice.choice(["auto"] * 7 + ["kernel"] * 12 + ["none"])
        # Only from -O2 on are functions compiled apart.
        is_optimized = link_level in ("-O2", "-O3")
        partition = partition or ("function" if own == "kernel" and is_optimized and dice.percent(50) else own)
        return Flags(compile_level, "-O2" if partition == "function" and not is_optimized else link_level, partition)

    def __str__(self) -> str:
        return f"compiled {self.compile_level}, linked {self.link_level} --partition={self.partition}"


@dataclass(frozen=True)
class Outcome:
    """Of a command, or of a link and the run after it."""

    output: str
    error: str
    """Empty if all went well."""


@dataclass(frozen=True)
class Result:
    verdict: Verdict
    details: list[str]
    parts: int = 0
    """Those that hold one of the random kernels."""


def build_stock_runtime(target: Target, folder: Path) -> list[str]:
    """Returns the link flags that bring it in."""
    if not target.stock_runtime_flags:
        return []
    folder.mkdir(parents=True)
    source = Path(__file__).with_name("serial_runtime.c")
    flags = [*target.stock_runtime_flags, "-nogpulib", "-O2", "-Wall", "-Werror", "-flto"]
    run([f"clang-{target.llvm}", *flags, "-c", source, "-o", "runtime.o"], folder)
    run([f"llvm-ar-{target.llvm}", "rcs", "libompdevice.a", "runtime.o"], folder)
    return ["-Xoffload-linker", f"-L{folder}", "-Xoffload-linker", "-lompdevice"]


@dataclass(frozen=True)
class Trial:
    seed: int
    target: Target
    features: Collection[str]
    folder: Path
    stock_runtime: list[str]
    """From `build_stock_runtime`."""
    through_offlink: str
    """The flag that puts offlink in the stock wrapper's place."""
    partition: str | None
    """Instead of the seed's own."""

    def check(self) -> Result:
        target, chosen = self.target, Flags.of(self.seed, self.partition)
        program = generate(self.seed, self.features, target.parallel_percent)
        write(program, self.folder)
        objects, members = program.link_inputs()
        flags = [chosen.compile_level, "-fopenmp-offload-mandatory", "-fno-exceptions", "-fno-threadsafe-statics"]
        flags += ["-fno-rtti", *["-DON_GPU"] * bool(target.launcher)]
        compiled = self.execute([*target.clang(), *flags, "-c", *objects, *members])
        if compiled.error:
            return Result(Verdict.UNCHECKED, [f"compiling: {compiled.error}"])

        inputs = [f"../{Path(source).stem}.o" for source in objects]
        if members:
            archive = [f"llvm-ar-{target.llvm}", "rcs", "libmore.a", *(f"{Path(it).stem}.o" for it in members)]
            if error := self.execute(archive).error:
                return Result(Verdict.UNCHECKED, [f"archiving: {error}"])
            inputs.append("../libmore.a")
        link = [*target.clang(), chosen.link_level, "-fuse-ld=lld", f"-L{target.library_folder()}", *inputs]
        link += ["-o", "program"]
        own = [f"-Wl,{flag}" for flag in ("--save-temps", f"--partition={chosen.partition}", *target.offlink_flags)]
        stock = self.link_and_run("stock", [*link, *target.stock_flags, *self.stock_runtime])
        offlink = self.link_and_run("offlink", [*link, self.through_offlink, *own])
        parts = sum(bool(KERNEL.search(part.read_bytes())) for part in self.folder.glob("offlink/*.opt.bc"))
        return Result(*judge(stock, offlink), parts)

    def link_and_run(self, name: str, link: list[str]) -> Outcome:
        (self.folder / name).mkdir()
        if error := self.execute(link, name).error:
            return Outcome("", f"linking: {error}")
        # Idle OpenMP threads would spin.
        settings = ["OMP_TARGET_OFFLOAD=mandatory", "OMP_NUM_THREADS=3", "KMP_BLOCKTIME=0"]
        settings.append(f"LD_LIBRARY_PATH={self.target.library_folder()}")
        launcher = [str(self.target.launcher)] if self.target.launcher else []
        ran = self.execute(["env", *settings, *launcher, "./program", "all"], name)
        if wrong := next((it for it in RESULT.finditer(ran.output) if it[2] != it[3]), None):
            return Outcome(ran.output, wrong[0])
        if ran.error or not ran.output.endswith("passed\n"):
            return Outcome("", f"running: {ran.error or 'it ended early'}")
        return ran

    def execute(self, command: list[str], subfolder: str = ".") -> Outcome:
        with (self.folder / "commands.sh").open("a") as log:
            print(f"(cd {subfolder} && {shlex.join(command)})", file=log)
        # A crashing tool leaves files behind.
        env = {**os.environ, "TMPDIR": str(self.folder)}
        # `timeout` ends the command's children too.
        limited = ["timeout", str(HANG_SECONDS), *command]
        done = subprocess.run(limited, cwd=self.folder / subfolder, env=env, capture_output=True, errors="replace")
        if done.returncode == TIMED_OUT:
            return Outcome("", f"no end after {HANG_SECONDS} s")
        lines = [line[:300] for line in done.stderr.splitlines() if "warning" not in line]
        return Outcome(done.stdout, "\n".join([f"status {done.returncode}", *lines[:4]]) if done.returncode else "")


def judge(stock: Outcome, offlink: Outcome) -> tuple[Verdict, list[str]]:
    """An outcome has output if its program printed results, right or wrong."""
    details = [f"{name}: {it.error or 'agrees with the host'}" for name, it in (("offlink", offlink), ("stock", stock))]
    if stock.error and not offlink.error:
        return Verdict.STOCK_FAILS, details
    if stock.error and not stock.output and not offlink.output:
        return Verdict.UNCHECKED, details
    if stock.output == offlink.output:
        return (Verdict.SAME_FAULT, details) if stock.error else (Verdict.AGREED, [])
    if not offlink.error:
        # Each program agrees with its own host code, so the host links differ.
        pairs = zip_longest(offlink.output.splitlines(), stock.output.splitlines())
        details = next([f"offlink: {ours}", f"stock: {theirs}"] for ours, theirs in pairs if ours != theirs)
    return Verdict.DISAGREED, details
