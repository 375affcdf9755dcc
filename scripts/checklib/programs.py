"""The programs of scripts/gpu-check, and the ways in which each is built."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from commonlib import toolchain
from commonlib.commands import ROOT, SCRIPTS, Command, progress, run
from commonlib.toolchain import tool_path

TESTS = ROOT / "tests"
CORPUS = TESTS / "corpus/programs"
RANDOM_SEEDS = range(1, 5)
# Its lines come in any order, so no file can hold what to expect.
UNCHECKABLE = TESTS / "runtime/programs/printing.c"
# What -save-temps leaves that the simulator has no use for.
UNWANTED_SUFFIXES = {".bc", ".i", ".ii", ".cui", ".out", ".mlir"}


@dataclass(frozen=True)
class Tools:
    llvm: int
    arch: str
    cuda: Path
    shim: Path
    """The folder that puts offlink in the stock wrapper's place."""

    @property
    def is_nvidia(self) -> bool:
        return toolchain.is_nvidia(self.arch)


@dataclass(frozen=True)
class Link:
    flags: list[str] = field(default_factory=list)
    is_stock: bool = False
    is_bundled: bool = False
    level: str = "-O3"
    has_only_cubins: bool = False
    variables: dict[str, str] = field(default_factory=dict)


LINKS = {
    "stock": Link(is_stock=True),
    "offlink": Link(),
    "offlink-by-kernel": Link(["-Wl,--partition=kernel"]),
    "offlink-by-function": Link(["-Wl,--partition=function"]),
    "offlink-whole": Link(["-Wl,--partition=none"]),
    "bundled": Link(is_bundled=True),
    "bundled-by-kernel": Link(["-Wl,--partition=kernel"], is_bundled=True),
    "bundled-by-function": Link(["-Wl,--partition=function"], is_bundled=True),
    "bundled-whole": Link(["-Wl,--partition=none"], is_bundled=True),
    "bundled-O0": Link(is_bundled=True, level="-O0"),
    "bundled-cubins": Link(is_bundled=True, has_only_cubins=True),
    "bundled-heap": Link(is_bundled=True, variables={"OFFLINK_DEVICE_HEAP": "16MiB"}),
}


def directives(source: Path, key: str) -> list[str]:
    """The comments that say how to build and check a program. docs/internals/testing.md lists them."""
    return re.findall(rf"^// {key}: (.*)$", source.read_text(), re.MULTILINE)


@dataclass(frozen=True)
class Program:
    sources: list[Path]

    @property
    def main(self) -> Path:
        return next((source for source in self.sources if source.stem == "main"), self.sources[0])

    def suits(self, tools: Tools, link: Link) -> bool:
        raise NotImplementedError

    def commands(self, tools: Tools, link: Link) -> list[Command]:
        """The last is the link, less the flags that choose the linker and the output."""
        raise NotImplementedError

    def prints(self) -> list[str]:
        return directives(self.main, "prints") or ["passed"]

    def build(self, tools: Tools, links: list[str], output: Path) -> None:
        """A build that fails is a result too, which `run` reports."""
        progress(f"building {output.name}")
        with tempfile.TemporaryDirectory() as scratch:
            # Links whose compile commands are the same share the objects.
            compiled: dict[str, Path] = {}
            for name in links:
                link, folder = LINKS[name], output / name
                if not self.suits(tools, link):
                    continue
                *compiles, last = self.commands(tools, link)
                objects = compiled.setdefault(str(compiles), Path(scratch, name))
                if not objects.exists():
                    objects.mkdir()
                    run_logged(compiles, objects, tools, link)
                shutil.copytree(objects, folder)
                (folder / "expected").write_text("".join(f"{line}\n" for line in self.prints()))
                linker = [] if link.is_stock else [f"-B{tools.shim}"]
                linker += ["-Wl,--device-runtime=bundled"] if link.is_bundled else []
                last = [*last, *linker, *link.flags, "-fuse-ld=lld", "-Wl,--save-temps", "-o", "program"]
                run_logged([last], folder, tools, link)


def run_logged(commands: list[Command], folder: Path, tools: Tools, link: Link) -> None:
    # flang and the stock wrapper look for CUDA's tools on PATH.
    env = {**os.environ, **link.variables, "PATH": f"{tools.cuda / 'bin'}:{os.environ['PATH']}"}
    with (folder / "build.log").open("a") as log:
        for command in commands:
            print(shlex.join(map(str, command)), file=log, flush=True)
            subprocess.run(command, cwd=folder, env=env, stderr=log)
    for file in folder.iterdir():
        if file.suffix in UNWANTED_SUFFIXES:
            file.unlink()


@dataclass(frozen=True)
class OpenMp(Program):
    needs_bundled: bool = False

    def suits(self, tools: Tools, link: Link) -> bool:
        if link.has_only_cubins and directives(self.main, "never a cubin"):
            return False
        if link.has_only_cubins or link.variables:
            return tools.is_nvidia
        # Only LLVM 19 is packaged with a device runtime.
        return link.is_bundled or (tools.llvm == 19 and not self.needs_bundled)

    def commands(self, tools: Tools, link: Link) -> list[Command]:
        driver = "clang++" if self.main.suffix == ".cpp" else "clang"
        clang = [f"{driver}-{tools.llvm}", link.level, *" ".join(directives(self.main, "flags")).split()]
        compile_flags = [*toolchain.compile_flags(tools.arch, tools.llvm), f"-I{CORPUS}", "-Wall", "-Werror"]
        overrides = [f"--cuda-path={tools.cuda}"] if tools.is_nvidia else []
        commands: list[Command] = []
        for source in self.sources:
            kind, output = directives(source, "compile"), f"{source.stem}.o"
            if kind == ["device-only"]:
                commands += device_only(tools, source, output)
                continue
            flags = [*compile_flags, *overrides]
            if tools.is_nvidia and (kind == ["ready-made"] or link.has_only_cubins):
                runtime = tools.shim if link.is_bundled else tool_path("OPENMP_19")
                flags += ["-fno-offload-lto", f"--libomptarget-nvptx-bc-path={runtime}"]
                # The simulator reads the PTX that this keeps. Warnings about macros do not survive it.
                flags += ["-save-temps", "-w"]
            commands.append([*clang, *flags, "-c", source, "-o", output])
        objects = [f"{source.stem}.o" for source in self.sources]
        return [*commands, [*clang, *toolchain.link_flags(tools.arch, tools.llvm), *overrides, *objects, "-lm"]]


def device_only(tools: Tools, source: Path, output: str) -> list[Command]:
    clang = f"clang-{tools.llvm}"
    bitcode = ["-O2", "-Wall", "-Werror", "-nogpulib", "-fvisibility=hidden", "-flto", "-c", "-o", "device.bc"]
    image = f"--image=file=device.bc,triple={toolchain.triple(tools.arch)},arch={tools.arch},kind=openmp"
    return [
        [clang, *toolchain.device_only_flags(tools.arch), *bitcode, source],
        ["clang-offload-packager-19" if tools.llvm == 19 else "llvm-offload-binary-22", image, "-o", "device.out"],
        [clang, "-c", "-xc", "/dev/null", "-Xclang", "-fembed-offload-object=device.out", "-o", output],
    ]


class Fortran(Program):
    def suits(self, tools: Tools, link: Link) -> bool:
        return link.is_bundled and not link.has_only_cubins and not link.variables

    def commands(self, tools: Tools, link: Link) -> list[Command]:
        flags = ["-save-temps", "-fno-integrated-as"] if tools.is_nvidia else ["-nogpulib"]
        return [[f"flang-{tools.llvm}", link.level, "-fopenmp", f"--offload-arch={tools.arch}", *flags, *self.sources]]


@dataclass(frozen=True)
class Cuda(Program):
    has_cubin: bool
    """Whether the second of the two sources is compiled to a cubin."""

    def suits(self, tools: Tools, link: Link) -> bool:
        # The stock wrapper cannot link bitcode that declares a cubin's kernels.
        return not link.is_bundled and not (link.is_stock and self.has_cubin)

    def commands(self, tools: Tools, link: Link) -> list[Command]:
        path = f"--cuda-path={tools.cuda}"
        clang = [f"clang++-{tools.llvm}", link.level, "--offload-new-driver", path, "-w"]
        flags = [f"--offload-arch={tools.arch}", "-fgpu-rdc", "-nogpuinc", "-fPIC", "-c"]
        forms = ["-foffload-lto", "-save-temps" if self.has_cubin else "-foffload-lto"]
        compiles: list[Command] = [[*clang, *flags, form, it] for form, it in zip(forms, self.sources, strict=True)]
        # Without an offload target on the line, the driver keeps its own --cuda-path to itself.
        wrapper = ["--offload-link", "-Xlinker", path]
        wrapper += ["-Xlinker", f"--device-compiler={path}"] if link.is_stock and tools.llvm > 19 else []
        objects = [f"{source.stem}.o" for source in self.sources]
        return [*compiles, [*clang, *wrapper, *objects, *sorted(tools.cuda.glob("lib*/libcudart.so.*"))[:1]]]


class CudaApart(Cuda):
    def suits(self, tools: Tools, link: Link) -> bool:
        # In one cubin, a function takes more registers than one of its kernels has.
        return link == LINKS["offlink-by-function"]


def find_programs(tools: Tools, scratch: Path) -> dict[str, Program]:
    """The random programs are written to `scratch`."""
    folders = [folder for folder in sorted(CORPUS.iterdir()) if folder.is_dir()] + [TESTS / "gpu-check/timed"]
    for seed in RANDOM_SEEDS:
        folders.append(scratch / f"random_{seed}")
        run([SCRIPTS / "random-program", folders[-1], f"--seed={seed}"])
    programs: dict[str, Program] = {folder.name: OpenMp(sorted(folder.glob("*.c*"))) for folder in folders}
    for source in sorted(set(TESTS.glob("runtime/programs/*.c*")) - {UNCHECKABLE}):
        programs[f"runtime_{source.stem}"] = OpenMp([source], needs_bundled=True)
    programs["contention"] = OpenMp([TESTS / "gpu-check/contention.c"], needs_bundled=True)
    if tools.llvm > 19:
        programs["fortran"] = Fortran([TESTS / "runtime/programs/fortran.f90"])
    if tools.is_nvidia:
        sources = sorted(TESTS.glob("languages/programs/sharing_*.cu"))
        programs |= {"cuda": Cuda(sources, has_cubin=False), "cuda_mixed": Cuda(sources, has_cubin=True)}
        sources = [TESTS / f"languages/programs/apart_{name}.cu" for name in ["main", "functions"]]
        programs["cuda_apart"] = CudaApart(sources, has_cubin=False)
    return programs
