"""Optimise and link a module's IR into flat machine code, for a board or a virtual board."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import llvmlite.binding as llvm

from ..metering import meter
from ..module import Module, optimise, target
from ..sites import TARGETS, with_own_symbols
from .elf import FlatCode, ObjectFile
from .packing import pack_thumb_calls, pack_x64_calls


@dataclass(frozen=True)
class _Processor:
    triple: str
    cpu: str
    features: str
    word_bytes: int
    start: str = ""  # the file that undoes `pack_calls`
    pack_calls: Callable[[bytes], bytes] = bytes
    is_virtual: bool = False  # Its code counts its own time, and runs only on a virtual board.


_THUMB = "thumbv7em-unknown-none", "cortex-m4", "-fpregs,+soft-float", 4
_X64 = "x86_64-unknown-linux", "x86-64", "", 8
# By their names in mpy-cross.
ARCHES = {
    "armv7emsp": _Processor(*_THUMB, "start_thumb.ll", pack_thumb_calls),
    "armv7emdp": _Processor(*_THUMB),  # A Cortex-M7's caches would hide the unpacking of its calls.
    "x64": _Processor(*_X64, "start_x64.ll", pack_x64_calls, is_virtual=True),
}
_KEPT = (*TARGETS, "mp_trap_at", "pointers")  # They have users that the optimiser does not see.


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

    link(*parts, ir_text("references.ll"))
    optimise(linked, machine)
    link(ir_text("../wide.ll"))
    _inline(linked, machine)
    text = with_own_symbols(_reordered(str(linked), last_functions))
    linked = llvm.parse_assembly(meter(text) if processor.is_virtual else text)
    return ObjectFile(machine.emit_object(linked)).flatten(entries)


def _reordered(text: str, last_functions: Sequence[str]) -> str:
    definitions = re.finditer(r'^define [^@]*@"?([^("]+).*?^}', text, re.M | re.S)
    by_name = {found[1]: found[0] for found in definitions}
    moved = [by_name[name] for name in last_functions if name in by_name]
    for definition in moved:
        text = text.replace(definition, "")
    return "\n".join([text, *moved])


def ir_text(name: str) -> str:
    return (Path(__file__).parent / name).read_text("utf-8")


def _inline(module: llvm.ModuleRef, machine: llvm.TargetMachine) -> None:
    passes = llvm.create_new_module_pass_manager()
    passes.add_always_inliner_pass()
    passes.add_global_dead_code_eliminate_pass()
    passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))
