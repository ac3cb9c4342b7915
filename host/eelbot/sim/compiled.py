"""The firmware as machine code for this computer, by the translator that builds it for a board."""

import functools
from dataclasses import dataclass

from eelbot.common.cache import cached
from eelbot.compiler import State, Struct, freeze
from eelbot.compiler.host import Program, compile_for_host
from eelfw.core.head.head import Head
from eelfw.core.node.node import Node
from eelfw.core.ports import Io, Sensors, SerialPort

from .firmware import Slot
from .sources import firmware_code_dir


@dataclass
class _Memory:
    """A board's state. The ports come first, so that a reset can replace all that follows them."""

    io: Io
    serial: SerialPort
    sensors: Sensors
    firmware: Head | Node


class CompiledSlot(Slot):
    """Its ports and its firmware are views of one block, which lasts over every reset."""

    def __init__(self, settings: dict[str, int], motors: list[dict[str, int]]) -> None:
        super().__init__(settings, motors)
        self.state = State(_Memory(self.io, self.serial, self.sensors, self.firmware))
        self._has_booted = False

    def _forget(self) -> None:
        if not self._has_booted:  # There is nothing to lose yet.
            self._has_booted = True
            return
        ports = Io(), SerialPort(), Sensors()
        fresh = freeze(_Memory(*ports, self._construct(*ports))).data
        start = self.state.offset_of(self.firmware)
        self.state.memory[start:] = fresh[start:]


@functools.cache
def program_for(struct: Struct, method: str) -> Program:
    """From the cache, if this version of the firmware has been compiled before."""
    inputs = struct, method  # The struct can differ by robot.
    return Program(cached(firmware_code_dir(), inputs, lambda: compile_for_host(*inputs)))
