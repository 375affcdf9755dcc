"""Writing generated sources."""

from pathlib import Path


def write_if_changed(path: Path, text: str) -> None:
    """A file that keeps its time is not compiled again."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if not path.exists() or path.read_text() != text:
        path.write_text(text)
