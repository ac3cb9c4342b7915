"""A lock on an output path. The system frees it when its process ends, however that ends."""

import itertools
import os
import zlib
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from ..errors import InputError

FOLDER_LOCK = ".eel.lock"


class BusyError(InputError):
    """Another command is writing there."""


class OutputLock(AbstractContextManager["OutputLock"]):
    """Holds the lock. It creates missing folders, and on release removes those still empty."""

    def __init__(self, lock: Path, place: Path, wait_s: float = 0) -> None:
        from filelock import FileLock, Timeout

        self._path, self._lock = lock.absolute(), FileLock(lock.absolute(), thread_local=False)
        self._made: list[Path] = []
        try:
            self._made += itertools.takewhile(lambda one: not one.exists(), self._path.parents)
            lock.parent.mkdir(parents=True, exist_ok=True)
            self._lock.acquire(wait_s)
        except Timeout:
            cause = "another command is writing there; wait for it, or choose another"
            raise BusyError(f"{place}: {cause}") from None
        except OSError as error:
            self._remove_folders()
            raise InputError(f"{place}: cannot write: {error.strerror}") from None

    def __exit__(self, *_: object) -> None:
        self.release()

    @property
    def is_held(self) -> bool:
        return self._lock.is_locked

    def release(self) -> None:
        if not self.is_held:
            return
        # While it is held: filelock takes no lock on a file that has lost its name.
        with suppress(OSError):  # Windows refuses, and there filelock removes it.
            self._path.unlink()
        self._lock.release()
        self._remove_folders()

    def _remove_folders(self) -> None:
        for folder in self._made:
            with suppress(OSError):
                folder.rmdir()


def is_locked(lock: Path) -> bool:
    """Whether another command holds this lock. A killed one leaves the file, but no lock."""
    if not os.path.lexists(lock):
        return False
    try:
        OutputLock(lock, lock).release()
    except InputError as error:
        return isinstance(error, BusyError)
    return False


def hidden_beside(file: Path, suffix: str) -> Path:
    """A hidden name next to a file. It is short, and the same for any letter case."""
    digest = zlib.crc32(os.fsencode(file.name.casefold()))
    return file.with_name(f".{file.name[:40]}.{digest:08x}{suffix}")
