"""Compile a board's program for an image: its machine code, and each board's initial state."""

import struct
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import zip_longest

import llvmlite

from eelbot.common.cache import cache_dir, cached
from eelbot.common.errors import EelError
from eelbot.compiler import freeze
from eelbot.compiler.layout import Layout, fixed_lengths
from eelbot.compiler.micropython import ARCHES, NativeModule, compile_native, unread_fields
from eelbot.compiler.source import compiler_digest

State = tuple[int, list[int]]  # its size; then the index and the value of each word that differs


@dataclass(frozen=True)
class BoardProgram:
    module: NativeModule
    first_state: bytes
    states: list[State]  # how each board's differs from that

    def files(self, name: str) -> dict[str, bytes]:
        """The files that `eelfw.boards.loading` loads."""
        return {
            f"{name}_code.mpy": self.module.mpy,
            f"{name}_state.bin": self.first_state,
            f"{name}_places.txt": self.module.places.encode(),
        }


def compile_program(
    boards: Sequence[object],
    names: Collection[str],
    arch: str,
    source_digest: str,
    last_functions: Sequence[str] = (),
) -> BoardProgram:
    """`boards` has its root object for each board. `names` are all that interpreted code mentions.

    Compiling takes seconds, and its result hardly depends on the robot, so it is cached.
    """
    folder = cache_dir() / "native" / f"{compiler_digest()}-{llvmlite.__version__}"
    whole = freeze(boards[0]).struct
    inputs = whole, sorted(names), source_digest
    unread = cached(folder, inputs, lambda: unread_fields(whole, names))
    layouts = [Layout(board, unread, ARCHES[arch].word_bytes) for board in boards]
    root, blocks = layouts[0].image.struct, [layout.image.chained() for layout in layouts]
    if any(layout.image.struct is not root for layout in layouts):
        name = root.cls.__name__
        raise EelError(f"the objects of {name} must have the same classes on every node")
    lengths = fixed_lengths(layouts)
    named_lengths = [(owner.cls, field, length) for (owner, field), length in lengths.items()]
    module = cached(
        folder,
        (inputs, named_lengths, arch, last_functions),
        lambda: compile_native(root, lengths, names, arch, last_functions),
    )
    return BoardProgram(module, blocks[0], [(len(one), _changes(blocks[0], one)) for one in blocks])


def _changes(first: bytes, own: bytes) -> list[int]:
    words = (struct.unpack(f"<{len(data) // 4}i", data) for data in (first[: len(own)], own))
    pairs = enumerate(zip_longest(*words, fillvalue=0))
    return [number for index, (old, new) in pairs if new != old for number in (index, new)]
