"""Write a folder of results, such as a run. Its old files stay until the new ones are whole."""

import hashlib
import logging
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from ..errors import InputError, naming_file
from . import ledger
from .file import replace_whole, writing
from .lock import FOLDER_LOCK, OutputLock
from .names import dated
from .swap import recover, swap

_log = logging.getLogger(__name__)


class OutputFolder:
    """A locked folder in which some file names are ours. Other files are left alone."""

    def __init__(self, home: Path, names: Iterable[str], inputs: Iterable[Path] = ()) -> None:
        self.home = home
        self.path = home  # where the new files are: until `finish`, perhaps in a folder within
        self._names = tuple(names)
        self._inputs = {source.resolve() for source in inputs}
        self._ours: dict[str, bytes | None] = {}  # the digest, of a file that is complete
        self._of_inputs: dict[str, bytes] = {}  # for a set that lies apart from its inputs
        with naming_file(home):
            if home.exists() and not home.is_dir():
                raise InputError(f"{home}: is a file, not a folder")
            if home.is_symlink() and not home.exists():
                raise InputError(f"{home}: is a link that leads nowhere")
        self._lock = OutputLock(home / FOLDER_LOCK, home)
        with self.checking():
            recover(home)

    @contextmanager
    def checking(self) -> Iterator[None]:
        """Release the folder if the checks in this block raise."""
        try:
            yield
        except BaseException as error:
            self.close()
            if isinstance(error, OSError):
                raise InputError(f"{error.filename or self.home}: {error.strerror}") from None
            raise

    def taken(self) -> list[str]:
        return [name for name in self._names if os.path.lexists(self.home / name)]

    def earlier(self) -> list[str]:
        """The old files that the new ones will replace. An input file is never replaced."""
        return [name for name in self.taken() if not self.is_input(name)]

    def refuse_edited(self) -> None:
        for path in (self.home / name for name in self.earlier()):
            if ledger.is_edited(path):
                raise ledger.edited(path)

    def begin(self, within: Path | None = None) -> None:
        """Choose where to write: in place, or in a subfolder if there are old files to keep."""
        if not self.earlier():
            ledger.forget(self.home / name for name in self._names if name not in self.taken())
            return
        self.path = within or next(dated(self.home, "unfinished_"))
        with writing(self.path):
            self.path.mkdir(exist_ok=True)

    def file(self, name: str) -> Path:
        """The path of a file that the caller writes itself, such as a growing log."""
        if name not in self._ours:
            ledger.forget([self.path / name])
        self._ours[name] = None
        return self.path / name

    def write(self, files: Mapping[str, bytes]) -> None:
        for name, content in files.items():
            if not self.is_input(name):
                self._ours[name] = digest = hashlib.sha256(content).digest()
                ledger.remember({self.path / name: digest})
            elif self.path == self.home:
                continue
            else:
                self._of_inputs[name] = content
            with writing(self.path):
                replace_whole(self.path / name, [content])

    def finish(self, is_whole: bool = True) -> None:
        """Replace the old files by the new ones if those are whole, and release the folder."""
        try:
            if is_whole and self.path != self.home:
                with writing(self.home):
                    self._replace()
        finally:
            self.close()

    def close(self) -> None:
        """Release the folder. Without `finish`, both the old and the new files stay."""
        if not self._lock.is_held:
            return
        with suppress(OSError):
            self._remember(self.path)
        if self.path != self.home and self.path.exists():
            _log.warning(f"{self.home} keeps what it held; the unfinished files are in {self.path}")
        self._lock.release()

    def _replace(self) -> None:
        old = self.earlier()  # One may have been edited, or have come, since the check.
        keep = not all(ledger.is_disposable(self.home / name) for name in old)
        for name in filter(self.is_input, self._names):
            (self.path / name).unlink(missing_ok=True)
        self._remember(self.home)
        kept = swap(self.home, old, self.path, keep)
        ledger.forget(self.path / name for name in self._names)
        ledger.forget(self.home / name for name in old if name not in self._ours)
        self.path = self.home
        if kept:
            with suppress(OSError):
                for name, content in self._of_inputs.items():
                    (kept / name).write_bytes(content)
            _log.warning(f"{self.home} may have held your own work, so that is kept in {kept}")

    def _remember(self, folder: Path) -> None:
        for name, digest in self._ours.items():
            if not digest and (self.path / name).is_file():
                self._ours[name] = ledger.digest_of(self.path / name)
        ledger.remember({folder / name: digest for name, digest in self._ours.items() if digest})

    def is_input(self, name: str) -> bool:
        return Path(os.path.realpath(self.home / name)) in self._inputs
