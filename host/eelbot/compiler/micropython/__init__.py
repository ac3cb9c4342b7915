"""The compiler's MicroPython target: translated methods as a native `.mpy` module.

Stock MicroPython imports it, through `eelfw.boards.loading`.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from llvmlite import ir

from eelbot.common.errors import EelError

from ..arithmetic import INT, WIDE
from ..layout import Lengths, Struct, class_name, structs_in
from ..module import Module
from ..source import CAUSES
from ..values import POINTER
from .linking import ARCHES, ir_text, machine_code
from .members import MOST_ARGUMENTS, Members
from .mpy import arch_name, native_mpy

__all__ = ["ARCHES", "NativeModule", "arch_name", "compile_native", "places_table", "unread_fields"]


@dataclass(frozen=True)
class NativeModule:
    mpy: bytes
    places: str  # as `eelfw.boards.crash_place` reads it
    functions: list[str]  # in their order


def unread_fields(root: Struct, names: Collection[str]) -> frozenset[tuple[str, str]]:
    """The fields that neither compiled nor interpreted code reads, by class and name."""
    members, module = Members(root, names), Module(on_board=True)
    for method in members.methods:
        module.export(*method)
    read = module.accesses.fields_read | members.fields
    fields = {(one, field.name) for one in structs_in(root) for field in one.fields}
    every, used = ({(class_name(one.cls), name) for one, name in some} for some in (fields, read))
    return frozenset(every - used)


def compile_native(
    root: Struct,
    lengths: Lengths,
    names: Collection[str],
    arch: str,
    last_functions: Sequence[str] = (),
) -> NativeModule:
    """Translate the methods that interpreted code may call. `names` are all that it mentions.

    Any of `last_functions` that it has come last, in that order.
    """
    processor, members, module = ARCHES[arch], Members(root, names), Module(True, lengths)
    _add_dispatch(module.ir, [module.export(*method) for method in members.methods])
    _add_members(module.ir, members.rows)
    parts, entries = [ir_text("entry.ll"), ir_text("runtime.ll")], ["entry"]
    if processor.start:
        parts, entries = [ir_text(processor.start), *parts], ["start", *entries]
    flat = machine_code(module, parts, entries, arch, last_functions)
    entry_at, pointers_at = flat.symbols["entry"], flat.symbols["pointers"]
    code = bytearray(flat.code)
    code[entry_at:pointers_at] = processor.pack_calls(flat.code[entry_at:pointers_at])
    sites = _sites_table({at - entry_at: trap for at, trap in flat.sites.items()})
    return NativeModule(
        native_mpy(bytes(code), arch, pointers_at // processor.word_bytes, "call"),
        f"{','.join(CAUSES)}\n{sites}\n{places_table(module.places.files)}",
        sorted(flat.symbols, key=flat.symbols.__getitem__),
    )


def _sites_table(sites: Mapping[int, int]) -> str:
    """A row for each: by how much its offset and its trap code exceed those of the one before."""
    rows = pairwise([(0, 0), *sites.items()])
    return "".join(f"{new[0] - old[0]} {new[1] - old[1]}\n" for old, new in rows)


def places_table(lines_before: Mapping[str, int]) -> str:
    """A row for each source file: the count of lines before it, and its name."""
    return "".join(f"{count} {name}\n" for name, count in lines_before.items())


def _add_members(module: ir.Module, rows: list[tuple[int, int, int]]) -> None:
    words = [word for row in rows for word in row]
    table = ir.GlobalVariable(module, ir.ArrayType(ir.IntType(16), len(words)), "members")
    table.initializer, table.global_constant = table.value_type(words), True


def _add_dispatch(module: ir.Module, methods: list[ir.Function]) -> None:
    """Add `dispatch(self, number, a, b, c)`, which calls the method of that number."""
    if not methods:
        raise EelError("no interpreted code calls a compiled method")
    signature = ir.FunctionType(WIDE, [POINTER, INT, *[INT] * MOST_ARGUMENTS])
    dispatch = ir.Function(module, signature, "dispatch")
    owner, number, *arguments = dispatch.args
    builder = ir.IRBuilder(dispatch.append_basic_block())
    blocks = [dispatch.append_basic_block() for _ in methods]
    switch = builder.switch(number, blocks[0])
    for place, (block, method) in enumerate(zip(blocks, methods, strict=True)):
        switch.add_case(INT(place), block)
        builder.position_at_end(block)
        builder.ret(builder.call(method, [owner, *arguments][: len(method.args)]))
