"""Write a single file atomically, and refuse to overwrite a user's own work."""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from ..errors import EelError, InputError
from . import ledger
from .lock import FOLDER_LOCK, BusyError, OutputLock, hidden_beside, is_locked
from .names import marked

_log = logging.getLogger(__name__)


class OutputFile(AbstractContextManager["OutputFile"]):
    """A locked output path. The constructor raises if writing there would lose anything."""

    def __init__(self, path: Path, force: bool, inputs: Iterable[Path] = ()) -> None:
        self.path, self._force = path, force
        self._target = Path(os.path.realpath(path))  # A link stays a link.
        self.partial = hidden_beside(self._target, ".partial")
        self._lock = OutputLock(hidden_beside(self._target, ".lock"), path)
        try:
            self._check(inputs)
        except BaseException as error:
            self._lock.release()
            if isinstance(error, OSError):
                raise InputError(f"{path}: cannot write: {error.strerror}") from None
            raise

    def __exit__(self, *_: object) -> None:
        with suppress(OSError):
            self.partial.unlink()
        self._lock.release()

    def begin_log(self) -> Path:
        """The path for a log, of which any part is worth keeping. Finish with `replace_by`."""
        if os.path.lexists(self._target):
            return marked(self._target if self.path.is_symlink() else self.path, "unfinished")
        ledger.forget([self._target])
        return self.path

    def check_free(self) -> None:
        if not self._force and os.path.lexists(self.path):
            raise InputError(f"{self.path}: already exists; use --force to replace it")

    def replace_by(self, new: Path) -> None:
        """Move a finished file into place, keeping an unknown old one. May raise `OSError`."""
        target, digest = self._target, ledger.digest_of(new)
        is_other = target.exists() and not (target.samefile(new) or ledger.is_disposable(target))
        if is_other and ledger.digest_of(target) != digest:
            kept = target.rename(marked(target, "earlier"))
            _log.warning(f"{self.path} may hold your own work, so it is kept as {kept.name}")
        ledger.remember({target: digest})
        Path(os.path.realpath(new)).replace(target)

    def _check(self, inputs: Iterable[Path]) -> None:
        path, target = self.path, self._target
        if path.exists() and any(path.samefile(source) for source in inputs):
            raise InputError(f"{path}: is an input; choose another name")
        if path.exists() and not path.is_file():
            raise InputError(f"{path}: is not a plain file; choose another name")
        self.check_free()
        if ledger.is_edited(target):
            raise ledger.edited(path)
        is_in_a_run = target.exists() and is_locked(target.with_name(FOLDER_LOCK))
        if is_in_a_run and not (target.stat().st_size and ledger.is_disposable(target)):
            raise BusyError(f"{path}: another command is writing in its folder; wait for it")


@contextmanager
def whole_files(
    paths: Sequence[Path], force: bool, inputs: Iterable[Path] = ()
) -> Iterator[list[BinaryIO]]:
    """Open several files for writing. None replaces an old one until all are complete."""
    inputs = tuple(inputs)
    with ExitStack() as locks:
        outputs = [locks.enter_context(OutputFile(path, force, inputs)) for path in paths]
        try:
            with ExitStack() as stack:
                for output in outputs:
                    output.partial.unlink(missing_ok=True)  # as a kill left it
                files: list[BinaryIO] = [stack.enter_context(o.partial.open("xb")) for o in outputs]
                yield files
                for file in files:
                    _sync(file)
            for output in outputs:
                output.check_free()  # Another program may have made it meanwhile.
            for output in outputs:
                output.replace_by(output.partial)
        except OSError as error:
            raise EelError(f"{paths[0]}: cannot write: {error.strerror}") from None


@contextmanager
def whole_file(path: Path, force: bool, inputs: Iterable[Path] = ()) -> Iterator[BinaryIO]:
    with whole_files([path], force, inputs) as (file,):
        yield file


def replace_whole(path: Path, parts: Iterable[bytes]) -> None:
    """Write a file atomically, in a folder that is already locked. May raise `OSError`."""
    partial = path.with_name(f"{path.name}.partial")
    try:
        with partial.open("wb") as file:
            file.writelines(parts)
            if path.exists():
                _sync(file)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def writing(place: Path) -> Iterator[None]:
    """Turn a failed write into one line that names the place."""
    try:
        yield
    except OSError as error:
        raise EelError(f"{error.filename or place}: {error.strerror}") from None


def _sync(file: BinaryIO) -> None:
    """Flush to the disk. Some disks report only now that they are full."""
    file.flush()
    os.fsync(file.fileno())
