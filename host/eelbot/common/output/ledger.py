"""A database of the digest of each file that `eel` wrote, to tell whether a user has edited it.

It lives in the cache. A file that it does not know is never deleted, so losing it loses nothing.
"""

import hashlib
import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from ..cache import cache_dir
from ..errors import InputError


def digest_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def remember(digests: Mapping[Path, bytes]) -> None:
    """Add digests. Old ones stay, so that a kill before a replacement marks nothing edited."""
    with suppress(OSError, sqlite3.Error), _ledger() as ledger:
        rows = [(_key(path), digest) for path, digest in digests.items()]
        ledger.executemany("INSERT OR IGNORE INTO written VALUES (?, ?)", rows)


def forget(paths: Iterable[Path]) -> None:
    with suppress(OSError, sqlite3.Error), _ledger() as ledger:
        ledger.executemany("DELETE FROM written WHERE path = ?", [(_key(one),) for one in paths])


def is_disposable(path: Path) -> bool:
    """Whether it is empty, or just as it was written."""
    return path.is_file() and (not path.stat().st_size or digest_of(path) in _digests(path))


def is_edited(path: Path) -> bool:
    return path.is_file() and bool(_digests(path)) and not is_disposable(path)


def edited(path: Path) -> InputError:
    return InputError(f"{path}: has been edited, so nothing replaces it; move it away")


def _digests(path: Path) -> set[bytes]:
    with suppress(OSError, sqlite3.Error), _ledger() as ledger:
        rows = ledger.execute("SELECT digest FROM written WHERE path = ?", (_key(path),))
        return {digest for (digest,) in rows}
    return set()


def _key(path: Path) -> bytes:
    return os.fsencode(os.path.normcase(os.path.join(os.path.realpath(path.parent), path.name)))


@contextmanager
def _ledger() -> Iterator[sqlite3.Connection]:
    cache_dir().mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(cache_dir() / "written.sqlite")) as ledger, ledger:
        ledger.execute("PRAGMA synchronous = OFF")
        columns = "path BLOB, digest BLOB, PRIMARY KEY (path, digest)"
        ledger.execute(f"CREATE TABLE IF NOT EXISTS written ({columns}) WITHOUT ROWID")
        yield ledger
