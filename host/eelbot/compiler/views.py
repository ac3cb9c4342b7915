"""Views: Python objects whose attributes lie in the memory block that compiled code works on."""

import ctypes
import functools
import struct
from typing import Any

from .layout import WORD_BYTES, Layout, Number, Numbers, Struct


class View:
    """An object whose numbers and arrays are in a `State`. Its methods are still plain Python."""

    _struct: Struct
    _words: memoryview  # its own fields


class State:
    """Moves an object, and all that it refers to, into one block of memory.

    The objects stay usable: each becomes a `View`, and each array a memoryview of the block.
    """

    def __init__(self, root: object) -> None:
        layout = Layout(root)
        self.struct = layout.image.struct
        self.memory = memoryview(bytearray(layout.image.data))
        self.address = address_of(self.memory)
        self._placed = layout.placed
        for value, kind, start in layout.placed.values():
            if isinstance(kind, Struct):
                self._adopt(value, kind, start)

    def offset_of(self, view: object) -> int:
        return self._placed[id(view)][2]

    def _adopt(self, value: Any, kind: Struct, start: int) -> None:
        members = vars(value)
        for field in kind.fields:
            if isinstance(field.kind, Number):
                del members[field.name]
            elif isinstance(field.kind, Numbers):
                items, typecode = members[field.name], field.kind.typecode
                first = self.offset_of(items) + WORD_BYTES
                size = len(items) * struct.calcsize(typecode)
                members[field.name] = self.memory[first : first + size].cast(typecode)  # type: ignore[call-overload]
        members["_words"] = self.memory[start : start + kind.size].cast("i")
        value.__class__ = _view_class(kind)


def address_of(memory: memoryview) -> int:
    return ctypes.addressof(ctypes.c_char.from_buffer(memory))


class Word:
    """The 32 bits in which a view keeps one of its numbers."""

    def __init__(self, view: Any, name: str) -> None:
        index = view._struct.field(name).offset // WORD_BYTES
        self.memory: memoryview = view._words[index : index + 1]


def members_of(view: Any) -> dict[str, Any]:
    """By name: each number as a `Word`, each array as a memoryview, and the views that it holds."""
    return {
        field.name: Word(view, field.name)
        if isinstance(field.kind, Number)
        else getattr(view, field.name)
        for field in view._struct.fields
    }


@functools.cache
def _view_class(kind: Struct) -> type:
    members: dict[str, Any] = {"_struct": kind, "__module__": kind.cls.__module__}
    for field in kind.fields:
        if isinstance(field.kind, Number):
            members[field.name] = _property(field.offset // WORD_BYTES, field.kind.is_bool)
    return type(kind.cls.__name__, (kind.cls, View), members)


def _property(index: int, is_bool: bool) -> property:
    def write(self: View, value: int) -> None:
        self._words[index] = value

    if is_bool:
        return property(lambda self: self._words[index] != 0, write)
    return property(lambda self: self._words[index], write)
