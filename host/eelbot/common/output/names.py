"""Unused file names with the date and time in them."""

import itertools
import os
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path


def dated(folder: Path, before: str = "", after: str = "", suffix: str = "") -> Iterator[Path]:
    """Free names with the present time in them."""
    stem = f"{before}{datetime.now():%Y-%m-%d_%H%M%S}{after}"
    endings = itertools.chain([""], (f"_{number}" for number in itertools.count(2)))
    paths = (folder / f"{stem}{ending}{suffix}" for ending in endings)
    return (path for path in paths if not os.path.lexists(path))


def marked(file: Path, word: str) -> Path:
    """An unused name beside a file, such as dive.earlier_2026-12-25_101403.csv."""
    return next(dated(file.parent, f"{file.stem[:50]}.{word}_", suffix=file.suffix))
