"""The kinds of value that an expression can have during translation: constant or dynamic."""

from dataclasses import dataclass
from typing import Any

from llvmlite import ir

from .layout import Foreign, Kind, Number, Numbers, Objects

POINTER = ir.PointerType()
NUMBER = Number()


@dataclass(frozen=True)
class Dynamic:
    """Known only when the code runs: an integer, or a pointer for any other kind."""

    kind: Kind
    ir: Any
    length: int | None = None  # of an array, if that is known now


@dataclass(frozen=True)
class Static:
    """Known now: a constant, a tuple of them, a function or a module."""

    value: Any


@dataclass(frozen=True)
class Method:
    function: Any
    owner: Dynamic


@dataclass(frozen=True)
class Choice:
    """The item of a constant tuple at an index that is known only when the code runs."""

    options: tuple[Any, ...]
    index: Any  # checked already


Value = Dynamic | Static | Method | Choice


def describe(kind: Kind) -> str:
    if isinstance(kind, Number):
        return "a number"
    if isinstance(kind, Foreign):
        return "a MicroPython object"
    if isinstance(kind, Numbers):
        return "an array of numbers"
    if isinstance(kind, Objects):
        return f"a list of {kind.item.cls.__name__}"
    return f"a {kind.cls.__name__}"
