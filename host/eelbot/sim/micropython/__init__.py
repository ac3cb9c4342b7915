"""Run the firmware on a real MicroPython, in another process."""

from .interpreter import Interpreter, choose_interpreter
from .remote import RemoteFirmware

__all__ = ["Interpreter", "RemoteFirmware", "choose_interpreter"]
