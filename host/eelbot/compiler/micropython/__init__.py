"""The back end for MicroPython: translated methods as a native module that stock firmware imports.

`eelfw.boards.loading` is the board's half.
"""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

import llvmlite.binding as llvm
from llvmlite import ir

from ...errors import EelError
from ..arithmetic import INT, WIDE
from ..layout import Struct
from ..metering import meter
from ..module import Module, optimise, target
from ..source import CAUSES
from ..values import POINTER
from .elf import ObjectFile
from .members import MOST_ARGUMENTS, Members
from .mpy import native_mpy


@dataclass(frozen=True)
class _Processor:
    triple: str
    cpu: str
    features: str
    word_bytes: int
    mpy_number: int
    is_virtual: bool = False  # Its code counts its own time, and runs only on a virtual board.


# By their names in mpy-cross.
ARCHES = {
    "armv7emsp": _Processor("thumbv7em-unknown-none", "cortex-m4", "-fpregs,+soft-float", 4, 7),
    "x64": _Processor("x86_64-unknown-linux", "x86-64", "", 8, 2, is_virtual=True),
}


@dataclass(frozen=True)
class NativeModule:
    mpy: bytes
    places: str  # the causes of a trap in one line, and then the `places_table`


def compile_native(root: Struct, names: Collection[str], arch: str) -> NativeModule:
    """Translate the methods that interpreted code may call. `names` are all that it mentions."""
    processor, members, module = ARCHES[arch], Members(root, names), Module(on_board=True)
    _add_dispatch(module.ir, [module.export(*method) for method in members.methods])
    _add_members(module.ir, members.rows)
    code, symbols = ObjectFile(_machine_code(module, processor)).flatten("entry")
    pointers_index = symbols["pointers"] // processor.word_bytes
    return NativeModule(
        native_mpy(code, processor.mpy_number, pointers_index, "call"),
        ",".join(CAUSES) + "\n" + places_table(module.places.files),
    )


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


def _machine_code(module: Module, processor: _Processor) -> bytes:
    machine = target(processor.triple).create_target_machine(
        processor.cpu, processor.features, reloc="pic", codemodel="small"
    )
    linked = module.parsed(machine)
    for name in ("entry.ll", "runtime.ll"):
        text = Path(__file__).with_name(name).read_text("utf-8")
        part = llvm.parse_assembly(re.sub(r"\bword\b", f"i{8 * processor.word_bytes}", text))
        part.triple, part.data_layout = linked.triple, linked.data_layout
        linked.link_in(part)
    for value in (*linked.functions, linked.get_global_variable("members")):
        if value.name != "entry" and not value.is_declaration:
            value.linkage = "internal"
    optimise(linked, machine)
    if processor.is_virtual:
        linked = llvm.parse_assembly(meter(str(linked)))
    code: bytes = machine.emit_object(linked)
    return code
