"""Extend numba's type system, so that compiled code can use the objects of `objects.share`."""

import functools
import inspect
import operator
import zlib
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    intrinsic,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    overload,
    register_model,
    unbox,
)
from numba.np.arrayobj import populate_array

from .functions import register

_SLOT = ir.IntType(64)
_TABLE = _SLOT.as_pointer()
_WORD = ir.IntType(32)


class ObjectType(types.Type):
    """A shared object: its class and each attribute's name, type and first slot."""

    def __init__(self, cls: type, fields: tuple[tuple[str, Any, int], ...]) -> None:
        self.cls = cls
        self.fields = fields
        # numba tells types apart by name, in the cache and in symbols.
        layout = zlib.crc32(repr((cls.__module__, fields)).encode())
        super().__init__(f"{cls.__name__}_{layout:08x}")

    def field(self, name: str) -> tuple[Any, int]:
        return next(((kind, slot) for key, kind, slot in self.fields if key == name), (None, 0))


class WordType(types.Type):
    """A number that lives in the firmware's memory, in 32 bits. Its slot holds its address."""

    def __init__(self) -> None:
        super().__init__("Word")


class SequenceType(types.Type):
    """A tuple of shared objects of one type. It has `len` and indexing from 0."""

    def __init__(self, item: ObjectType) -> None:
        self.item = item
        super().__init__(f"Sequence_{item.name}")


@register_model(ObjectType)
@register_model(SequenceType)
class _TableAddress(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _TABLE)


@unbox(ObjectType)
def _unbox(kind: ObjectType, obj: Any, c: Any) -> Any:
    number = c.pyapi.object_getattr_string(obj, "_address")
    address = c.pyapi.long_as_longlong(number)
    c.pyapi.decref(number)
    return NativeValue(c.builder.inttoptr(address, _TABLE))


@infer_getattr
class _Attributes(AttributeTemplate):
    key = ObjectType

    def generic_resolve(self, kind: ObjectType, name: str) -> Any:
        if inspect.isfunction(method := getattr(kind.cls, name, None)):
            return types.BoundFunction(_method_template(method), kind)
        field = kind.field(name)[0]
        return types.int64 if isinstance(field, WordType) else field


@functools.cache
def _method_template(method: Callable[..., Any]) -> type:
    """Type and compile `obj.method(...)` as the plain call `method(obj, ...)`."""
    register(method)

    class Template(AbstractTemplate):
        key = (ObjectType, method)

        def generic(self, args: Any, kws: Any) -> Any:
            self.context.refresh()
            function = self.context.resolve_value_type(method)
            return function.get_call_type(self.context, (self.this, *args), kws).as_method()

    @lower_builtin(Template.key, ObjectType, types.VarArg(types.Any))
    def call(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        function = context.typing_context.resolve_value_type(method)
        plain = function.get_call_type(context.typing_context, signature.args, {})
        return context.get_function(function, plain)(builder, args)

    return Template


@lower_getattr_generic(ObjectType)
def _read(context: Any, builder: Any, kind: ObjectType, table: Any, name: str) -> Any:
    field, slot = kind.field(name)
    if field in (types.boolean, types.int64, types.float64):
        return context.unpack_value(builder, field, _pointer(context, builder, table, slot, field))
    word = _load_fixed(builder, table, _SLOT(slot))
    if isinstance(field, WordType):
        return builder.sext(builder.load(builder.inttoptr(word, _WORD.as_pointer())), _SLOT)
    if isinstance(field, ObjectType):
        return builder.inttoptr(word, _TABLE)
    if isinstance(field, SequenceType):
        return builder.gep(table, [word])
    shape = [_load_fixed(builder, table, _SLOT(slot + 1 + i)) for i in range(field.ndim)]
    item = context.get_data_type(field.dtype)
    strides = [_SLOT(context.get_abi_sizeof(item))]
    for length in reversed(shape[1:]):
        strides.insert(0, builder.mul(strides[0], length))
    view = context.make_array(field)(context, builder)
    data = builder.inttoptr(word, item.as_pointer())
    populate_array(view, data, shape, strides, itemsize=strides[-1], meminfo=None)
    return view._getvalue()


@lower_setattr_generic(ObjectType)
def _write(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    field, slot = signature.args[0].field(name)
    if field not in (types.boolean, types.int64, types.float64, WordType()):
        raise TypeError(f"compiled code cannot rebind {name}")
    if isinstance(signature.args[1], types.Float) and field != types.float64:
        raise TypeError(f"{name} must start as a float to hold one")
    if isinstance(field, WordType):
        address = _load_fixed(builder, args[0], _SLOT(slot))
        value = context.cast(builder, args[1], signature.args[1], types.int32)
        builder.store(value, builder.inttoptr(address, _WORD.as_pointer()))
        return
    value = context.cast(builder, args[1], signature.args[1], field)
    context.pack_value(builder, field, value, _pointer(context, builder, args[0], slot, field))


def _load_fixed(builder: Any, table: Any, slot: Any) -> Any:
    """An address or a length. Only Python changes those, so LLVM need not read one twice."""
    word = builder.load(builder.gep(table, [slot]))
    word.set_metadata("invariant.load", builder.module.add_metadata([]))
    return word


def _pointer(context: Any, builder: Any, table: Any, slot: int, field: Any) -> Any:
    pointer_type = context.get_data_type(field).as_pointer()
    return builder.bitcast(builder.gep(table, [_SLOT(slot)]), pointer_type)


@intrinsic
def call_entry(_: Any, code: Any, owner: Any, number: Any) -> Any:
    """Call an entry that `eelbot.compiler` has made, by its address and its object's."""

    def call(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        entry = builder.inttoptr(args[0], ir.FunctionType(_SLOT, [_TABLE, _WORD]).as_pointer())
        return builder.call(
            entry, [builder.inttoptr(args[1], _TABLE), builder.trunc(args[2], _WORD)]
        )

    return types.int64(types.int64, types.int64, types.int64), call


@intrinsic
def _length(_: Any, sequence: Any) -> Any:
    def load(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _load_fixed(builder, args[0], _SLOT(0))

    return types.int64(sequence), load


@intrinsic
def _item(_: Any, sequence: Any, index: Any) -> Any:
    def load(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        slot = builder.add(args[1], _SLOT(1))
        return builder.inttoptr(_load_fixed(builder, args[0], slot), _TABLE)

    return sequence.item(sequence, types.int64), load


@overload(len, strict=False)
def _overload_len(sequence: Any) -> Any:
    if isinstance(sequence, SequenceType):
        return lambda sequence: _length(sequence)
    return None


@overload(operator.getitem, strict=False)
def _overload_getitem(sequence: Any, index: Any) -> Any:
    if isinstance(sequence, SequenceType):
        return lambda sequence, index: _item(sequence, index)
    return None
