"""Load a compiled program, and let interpreted code use its objects.

A program is four files that `eel build` writes: its machine code, the members that interpreted
code may use, the first values of its objects as one block, and the names of its source files.
"""

import struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_WORD_BYTES = 4
# The kinds of member. `eelbot.compiler.micropython.members` says how a table holds them.
NUMBER, BOOL, FOREIGN, OBJECT, METHOD, BYTES = range(6)
ARRAY = 0x80  # added to NUMBER or OBJECT

_call: "Any"
_tables: "tuple[dict[str, int], ...]"
_block: bytearray  # The collector searches it too, so what is bound in it stays alive.
_places_path: str


def load_objects(root: str, name: str, settings: "dict[str, Any]") -> "Any":
    """Return the root object of the program "robot" or "updater"."""
    global _call, _tables, _block, _places_path
    _call = __import__(name + "_code").call  # First, while the heap has its largest gap.
    size, changes = settings[name]
    _block = bytearray(size)
    with open(f"{root}/{name}_state.bin", "rb") as file:
        file.readinto(_block)
    for at in range(0, len(changes), 2):  # All nodes share that file.
        _call(_block, changes[at] * _WORD_BYTES, changes[at + 1])
    _tables = __import__(name + "_members").TABLES
    _places_path = f"{root}/{name}_places.txt"
    return _Object(_tables[0], 0)


def take_trap() -> int:
    """After an exception, the code of the compiled line that it came from, or 0.

    Call it in the handler that catches the exception. It allocates nothing.
    """
    code: int = _call(None)
    return code


def describe_trap(code: int, exception: str) -> str:
    """Such as "core/drive/servo.py:88: overflow". A driver's exception is given as the cause."""
    with open(_places_path, "rb") as file:
        causes = file.readline().decode().strip().split(",")
        number, cause = divmod(code, len(causes))
        place = _find_line(file.read(), number)
    return f"{place}: {exception if causes[cause] == 'exception' else causes[cause]}"


def describe_line(root: str, path: str, line: int) -> str:
    """For a line of a traceback. The build has joined the interpreted modules into one file."""
    if path != "boards/start.py":
        return f"{path}:{line}"
    with open(root + "/places.txt", "rb") as file:
        return _find_line(file.read(), line)


def _find_line(table: bytes, number: int) -> str:
    """Each row of the table has the count of lines before a file, and its name."""
    for row in table.decode().strip().split("\n"):
        lines_before, name = row.split()
        if int(lines_before) < number:
            place = f"{name}:{number - int(lines_before)}"
    return place


class _Object:
    """Stands for one object in the block. Every look-up allocates, so keep what is used often."""

    def __init__(self, members: "dict[str, int]", start: int) -> None:
        object.__setattr__(self, "_where", (members, start))

    def __getattr__(self, name: str) -> "Any":
        members, start = self._where
        if name not in members:
            raise AttributeError(name)
        offset, kind = members[name] >> 16, members[name] & 0xFFFF
        if kind == METHOD:
            # Default values, unlike `*arguments`, need no heap, so an interrupt may call this.
            return lambda a=0, b=0, c=0: _call(_block, start, offset, a, b, c)
        return _read(kind, start, start + offset)

    def __setattr__(self, name: str, value: "Any") -> None:
        members, start = self._where
        at = start + (members[name] >> 16)
        if members[name] & 0xFF == FOREIGN:
            struct.pack_into("O", _block, at, value)
        else:
            _call(_block, at, value)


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


def _read(kind: int, owner: int, at: int) -> "Any":
    """A reference is the distance from the start of its owner."""
    if kind == BYTES:
        start = owner + _word(at)
        return memoryview(_block)[start + _WORD_BYTES : start + _WORD_BYTES + _word(start)]
    if kind & ARRAY:
        return _Array(kind ^ ARRAY, owner + _word(at))
    if kind & 0xFF == OBJECT:
        return _Object(_tables[kind >> 8], owner + _word(at))
    if kind == FOREIGN:
        return struct.unpack_from("O", _block, at)[0]
    return _word(at) != 0 if kind == BOOL else _word(at)


def _word(at: int) -> int:
    word: int = _call(_block, at)
    return word
