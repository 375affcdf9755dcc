"""The GPU images in a linked program, and what each kernel in them needs."""

import json
from dataclasses import dataclass
from pathlib import Path

from commonlib.commands import run


@dataclass(frozen=True)
class Resources:
    registers: int
    """Per thread. On amdgcn, scalar plus vector."""
    scratch: int
    shared: int


@dataclass(frozen=True)
class Kernel:
    mode: str | None
    """None for all but OpenMP's kernels."""
    resources: Resources
    occupancy: int | None
    """In percent. None for a GPU whose limits offlink does not know."""


@dataclass(frozen=True)
class DeviceCode:
    image_bytes: int
    kernels: dict[str, Kernel]
    """By `<arch>/<name>`."""


def read(offlink: Path, program: Path) -> DeviceCode:
    """Asks `offlink inspect`, whose figures the tests compare with those of the vendors' tools."""
    images = json.loads(run([offlink, "inspect", "--json", program]))["images"]
    kernels = {}
    for image in images:
        for kernel in (kernel for kernel in image["kernels"] if "registers" in kernel):
            registers = kernel["registers"] + kernel.get("scalar_registers", 0)
            resources = Resources(registers, kernel.get("scratch", 0), kernel.get("shared_memory", 0))
            kernels[f"{image['target']}/{kernel['symbol']}"] = Kernel(
                kernel.get("mode"), resources, kernel.get("occupancy")
            )
    return DeviceCode(sum(image["size"] for image in images), kernels)
