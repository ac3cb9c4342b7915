"""The virtual board: a NUCLEO-G474RE made of unix MicroPython and a strict model of the chip.

`chip/` is that model, and `board.py` runs it in a process. `backends/virtual.py` puts such a board
in a simulated robot, with the help of the two wiring modules here.
"""

import sys

from eelbot.common.errors import InputError

if sys.platform == "win32":
    raise InputError("virtual boards need ptys, which Windows lacks")

from .board import VirtualBoard
from .launcher import native_arch

__all__ = ["VirtualBoard", "native_arch"]
