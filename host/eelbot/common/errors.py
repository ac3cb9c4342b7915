"""Errors that a user can act on. Each message is one line that names the place and the cause."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class EelError(Exception):
    """A check or a device failed."""


class InputError(EelError, ValueError):
    """A file, an option or an argument is wrong."""


@contextmanager
def naming_file(path: Path) -> Iterator[None]:
    """Turn an `OSError` into an `InputError` that names the file and the cause."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
