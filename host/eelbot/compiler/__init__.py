"""Translate the firmware's typed Python to machine code, for the boards and for the simulator.

Constructors are never compiled. They run here, on the host, and `freeze` copies the objects that
they made into one block of bytes. `Module` then translates methods to work on such a block.

    image = freeze(Node(io, settings, motors))
    module = Module()
    module.export(image.struct, "tick")

docs/firmware.md has the subset of Python that is accepted.
"""

from .layout import Image, Struct, freeze
from .source import Places, TranslationError
from .views import State

__all__ = ["Image", "Places", "State", "Struct", "TranslationError", "freeze"]
