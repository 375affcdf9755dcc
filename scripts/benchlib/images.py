"""The GPU images in a linked program, and what each kernel in them needs."""

import re
import struct
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .elf import Elf, c_string
from .toolchain import run, tool_path

ENVIRONMENT_SUFFIX = "_kernel_environment"
EXEC_MODE_OFFSET = 2
EXEC_MODES = {1: "generic", 2: "SPMD", 3: "generic-SPMD"}


@dataclass(frozen=True)
class Resources:
    registers: int
    """Per thread. On amdgcn, scalar plus vector."""
    scratch: int
    shared: int


@dataclass(frozen=True)
class Kernel:
    mode: str | None
    """None for the kernels that run constructors and destructors."""
    resources: Resources


@dataclass(frozen=True)
class DeviceCode:
    image_bytes: int
    kernels: dict[str, Kernel]
    """By `<arch>/<name>`."""


def read(program: Path) -> DeviceCode:
    size, kernels = 0, {}
    for triple, arch, image in unpack(Elf(program.read_bytes()).section(".llvm.offloading")):
        size += len(image)
        if reader := {"amdgcn": amdgcn_resources, "nvptx64": nvptx_resources}.get(triple.split("-")[0]):
            modes = execution_modes(image)
            with tempfile.NamedTemporaryFile() as file:
                file.write(image)
                file.flush()
                for name, resources in reader(Path(file.name)):
                    kernels[f"{arch}/{name}"] = Kernel(modes.get(name), resources)
    return DeviceCode(size, kernels)


def unpack(section: bytes) -> Iterator[tuple[str, str, bytes]]:
    """The triple, arch and payload of each OffloadBinary."""
    while section:
        size, entry = struct.unpack_from("<QQ", section, 8)
        pairs, count, start, length = struct.unpack_from("<QQQQ", section, entry + 8)
        strings = {
            c_string(section, key): c_string(section, value)
            for key, value in struct.iter_unpack("<QQ", section[pairs : pairs + 16 * count])
        }
        yield strings["triple"], strings.get("arch", ""), section[start : start + length]
        section = section[(size + 7) // 8 * 8 :]


def execution_modes(image: bytes) -> dict[str, str]:
    return {
        name.removesuffix(ENVIRONMENT_SUFFIX): EXEC_MODES[contents[EXEC_MODE_OFFSET]]
        for name, contents in Elf(image).exported()
        if name.endswith(ENVIRONMENT_SUFFIX)
    }


def amdgcn_resources(image: Path) -> Iterator[tuple[str, Resources]]:
    """Reads every metadata note: an image linked from parts has one for each."""
    for entry in re.split(r"^  - (?=\.)", run(["llvm-readelf-19", "--notes", image]), flags=re.MULTILINE)[1:]:
        field = dict(re.findall(r"^(?: {4})?\.(\w+): +(.+)$", entry, flags=re.MULTILINE))
        registers = int(field["sgpr_count"]) + int(field["vgpr_count"])
        scratch, shared = int(field["private_segment_fixed_size"]), int(field["group_segment_fixed_size"])
        yield field["name"].strip("'"), Resources(registers, scratch, shared)


def nvptx_resources(image: Path) -> Iterator[tuple[str, Resources]]:
    report = run([tool_path("CUDA") / "bin/cuobjdump", "-res-usage", image])
    for name, figures in re.findall(r"Function (\S+):\n(.+)", report):
        field = dict(figure.split(":") for figure in figures.split())
        # Only kernels have a parameter bank. STACK is UNKNOWN where calls recurse.
        if "CONSTANT[0]" in field:
            stack = int(field["STACK"]) if field["STACK"].isdigit() else 0
            yield name, Resources(int(field["REG"]), stack + int(field["LOCAL"]), int(field["SHARED"]))
