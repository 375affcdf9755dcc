"""One link line under each setting of device optimization."""

from dataclasses import replace
from pathlib import Path

from .links import Link, Linker

SETTINGS = [
    *(f"--opt-level={level}" for level in ("O0", "O1", "O2", "O4", "Os", "Oz")),
    "--device-pipeline=default",
    "--no-openmp-opt",
    "--device-inline=all",
    "--device-inline=none",
    "--device-math=fast",
    "--split-cold-code",
    "--device-runtime=bundled",
]


def measure(linker: Linker, name: str, folder: Path, line: list[str], run_with: list[str] | None) -> dict[str, Link]:
    def link(setting: str) -> Link:
        own = replace(linker, flags=[*linker.flags, setting], runs=linker.runs or 1)
        return own.compare(f"{name} {setting}", folder, line, stock=False, run_with=run_with).offlink

    return {setting: link(setting) for setting in SETTINGS}
