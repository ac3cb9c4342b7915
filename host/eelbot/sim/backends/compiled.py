"""Run the firmware as machine code, made by the same compiler that builds it for a board."""

import functools
from typing import Any

from eelbot.common.cache import cached
from eelbot.common.errors import EelError
from eelbot.compiler import Struct
from eelbot.compiler.host import Program, compile_for_host
from eelbot.compiler.views import address_of
from eelbot.model.robot.names import board_name

from ..cache import firmware_code_dir
from ..world.loop import EntryPoint, World
from .base import Backend


class CompiledBackend(Backend):
    def __init__(self, world: World, node: int) -> None:
        super().__init__(world, node)
        self._programs: dict[EntryPoint, Program] = {}
        self.tick_address = self._bind(world.ticks[node], self.mcu.firmware, "tick")
        if node == 0:
            self._bind(world.transmit, world.head.link, "transmit")

    def tick(self) -> None:
        """Raise the error for a trap. Normal ticks run as machine code, and bypass this."""
        entry, program = next(pair for pair in self._programs.items() if pair[0].trap)
        when = f"{board_name(self.node)} crashed at {self.world.now_ms / 1000} s"
        raise EelError(f"the firmware of {when}: eelfw/{program.places.describe(entry.trap)}")

    def _bind(self, entry: EntryPoint, view: Any, method: str) -> int:
        self._programs[entry] = program = _program(view._struct, method)
        entry.address, entry.owner = program.address(method), address_of(view._words)
        return entry.address


@functools.cache
def _program(struct: Struct, method: str) -> Program:
    inputs = struct, method  # The struct can differ by robot.
    return Program(cached(firmware_code_dir(), inputs, lambda: compile_for_host(*inputs)))
