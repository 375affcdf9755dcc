"""Running commands."""

import os
import shlex
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NoReturn

SCRIPTS = Path(__file__).resolve().parent.parent
ROOT = SCRIPTS.parent

Command = Sequence[str | Path]


def run(
    command: Command, folder: Path = ROOT, env: Mapping[str, str] | None = None, allowed: Sequence[int] = (0,)
) -> str:
    """Returns what the command printed. Any other exit status than the allowed ones ends the script."""
    try:
        done = subprocess.run(command, cwd=folder, env=env, text=True, capture_output=True)
    except OSError as error:
        exit_unstarted(command, error)
    if done.returncode not in allowed:
        exit_failed(command, folder, done.returncode, done.stdout + done.stderr)
    return done.stdout


def exit_unstarted(command: Command, error: OSError) -> NoReturn:
    sys.exit(f"cannot run {command[0]}: {error}")


def exit_failed(command: Command, folder: Path, status: int, output: str) -> NoReturn:
    sys.exit(f"failed with status {status} in {folder}: {shlex.join(map(str, command))}\n{output}")


def progress(message: str) -> None:
    print(f"{Path(sys.argv[0]).name}: {message}", file=sys.stderr, flush=True)


def cores() -> int:
    """How many this process may use."""
    return len(os.sched_getaffinity(0))
