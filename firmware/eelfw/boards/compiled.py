"""Let interpreted code use the objects of a compiled program.

They all lie in one block of bytes. The program's native module has one function, which reads and
writes words of that block and runs methods on it: see `eelbot/compiler/micropython/runtime.ll`.
"""

import binascii
import struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_WORD_BYTES = 4
NUMBER, BOOL, FOREIGN, OBJECT, METHOD, BYTES = range(6)  # the kinds of member
ARRAY = 0x80  # added to NUMBER or OBJECT
KEY_BYTES = 3
# The low byte of an operation is one of these or a method's number. The rest is an offset.
GUARD, _BIND, _TAKE_TRAP, _BYTEARRAY, WRITE, _READ = range(250, 256)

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
    code: int = _call(_block, _TAKE_TRAP) if _call else 0
    return code


def guarded(owner: "Any", method: str, on_error: "Callable[[BaseException], None]") -> "Any":
    """An interrupt handler that runs a method, and gives `on_error` any exception from it."""
    class_number, start = owner.where
    number = _members[_members.index(member_key(class_number, method)) + KEY_BYTES + 2]
    return _call(_block, _BIND, _block, start << 8 | GUARD, number, on_error)


def member_key(class_number: int, name: str) -> bytes:
    """A name itself would take several times the heap."""
    return struct.pack("<I", binascii.crc32(name.encode(), class_number))[:KEY_BYTES]


class _Object:
    """Stands for one object in the block. Every look-up allocates, so keep what is used often.

    Each call of a Python function takes 350 bytes of stack, so these methods make few.
    """

    def __init__(self, class_number: int, start: int) -> None:
        object.__setattr__(self, "where", (class_number, start))

    def __getattr__(self, name: str) -> "Any":
        class_number, start = self.where
        row = _members.find(member_key(class_number, name)) + KEY_BYTES
        if row < KEY_BYTES:
            raise AttributeError(name)
        kind, its_class, place = _members[row : row + 3]
        if kind == METHOD:  # Calling the result allocates nothing.
            return _call(_block, _BIND, _block, start << 8 | place)
        if kind == FOREIGN:
            return struct.unpack_from("O", _block, start + place * _WORD_BYTES)[0]
        word = _call(_block, (start + place * _WORD_BYTES) << 8 | _READ)
        if kind <= BOOL:
            return word != 0 if kind == BOOL else word
        start += word  # A reference is the distance from the start of its owner.
        if kind == BYTES:
            return _call(_block, start << 8 | _BYTEARRAY)
        return _Object(its_class, start) if kind == OBJECT else _Array(kind, its_class, start)

    def __setattr__(self, name: str, value: "Any") -> None:
        class_number, start = self.where
        row = _members.index(member_key(class_number, name)) + KEY_BYTES
        at = start + _members[row + 2] * _WORD_BYTES
        if _members[row] == FOREIGN:
            struct.pack_into("O", _block, at, value)
        else:
            _call(_block, at << 8 | WRITE, value)


class _Array:
    """Stands for an array of numbers, or a list of objects. Its first word is its length."""

    def __init__(self, kind: int, class_number: int, start: int) -> None:
        self._kind, self._class_number, self._start = kind, class_number, start

    def __len__(self) -> int:
        length: int = _call(_block, self._start << 8 | _READ)
        return length

    def __getitem__(self, index: int) -> "Any":
        word = _call(_block, self._place_of(index) << 8 | _READ)
        is_object = self._kind == ARRAY | OBJECT
        return _Object(self._class_number, self._start + word) if is_object else word

    def __setitem__(self, index: int, value: int) -> None:
        _call(_block, self._place_of(index) << 8 | WRITE, value)

    def _place_of(self, index: int) -> int:
        if not 0 <= index < len(self):
            raise IndexError
        return self._start + (1 + index) * _WORD_BYTES
