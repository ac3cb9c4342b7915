"""The compiled part of an image: a program's machine code, and each board's first state."""

import contextlib
import functools
import hashlib
import struct
from collections.abc import Collection, Sequence
from itertools import zip_longest
from pathlib import Path

import llvmlite

from .. import compiler
from ..cache import cache_dir
from ..compiler import Struct, freeze
from ..compiler.micropython import NativeModule, compile_native
from ..errors import EelError

State = tuple[int, list[int]]  # its size; then the index and the value of each word that differs


def compile_program(
    name: str, boards: Sequence[object], names: Collection[str], arch: str, firmware_digest: str
) -> tuple[dict[str, bytes], list[State]]:
    """Return the files that `eelfw.boards.loading` loads, and how each board's state differs.

    `boards` has the program's root object for each board, and `names` are all that interpreted
    code mentions.
    """
    first, *_ = images = [freeze(root) for root in boards]
    if any(image.struct is not first.struct for image in images):
        raise EelError(f"the {name}'s objects must have the same classes on every node")
    module = _cached(first.struct, tuple(sorted(names)), arch, firmware_digest)
    files = {
        f"{name}_code.mpy": module.mpy,
        f"{name}_state.bin": first.data,
        f"{name}_places.txt": module.places.encode(),
    }
    return files, [(len(image.data), _changes(first.data, image.data)) for image in images]


@functools.cache
def compiler_digest() -> str:
    folder = Path(compiler.__file__).parent
    paths = sorted((*folder.rglob("*.py"), *folder.rglob("*.ll")), key=Path.as_posix)
    return hashlib.sha256("".join(path.read_text("utf-8") for path in paths).encode()).hexdigest()


def _changes(first: bytes, own: bytes) -> list[int]:
    words = (struct.unpack(f"<{len(data) // 4}i", data) for data in (first[: len(own)], own))
    pairs = enumerate(zip_longest(*words, fillvalue=0))
    return [number for index, (old, new) in pairs if new != old for number in (index, new)]


@functools.lru_cache(maxsize=32)
def _cached(root: Struct, names: tuple[str, ...], arch: str, firmware_digest: str) -> NativeModule:
    """Compiling takes seconds, and its result does not depend on the robot."""
    inputs = root, names, arch, firmware_digest, compiler_digest(), llvmlite.__version__
    path = cache_dir() / "native" / hashlib.sha256(repr(inputs).encode()).hexdigest()[:32]
    with contextlib.suppress(OSError, ValueError):
        digest, content = (data := path.read_bytes())[:32], data[32:]
        if digest == hashlib.sha256(content).digest():
            places, mpy = content.split(b"\0", 1)
            return NativeModule(mpy, places.decode())
    module = compile_native(root, names, arch)
    content = module.places.encode() + b"\0" + module.mpy
    with contextlib.suppress(OSError):  # Its hash shows if a write was cut short.
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(hashlib.sha256(content).digest() + content)
    return module
