"""Put new files in the place of old ones, so that a kill at any step loses neither set.

The folder itself stays, since it may be a mount, a working folder, or hold other files. All the
old files leave before any new one comes, so the two never mix. Only names change, which takes
no room. The names of the hidden folders tell `recover` how far a killed swap had come.
"""

import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ..errors import InputError
from .lock import FOLDER_LOCK, OutputLock
from .names import dated, marked

_OUTGOING, _INCOMING, _DISCARDED = ".eel.outgoing", ".eel.incoming", ".eel.discarded"
_SWAP_S = 5  # for which a reader waits


def swap(folder: Path, old: Iterable[str], new: Path, keep: bool) -> Path | None:
    """Replace `old` by the files of the subfolder `new`. Return where the old ones are kept."""
    for path in new.rglob("*"):
        if path.is_file():
            with path.open("ab") as file:
                os.fsync(file.fileno())
    outgoing = folder / _OUTGOING
    try:
        outgoing.mkdir()
        for name in old:
            (folder / name).rename(outgoing / name)
        new.rename(folder / _INCOMING)  # Before this step a swap is undone; after it, finished.
        aside = outgoing.rename(_earlier(folder) if keep else folder / _DISCARDED)
    finally:
        recover(folder)
    return aside if keep else None


def recover(folder: Path) -> None:
    """Finish or undo an interrupted swap, in a folder that is locked."""
    outgoing, incoming, discarded = (folder / one for one in (_OUTGOING, _INCOMING, _DISCARDED))
    if _is_folder(incoming):
        if _is_folder(outgoing):
            outgoing.rename(_earlier(folder))
        _move_up(incoming)
    elif _is_folder(outgoing):
        _move_up(outgoing)
    shutil.rmtree(discarded, ignore_errors=True)


def recover_for_reading(folder: Path) -> None:
    if any(_is_folder(folder / name) for name in (_OUTGOING, _INCOMING)):
        # Failing that, the reader names the file that it misses.
        with suppress(InputError, OSError), OutputLock(folder / FOLDER_LOCK, folder, _SWAP_S):
            recover(folder)


def _move_up(inner: Path) -> None:
    for path in list(inner.iterdir()):
        if os.path.lexists(target := inner.with_name(path.name)):  # put there since the kill
            target.rename(marked(target, "earlier"))
        path.rename(target)
    inner.rmdir()


def _earlier(folder: Path) -> Path:
    return next(dated(folder, "earlier_"))


def _is_folder(path: Path) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)
