"""The back end for MicroPython: translated methods as a native module that stock firmware imports.

`eelfw.boards.loading` is the board's half.
"""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import llvmlite.binding as llvm
from llvmlite import ir

from ...errors import EelError
from ..arithmetic import INT, WIDE
from ..layout import Struct, class_name, structs_in
from ..lengths import Lengths
from ..metering import meter
from ..module import Module, optimise, target
from ..sites import TARGETS, with_own_symbols
from ..source import CAUSES
from ..values import POINTER
from .elf import FlatCode, ObjectFile
from .members import MOST_ARGUMENTS, Members
from .mpy import native_mpy
from .packing import pack_thumb_calls, pack_x64_calls


@dataclass(frozen=True)
class _Processor:
    triple: str
    cpu: str
    features: str
    word_bytes: int
    mpy_number: int
    start: str  # the file that undoes `pack_calls`
    pack_calls: Callable[[bytes], bytes]
    is_virtual: bool = False  # Its code counts its own time, and runs only on a virtual board.


# By their names in mpy-cross.
ARCHES = {
    "armv7emsp": _Processor(
        "thumbv7em-unknown-none",
        "cortex-m4",
        "-fpregs,+soft-float",
        4,
        7,
        "start_thumb.ll",
        pack_thumb_calls,
    ),
    "x64": _Processor(
        "x86_64-unknown-linux", "x86-64", "", 8, 2, "start_x64.ll", pack_x64_calls, is_virtual=True
    ),
}
_KEPT = (*TARGETS, "mp_trap_at", "pointers")  # They have users that the optimiser does not see.


@dataclass(frozen=True)
class NativeModule:
    mpy: bytes
    places: str  # as `eelfw.boards.crash_place` reads it
    functions: list[str]  # in their order


def unread_fields(root: Struct, names: Collection[str]) -> frozenset[tuple[str, str]]:
    """Those that neither compiled nor interpreted code reads, each by its class and its name."""
    members, module = Members(root, names), Module(on_board=True)
    for method in members.methods:
        module.export(*method)
    used = {
        (class_name(owner.cls), name)
        for owner, name in module.accesses.fields_read | members.fields
    }
    return (
        frozenset(
            (class_name(one.cls), field.name) for one in structs_in(root) for field in one.fields
        )
        - used
    )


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
    parts = [_text(name) for name in (processor.start, "entry.ll", "runtime.ll")]
    flat = machine_code(module, parts, ["start", "entry"], arch, last_functions)
    entry_at, pointers_at = flat.symbols["entry"], flat.symbols["pointers"]
    code = bytearray(flat.code)
    code[entry_at:pointers_at] = processor.pack_calls(flat.code[entry_at:pointers_at])
    sites = _sites_table({at - entry_at: trap for at, trap in flat.sites.items()})
    return NativeModule(
        native_mpy(bytes(code), processor.mpy_number, pointers_at // processor.word_bytes, "call"),
        f"{','.join(CAUSES)}\n{sites}\n{places_table(module.places.files)}",
        sorted(flat.symbols, key=flat.symbols.__getitem__),
    )


def machine_code(
    module: Module,
    parts: list[str],
    entries: list[str],
    arch: str,
    last_functions: Sequence[str] = (),
) -> FlatCode:
    """Link the module with those parts in LLVM's IR. The code starts with the first entry."""
    processor = ARCHES[arch]
    machine = target(processor.triple).create_target_machine(
        processor.cpu, processor.features, reloc="pic", codemodel="small"
    )
    linked = module.parsed(machine)

    def link(*texts: str) -> None:
        for text in texts:
            part = llvm.parse_assembly(re.sub(r"\bword\b", f"i{8 * processor.word_bytes}", text))
            part.triple, part.data_layout = linked.triple, linked.data_layout
            linked.link_in(part)
        for value in (*linked.functions, *linked.global_variables):
            if value.name not in (*entries, *_KEPT) and not value.is_declaration:
                value.linkage = "internal"

    link(*parts, _text("references.ll"))
    optimise(linked, machine)
    link(_text("../wide.ll"))
    _inline(linked, machine)
    text = with_own_symbols(_reordered(str(linked), last_functions))
    linked = llvm.parse_assembly(meter(text) if processor.is_virtual else text)
    return ObjectFile(machine.emit_object(linked)).flatten(entries)


def _reordered(ir_text: str, last_functions: Sequence[str]) -> str:
    definitions = re.finditer(r'^define [^@]*@"?([^("]+).*?^}', ir_text, re.M | re.S)
    by_name = {found[1]: found[0] for found in definitions}
    moved = [by_name[name] for name in last_functions if name in by_name]
    for definition in moved:
        ir_text = ir_text.replace(definition, "")
    return "\n".join([ir_text, *moved])


def _text(name: str) -> str:
    return (Path(__file__).parent / name).read_text("utf-8")


def _inline(module: llvm.ModuleRef, machine: llvm.TargetMachine) -> None:
    passes = llvm.create_new_module_pass_manager()
    passes.add_always_inliner_pass()
    passes.add_global_dead_code_eliminate_pass()
    passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))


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
