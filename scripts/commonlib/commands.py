"""Running commands."""

import os
import shlex
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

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
        sys.exit(f"cannot run {command[0]}: {error}")
    if done.returncode not in allowed:
        line = shlex.join(map(str, command))
        sys.exit(f"failed with status {done.returncode} in {folder}: {line}\n{done.stdout}{done.stderr}")
    return done.stdout


def progress(message: str) -> None:
    print(f"{Path(sys.argv[0]).name}: {message}", file=sys.stderr, flush=True)


def cores() -> int:
    """How many this process may use."""
    return len(os.sched_getaffinity(0))
