"""Compile a method for this computer, and call it."""

import ctypes
from dataclasses import dataclass

import llvmlite.binding as llvm

from .layout import Struct
from .module import Module, optimise, target
from .source import Places


class Trap(Exception):
    """Compiled code has met an overflow or the like. The message says where."""


@dataclass(frozen=True)
class HostCode:
    """An object file that works on any processor of this kind. It can be pickled."""

    object_file: bytes
    entries: dict[str, tuple[str, int]]  # by method: its symbol, and how many numbers it takes
    places: Places


def compile_for_host(struct: Struct, *methods: str) -> HostCode:
    module, machine = Module(), _machine()
    entries = {method: module.export(struct, method) for method in methods}
    parsed = module.parsed(machine)
    optimise(parsed, machine)
    symbols = {method: (entry.name, len(entry.args) - 1) for method, entry in entries.items()}
    return HostCode(machine.emit_object(parsed), symbols, module.places)


class Program:
    """Host code, loaded into this process for as long as this object lives."""

    def __init__(self, code: HostCode) -> None:
        self.places = code.places
        self._entries = code.entries
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _machine())
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(code.object_file))
        self._engine.finalize_object()

    def address(self, method: str) -> int:
        """Of its entry, which `Module.export` describes."""
        return int(self._engine.get_function_address(self._entries[method][0]))

    def call(self, method: str, object_address: int, *arguments: int) -> int:
        numbers = [ctypes.c_int32] * self._entries[method][1]
        entry = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p, *numbers)(self.address(method))
        result = entry(object_address, *arguments)
        if code := result >> 32:
            raise Trap(self.places.describe(code))
        return ctypes.c_int32(result).value


def _machine() -> llvm.TargetMachine:
    return target(llvm.get_process_triple()).create_target_machine(codemodel="jitdefault", jit=True)
