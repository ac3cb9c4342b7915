"""Make an object's attributes visible to compiled code.

A shared object's attributes live in a table of 64-bit slots: a number in one slot, another
object as the address of its table, an array as its address and shape, a tuple of objects as its
length and their addresses.
Compiled code holds only the table's address. Python reads the same table through properties.

The firmware's objects are views of its own memory, so their slots hold only addresses in there.
"""

import functools
from array import array
from typing import Any, TypeVar

import numba
import numpy as np

from eelbot.compiler.views import View, Word, address_of, members_of

from .lowering import ObjectType, SequenceType, WordType

_Object = TypeVar("_Object")
_NUMBER_TYPES = {bool: numba.boolean, int: numba.int64, float: numba.float64}
_WORD_TYPE = WordType()
_object_type: Any = functools.cache(ObjectType)  # numba's types are slow to make.


def share(obj: _Object) -> _Object:
    """Prepare `obj`, and every object that it holds, for compiled code.

    Shared attributes are numbers, contiguous arrays, the simulator's objects, the firmware's views,
    and tuples of either. Numbers keep their first type and may be assigned on either side; the rest
    change in place, or through `rebind`. Attributes of any other kind stay with Python.
    """
    if hasattr(obj, "_numba_type_"):
        return obj
    slots: list[int] = []
    fields = []
    tails: list[tuple[int, list[int]]] = []
    is_view = isinstance(obj, View)
    for name, value in (members_of(obj) if is_view else vars(obj)).items():
        if is_view and isinstance(value, list):
            value = tuple(value)
        if described := _describe(value):
            kind, contents = described
            fields.append((name, kind, len(slots)))
            if isinstance(kind, SequenceType):
                tails.append((len(slots), contents))
                contents = [0]
            slots += contents
    # Tuples go last, so that their lengths move no slot and one compilation serves every robot.
    for slot, contents in tails:
        slots[slot] = len(slots)
        slots += contents
    table = np.array(slots, np.int64)
    octets = table.data.cast("B")
    vars(obj).update(_table=octets.cast("q"), _floats=octets.cast("d"), _address=table.ctypes.data)
    if isinstance(obj, View):
        vars(obj)["_numba_type_"] = _object_type(obj._struct.cls, tuple(fields))
    else:
        obj.__class__ = _shared_class(_object_type(type(obj), tuple(fields)))
    return obj


def rebind(obj: Any, name: str, value: object) -> None:
    """Replace a shared object's object by one of the same type."""
    kind, slot = obj._numba_type_.field(name)
    new_kind, contents = _describe(value) or (None, [])
    if new_kind != kind or not isinstance(kind, ObjectType):
        raise TypeError(f"{name} must keep its type")
    obj._table[slot] = contents[0]
    vars(obj)[name] = value


def buffer_of(obj: object, name: str) -> memoryview:
    """The bytes of a shared object's array, or the 64-bit slot of its number."""
    shared: Any = obj
    kind, slot = shared._numba_type_.field(name)
    if kind in _NUMBER_TYPES.values():
        return memoryview(shared._table)[slot : slot + 1].cast("B")
    return memoryview(getattr(obj, name)).cast("B")


def _describe(value: Any) -> tuple[Any, list[int]] | None:
    """An attribute's numba type and the contents of its slots."""
    if isinstance(value, np.generic):
        value = value.item()
    if type(value) in _NUMBER_TYPES:
        bits = np.float64(value).view(np.int64) if isinstance(value, float) else value
        return _NUMBER_TYPES[type(value)], [int(bits)]
    if isinstance(value, Word):
        return _WORD_TYPE, [address_of(value.memory)]
    if isinstance(value, np.ndarray | array | bytearray | memoryview):
        view = np.asarray(memoryview(value))  # type: ignore[arg-type]
        if not view.flags.c_contiguous:
            raise TypeError("a shared array must be contiguous")
        return _array_type(view.dtype, view.ndim), [view.ctypes.data, *view.shape]
    if _is_shareable(value):
        return share(value)._numba_type_, [value._address]
    if isinstance(value, tuple) and value and all(map(_is_shareable, value)):
        (kind,) = {share(item)._numba_type_ for item in value}
        return SequenceType(kind), [len(value), *(item._address for item in value)]
    return None


@functools.cache
def _array_type(dtype: np.dtype[Any], dimensions: int) -> Any:
    return numba.types.Array(numba.from_dtype(dtype), dimensions, "C")


def _is_shareable(value: object) -> bool:
    return type(value).__module__.startswith("eelbot.sim.") or isinstance(value, View)


@functools.cache
def _shared_class(kind: ObjectType) -> type:
    """The object's class, with a property in front of each shared attribute."""
    members: dict[str, Any] = {"_numba_type_": kind, "__module__": kind.cls.__module__}
    for name, field_type, slot in kind.fields:
        members[name] = _property(name, field_type, slot)
    return type(kind.cls.__name__, (kind.cls,), members)


def _property(name: str, field_type: Any, slot: int) -> property:
    if field_type not in _NUMBER_TYPES.values():
        return property(lambda self: self.__dict__[name])
    table = "_floats" if field_type == numba.float64 else "_table"
    convert = {numba.boolean: bool, numba.int64: int, numba.float64: float}[field_type]

    def write(self: Any, value: float) -> None:
        self.__dict__[table][slot] = convert(value)

    return property(lambda self: convert(self.__dict__[table][slot]), write)
