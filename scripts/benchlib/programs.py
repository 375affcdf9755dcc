"""The kinds of generated program, and how each writes its sources."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from commonlib.commands import SCRIPTS, run
from commonlib.files import write_if_changed
from commonlib.launches import launch_declarations
from commonlib.toolchain import is_nvidia

SAXPY = """\
int main(void) {
  static float x[1024], y[1024];
  for (int i = 0; i < 1024; i++) x[i] = y[i] = i;
#pragma omp target teams distribute parallel for map(to: x) map(tofrom: y)
  for (int i = 0; i < 1024; i++) y[i] += 2 * x[i];
  return y[1000] != 3000;
}
"""


class Program(Protocol):
    @property
    def is_openmp(self) -> bool:
        """Otherwise it is HIP or CUDA, as the GPU requires."""

    def write(self, folder: Path, arch: str, edited: bool) -> None:
        """`edited` changes one device function. Files whose text would not change are left untouched."""


@dataclass(frozen=True)
class Saxpy:
    is_openmp = True

    def write(self, folder: Path, arch: str, edited: bool) -> None:
        write_if_changed(folder / "main.c", SAXPY)


@dataclass(frozen=True)
class ManyKernels:
    files: int
    """Each has eight kernels, and main() a trivial one."""
    library: int = 0
    pointers: int = 0
    hip_length: int = 0
    """If not 0, HIP kernels that many times as long as the OpenMP ones."""

    @property
    def is_openmp(self) -> bool:
        return not self.hip_length

    def write(self, folder: Path, arch: str, edited: bool) -> None:
        shape = [f"--files={self.files}", f"--library={self.library}", f"--pointers={self.pointers}"]
        # The last function of the library is a leaf, so its callers reach up to the root.
        edit = f"--edit-library={self.library - 1}" if self.library else "--edit=0"
        run([SCRIPTS / "many-kernels", folder, *shape, f"--hip={self.hip_length}", *([edit] if edited else [])])


@dataclass(frozen=True)
class TinyKernels:
    files: int
    kernels: int
    """In each file. Each is one statement."""
    is_openmp = True

    def write(self, folder: Path, arch: str, edited: bool) -> None:
        for file in range(self.files):
            kernel = "void add{file}_{n}(int *p) {{\n#pragma omp target map(p[:1])\n  *p += {file} * 1000 + {n};\n}}\n"
            write_if_changed(
                folder / f"file{file}.c", "".join(kernel.format(file=file, n=n) for n in range(self.kernels))
            )
        write_if_changed(folder / "main.c", "int main(void) {}\n")


@dataclass(frozen=True)
class SharedStatics:
    """One file's static variables, each of which two of its eight kernels reach."""

    variables: int
    is_openmp = False

    def write(self, folder: Path, arch: str, edited: bool) -> None:
        lines = launch_declarations().splitlines()
        lines += [f"static __attribute__((device)) int v{n};" for n in range(self.variables)]
        for kernel in range(8):
            addresses = ", ".join(f"&v{n}" for n in range(self.variables) if (n - kernel) % 8 < 2)
            lines += [f"static __attribute__((device)) int *const table{kernel}[] = {{{addresses}}};"]
            lines += [f"__attribute__((global)) void add{kernel}(int at) {{ ++*table{kernel}[at]; }}"]
        write_if_changed(folder / "main.hip", "\n".join([*lines, "int main() {}\n"]))


@dataclass(frozen=True)
class Collectives:
    functions: int
    switch: bool = False
    is_openmp = False

    def write(self, folder: Path, arch: str, edited: bool) -> None:
        chosen = {"--switch": self.switch, "--cuda": is_nvidia(arch), "--edit=0": edited}
        run([SCRIPTS / "collectives", folder, f"--functions={self.functions}", *filter(chosen.get, chosen)])


@dataclass(frozen=True)
class BigArray:
    """Four files of ten kernels that read one initialized array, which the first file defines."""

    megabytes: int
    is_openmp = True

    def write(self, folder: Path, arch: str, edited: bool) -> None:
        size, files = self.megabytes * 1_000_000, range(4)
        line = '"' + ("abcdefghijklmnopqrstuvw" * 44)[:1000] + '"\n'
        write_if_changed(folder / "contents.h", line * (size // 1000))
        for file in files:
            array = 'const char table[] =\n#include "contents.h"\n;' if file == 0 else "extern const char table[];"
            # The seed keeps the compiler from reading the array itself.
            reads = (f"table[(seed * {2654435761 + 2 * (10 * file + n)}u) % {size}]" for n in range(10))
            kernels = (f"#pragma omp target map(from: got)\n  got = {it};\n  wrong += got != {it};\n" for it in reads)
            write_if_changed(
                folder / f"file{file}.c",
                f"#pragma omp begin declare target\n{array}\n#pragma omp end declare target\n"
                f"int file{file}(unsigned seed) {{\n  int got, wrong = 0;\n{''.join(kernels)}  return wrong;\n}}\n",
            )
        declarations = "".join(f"int file{file}(unsigned);\n" for file in files)
        total = " + ".join(f"file{file}(argc)" for file in files)
        write_if_changed(folder / "main.c", f"{declarations}int main(int argc, char **argv) {{ return {total}; }}\n")
