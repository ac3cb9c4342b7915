"""Let interpreted code use the objects of a compiled program.

They all lie in one block of bytes. The program's native module has one function, which reads and
writes words of that block and runs methods on it: see `eelbot/compiler/micropython/runtime.ll`.
"""

import binascii
import struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_WORD_BYTES = 4
NUMBER, BOOL, FOREIGN, OBJECT, METHOD, BYTES = range(6)  # the kinds of member
ARRAY = 0x80  # added to NUMBER or OBJECT
KEY_BYTES = 3

_call: "Any" = None
_members: bytes
_block: bytearray  # The collector searches it too, so what is bound in it stays alive.


def attach(call: "Any", block: bytearray, members: bytes) -> "Any":
    """Return the program's root object. `members` is the table of what may be used."""
    global _call, _block, _members
    _call, _block, _members = call, block, members
    return _Object(0, 0)


def take_trap() -> int:
    """After an exception, the code of the compiled line that it came from, or 0.

    Call it in the handler that catches the exception. It allocates nothing.
    """
    code: int = _call(None) if _call else 0
    return code


def member_key(class_number: int, name: str) -> bytes:
    """A name itself would take several times the heap."""
    return struct.pack("<I", binascii.crc32(name.encode(), class_number))[:KEY_BYTES]


class _Object:
    """Stands for one object in the block. Every look-up allocates, so keep what is used often."""

    def __init__(self, class_number: int, start: int) -> None:
        object.__setattr__(self, "_where", (class_number, start))

    def __getattr__(self, name: str) -> "Any":
        class_number, start = self._where
        kind, place = _look_up(class_number, name)
        if kind == METHOD:
            # Default values, unlike `*arguments`, need no heap, so an interrupt may call this.
            return lambda a=0, b=0, c=0: _call(_block, start, place, a, b, c)
        return _read(kind, start, start + place * _WORD_BYTES)

    def __setattr__(self, name: str, value: "Any") -> None:
        class_number, start = self._where
        kind, place = _look_up(class_number, name)
        if kind == FOREIGN:
            struct.pack_into("O", _block, start + place * _WORD_BYTES, value)
        else:
            _call(_block, start + place * _WORD_BYTES, value)


class _Array:
    """Stands for an array of numbers, or a list of objects."""

    def __init__(self, kind: int, start: int) -> None:
        self._kind, self._start = kind, start

    def __len__(self) -> int:
        return _word(self._start)

    def __getitem__(self, index: int) -> "Any":
        return _read(self._kind, self._start, self._place_of(index))

    def __setitem__(self, index: int, value: int) -> None:
        _call(_block, self._place_of(index), value)

    def _place_of(self, index: int) -> int:
        if not 0 <= index < len(self):
            raise IndexError
        return self._start + _WORD_BYTES + index * _WORD_BYTES


def _look_up(class_number: int, name: str) -> "tuple[int, ...]":
    """A member's kind, and its word in the object or, for a method, its number."""
    at = _members.find(member_key(class_number, name))
    if at < 0:
        raise AttributeError(name)
    return struct.unpack_from("<HB", _members, at + KEY_BYTES)


def _read(kind: int, owner: int, at: int) -> "Any":
    """A reference is the distance from the start of its owner."""
    if kind == BYTES:
        start = owner + _word(at)
        return memoryview(_block)[start + _WORD_BYTES : start + _WORD_BYTES + _word(start)]
    if kind & ARRAY:
        return _Array(kind ^ ARRAY, owner + _word(at))
    if kind & 0xFF == OBJECT:
        return _Object(kind >> 8, owner + _word(at))
    if kind == FOREIGN:
        return struct.unpack_from("O", _block, at)[0]
    return _word(at) != 0 if kind == BOOL else _word(at)


def _word(at: int) -> int:
    word: int = _call(_block, at)
    return word
