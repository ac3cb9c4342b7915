"""A NUCLEO_G474RE made of unix MicroPython and a strict model of the chip."""

import sys

from eelbot.common.errors import InputError

if sys.platform == "win32":
    raise InputError("virtual boards need ptys, which Windows lacks")

from .bench import attach
from .board import VirtualBoard
from .harness import Harness, Wiring

__all__ = ["Harness", "VirtualBoard", "Wiring", "attach"]
