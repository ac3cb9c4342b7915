"""The compiled part of an image: a program's machine code, and each board's first state."""

import functools
import struct
from collections.abc import Collection, Sequence
from itertools import zip_longest

import llvmlite

from ..cache import cache_dir, cached
from ..compiler import Struct
from ..compiler.layout import Layout
from ..compiler.lengths import fixed_lengths
from ..compiler.micropython import NativeModule, compile_native
from ..errors import EelError
from ..sources import compiler_digest

State = tuple[int, list[int]]  # its size; then the index and the value of each word that differs
_Lengths = tuple[tuple[tuple[Struct, str], int], ...]


def compile_program(
    name: str, boards: Sequence[object], names: Collection[str], arch: str, firmware_digest: str
) -> tuple[dict[str, bytes], list[State]]:
    """Return the files that `eelfw.boards.loading` loads, and how each board's state differs.

    `boards` has the program's root object for each board, and `names` are all that interpreted
    code mentions.
    """
    layouts = [Layout(board) for board in boards]
    root, blocks = layouts[0].image.struct, [layout.image.chained() for layout in layouts]
    if any(layout.image.struct is not root for layout in layouts):
        raise EelError(f"the {name}'s objects must have the same classes on every node")
    lengths = tuple(fixed_lengths(layouts).items())
    module = _compiled(root, lengths, tuple(sorted(names)), arch, firmware_digest)
    files = {
        f"{name}_code.mpy": module.mpy,
        f"{name}_state.bin": blocks[0],
        f"{name}_places.txt": module.places.encode(),
    }
    return files, [(len(block), _changes(blocks[0], block)) for block in blocks]


def _changes(first: bytes, own: bytes) -> list[int]:
    words = (struct.unpack(f"<{len(data) // 4}i", data) for data in (first[: len(own)], own))
    pairs = enumerate(zip_longest(*words, fillvalue=0))
    return [number for index, (old, new) in pairs if new != old for number in (index, new)]


@functools.lru_cache(maxsize=32)
def _compiled(
    root: Struct, lengths: _Lengths, names: tuple[str, ...], arch: str, firmware_digest: str
) -> NativeModule:
    """Compiling takes seconds, and its result hardly depends on the robot."""
    named_lengths = [(owner.cls, field, length) for (owner, field), length in lengths]
    inputs = root, named_lengths, names, arch, firmware_digest
    return cached(
        cache_dir() / "native" / f"{compiler_digest()}-{llvmlite.__version__}",
        inputs,
        lambda: compile_native(root, dict(lengths), names, arch),
    )
