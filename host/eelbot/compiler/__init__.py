"""Translate the firmware's typed Python to machine code, for the boards and for the simulator.

Constructors are never compiled. They run on the host, and `layout.freeze` copies the objects that
they made into one block of bytes. `module.Module` then translates methods, through `statements`
and `expressions`, to LLVM IR that works on such a block. `host` makes machine code of that for
this computer, and `micropython` for a board.
docs/internals/firmware.md has the accepted subset of Python.
"""

from .layout import Struct, freeze
from .source import TranslationError
from .views import State

__all__ = ["State", "Struct", "TranslationError", "freeze"]
