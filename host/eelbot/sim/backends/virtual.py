"""Wire a virtual board's pins to the simulated robot, and run it in lock-step.

The pins are written out here, not read from the firmware, so that a wrong pin there shows.
"""

from array import array
from typing import Any

from eelfw.core.can import codes
from eelfw.core.can.frame import Frame

from ..virtual import VirtualBoard
from ..virtual.can_wiring import CanWiring
from ..virtual.chip import layout as at
from ..virtual.chip.layout import pin_number
from ..virtual.head_wiring import HeadWiring
from ..world import World
from .base import Backend

# For each channel: encoder A and B, PWM, direction (high is forward) and current.
CONNECTORS = (
    "A8 A9 B14 C9 C0",
    "A15 B3 B15 C10 C1",
    "B4 B5 A6 C11 C2",
    "B6 B7 A7 C12 C3",
    "A0 A1 B2 D2 B0",
    "C6 C7 C8 A10 B1",
)
_HEAD_CHANNELS = 2
_ENABLE, _SUPPLY, _LEAK = map(pin_number, ("B10", "B11", "A4"))
_HALF_DRIVE = at.FULL_DRIVE // 2
_CAUSES = {codes.RESET_POWER_ON: "power", codes.RESET_WATCHDOG: "watchdog"}


class VirtualBackend(Backend):
    """The board then runs only while the simulation advances, and is left off when that closes."""

    connectors: tuple[str, ...] = CONNECTORS
    buses = (1, 2)  # on its first and second CAN controller

    def __init__(self, world: World, node: int, virtual: VirtualBoard) -> None:
        super().__init__(world, node)
        self.virtual = virtual
        self.inputs = inputs = memoryview(array("i", [0] * at.IN_WORDS))
        self.outputs = outputs = memoryview(array("i", [0] * at.OUT_WORDS))
        self._motors = motors = self.mcu.io.motors
        self._counts, self._currents = motors.counts, motors.current_adc
        self._duties = motors.duty_q12
        connectors = self.connectors[: None if node else _HEAD_CHANNELS]
        self._channels = [self._plug(*map(pin_number, pins.split())) for pins in connectors]
        inputs[at.WIRE + _SUPPLY] = inputs[at.WIRE + _LEAK] = at.DRIVEN
        self._cans = [
            CanWiring(self.board, world, bus, unit, inputs, outputs, self._mirror_status)
            for unit, bus in enumerate(self.buses)
        ]
        head = [] if node else [HeadWiring(world, inputs, outputs, self._mirror_status)]
        self._wirings: list[CanWiring | HeadWiring] = [*self._cans, *head]
        self._statuses = _status_messages(world, node)
        virtual.set_lock_step(True)

    def boot(self) -> None:
        super().boot()
        for can in self._cans:
            can.reset()
        self.virtual.reset(_CAUSES.get(self.mcu.io.reset_cause, "hard"))

    def tick(self) -> None:
        self._write_inputs()
        if not self.virtual.step(self.inputs, self.outputs):
            self.outputs[:] = array("i", [0] * at.OUT_WORDS)
        self._read_outputs()

    def close(self) -> None:
        self.virtual.set_lock_step(False)

    def _write_inputs(self) -> None:
        inputs = self.inputs
        for channel, (encoder, _, _, current) in enumerate(self._channels):
            inputs[encoder], inputs[current] = self._counts[channel], self._currents[channel]
        inputs[at.LEVEL + _SUPPLY] = self._motors.supply_adc
        inputs[at.LEVEL + _LEAK] = at.FULL_LEVEL * self.mcu.io.is_wet
        for wiring in self._wirings:
            wiring.before_step()

    def _read_outputs(self) -> None:
        """Every input of a motor driver has a pull-down, so a floating pin reads low."""
        outputs = self.outputs
        self._motors.enabled = outputs[at.DRIVE + _ENABLE] > _HALF_DRIVE
        for channel, (_, pwm, direction, _) in enumerate(self._channels):
            duty_q12 = (outputs[pwm] + 7) >> 4
            self._duties[channel] = duty_q12 if outputs[direction] > _HALF_DRIVE else -duty_q12
        for wiring in self._wirings:
            wiring.after_step(self.virtual.violations)

    def _plug(self, a: int, b: int, pwm: int, direction: int, current: int) -> tuple[int, ...]:
        """Return the words of a channel's encoder, PWM, direction and current."""
        self.inputs[at.WIRE + a], self.inputs[at.WIRE + current] = at.MATE + b, at.DRIVEN
        return at.LEVEL + a, at.DRIVE + pwm, at.DRIVE + direction, at.LEVEL + current

    def _mirror_status(self, ident: int, data: bytes) -> None:
        """Copy a status that the board has sent into the idle firmware, for the status feed."""
        if ident in self._statuses:
            frame = Frame()
            frame.data[: len(data)], frame.length = data, len(data)
            self._statuses[ident].unpack(frame)


def _status_messages(world: World, node: int) -> dict[int, Any]:
    if node:
        return {codes.NODE_STATUS + node: world.nodes[node - 1].status}
    return {
        codes.HEAD_STATUS: world.head.status,
        codes.HEAD_WARNINGS: world.head.warnings,
        codes.HEAD_MORE_WARNINGS: world.head.more_warnings,
    }
