"""The cache folder, which keeps compiled code and installed tools between runs."""

import hashlib
import os
import pickle
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar, cast

import platformdirs

_Value = TypeVar("_Value")
_DIGEST_BYTES = 32


def cache_dir() -> Path:
    return Path(os.environ.get("EEL_CACHE_DIR") or platformdirs.user_cache_dir("eelbot"))


def cached(folder: Path, inputs: object, make: Callable[[], _Value]) -> _Value:
    """Return `make()`, from the disk if it was called before with the same `inputs`."""
    path = folder / hashlib.sha256(repr(inputs).encode()).hexdigest()[:32]
    with suppress(OSError):
        data = path.read_bytes()
        if data[:_DIGEST_BYTES] == hashlib.sha256(data[_DIGEST_BYTES:]).digest():
            return cast(_Value, pickle.loads(data[_DIGEST_BYTES:]))
    content = pickle.dumps(value := make())
    with suppress(OSError):  # It is then made again next time.
        folder.mkdir(parents=True, exist_ok=True)
        path.write_bytes(hashlib.sha256(content).digest() + content)
    return value
