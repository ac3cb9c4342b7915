"""Compile methods to machine code for this computer, and load that into the process."""

from dataclasses import dataclass

import llvmlite.binding as llvm

from .layout import Struct
from .module import Module, optimise, target
from .source import TrapTable


@dataclass(frozen=True)
class HostCode:
    """An object file that works on any processor of this kind. It can be pickled."""

    object_file: bytes
    symbols: dict[str, str]  # by method
    places: TrapTable


def compile_for_host(struct: Struct, *methods: str) -> HostCode:
    module, machine = Module(), _machine()
    symbols = {method: module.export(struct, method).name for method in methods}
    parsed = module.parsed(machine)
    optimise(parsed, machine)
    return HostCode(machine.emit_object(parsed), symbols, module.places)


class Program:
    """Host code, loaded into this process for as long as this object lives."""

    def __init__(self, code: HostCode) -> None:
        self.places = code.places
        self._symbols = code.symbols
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _machine())
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(code.object_file))
        self._engine.finalize_object()

    def address(self, method: str) -> int:
        """Of the method's entry, which `Module.export` describes."""
        return int(self._engine.get_function_address(self._symbols[method]))


def _machine() -> llvm.TargetMachine:
    return target(llvm.get_process_triple()).create_target_machine(codemodel="jitdefault", jit=True)
