"""The wires between one virtual board's pins and the simulated robot.

The pins are written out here, not read from the firmware, so that a wrong pin there shows.
"""

import math
from array import array
from dataclasses import dataclass

from eelbot.model.robot import Robot

from ..world import World
from .board import VirtualBoard
from .chip import layout as at
from .chip.layout import pin_number
from .head_wires import HeadWires
from .transceiver import Transceiver
from .twin import Twin

# For each channel: encoder A and B, PWM, direction (high is forward) and current.
_CONNECTORS = (
    "A8 A9 B14 C9 C0",
    "A15 B3 B15 C10 C1",
    "B4 B5 A6 C11 C2",
    "B6 B7 A7 C12 C3",
    "A0 A1 B2 D2 B0",
    "C6 C7 C8 A10 B1",
)
_HEAD_CHANNELS = 2
_ENABLE, _FAULT, _SUPPLY, _LEAK = map(pin_number, ("B10", "B9", "B11", "A4"))
_HIGH = 0xFFFF
_HALF_DRIVE = at.FULL_DRIVE // 2


@dataclass(frozen=True)
class Wiring:
    """Mistakes in one board's wiring, and parts that are off. Encoders go by channel."""

    swapped_encoders: tuple[int, ...] = ()  # A and B change places
    crossed_encoders: tuple[int, int] | None = None  # each in the other's socket
    are_buses_swapped: bool = False
    is_unpowered: bool = False
    reference_v: float = at.SUPPLY_MV / 1000  # the ADC's
    current_offset_v: float = 0.0  # of every motor's current sensor
    i2c_pull_up_ohm: float = 2200.0
    i2c_bus_pf: float = 100.0  # assumed: a sensor, its board and 30 cm of cable

    @property
    def i2c_rise_ns(self) -> int:
        """From 30 % to 70 % of the supply, as the I2C specification measures it."""
        return round(math.log(0.7 / 0.3) * self.i2c_pull_up_ohm * self.i2c_bus_pf / 1000)


class Harness:
    def __init__(
        self, world: World, robot: Robot, node: int, board: VirtualBoard, wiring: Wiring
    ) -> None:
        self.board = board
        self.has_driver_fault = False  # The drivers pull their fault line low, and do not drive.
        self._wiring = wiring
        self._inputs = memoryview(array("i", [0] * at.IN_WORDS))
        self._outputs = memoryview(array("i", [0] * at.OUT_WORDS))
        self._twin = Twin(world, node)
        place = world.boards[node]
        self._io = place.io
        self._motors = motors = place.io.motors
        self._counts, self._currents = motors.counts, motors.current_adc
        self._duties = motors.duty_q12
        self._channels = [
            self._plug(i) for i in range(len(_CONNECTORS) if node else _HEAD_CHANNELS)
        ]
        self._inputs[at.WIRE + _SUPPLY] = self._inputs[at.WIRE + _LEAK] = at.DRIVEN
        self._inputs[at.REFERENCE_MV] = round(1000 * wiring.reference_v)
        self._current_offset = round(1000 * wiring.current_offset_v / at.SUPPLY_MV * _HIGH)
        buses = (2, 1) if wiring.are_buses_swapped else (1, 2)
        self._transceivers = [
            Transceiver(world, node, bus, unit, self._inputs, self._outputs, self._twin)
            for unit, bus in enumerate(buses)
        ]
        self.head = None
        if not node:
            self.head = HeadWires(
                world, robot, self._inputs, self._outputs, self._twin, wiring.i2c_rise_ns
            )

    @property
    def ticks(self) -> int:
        """How many the board has begun since its last reset."""
        return self._outputs[at.TICKS]

    @property
    def tick_us(self) -> int:
        """The longest that ended in the last millisecond, with the interrupts that held it up."""
        return self._outputs[at.TICK_US]

    @property
    def busy_us(self) -> int:
        """Of the last millisecond: all but the processor's sleep."""
        return at.STEP_US - self._outputs[at.IDLE_US]

    def drive(self, pin: str) -> float | None:
        """The share of the time that the board holds a pin high; None if it lets it float."""
        drive = self._outputs[at.DRIVE + pin_number(pin)]
        return (drive - 1) / at.FULL_DRIVE if drive else None

    def hold(self, pin: str, share: float) -> None:
        """Hold a pin that has no wire at a share of the supply."""
        self._inputs[at.WIRE + pin_number(pin)] = at.DRIVEN
        self._inputs[at.LEVEL + pin_number(pin)] = round(share * _HIGH)

    def boot(self, cause: str) -> None:
        for transceiver in self._transceivers:
            transceiver.reset()
        if not self._wiring.is_unpowered:
            self.board.reset(cause)

    def tick(self) -> None:
        inputs, outputs = self._inputs, self._outputs
        for channel, encoder, _, _, current in self._channels:
            inputs[encoder] = self._counts[channel]
            inputs[current] = min(max(self._currents[channel] + self._current_offset, 0), _HIGH)
        inputs[at.LEVEL + _SUPPLY] = self._motors.supply_adc
        inputs[at.LEVEL + _LEAK] = _HIGH * self._io.is_wet
        inputs[at.WIRE + _FAULT] = at.DRIVEN if self.has_driver_fault else 0  # open drain
        for transceiver in self._transceivers:
            transceiver.before_step()
        if self.head:
            self.head.before_step()
        if not self.board.step(inputs, outputs):
            outputs[:] = array("i", [0] * at.OUT_WORDS)
        # Every input of a driver has a pull-down.
        self._motors.enabled = (
            outputs[at.DRIVE + _ENABLE] > _HALF_DRIVE and not self.has_driver_fault
        )
        for channel, _, pwm, direction, _ in self._channels:
            duty_q12 = (outputs[pwm] + 7) >> 4
            self._duties[channel] = duty_q12 if outputs[direction] > _HALF_DRIVE else -duty_q12
        for transceiver in self._transceivers:
            transceiver.after_step(self.board.violations)
        if self.head:
            self.head.after_step(self.board.violations)

    def _plug(self, channel: int) -> tuple[int, int, int, int, int]:
        """Returns the channel, and the words of its encoder, PWM, direction and current."""
        crossed = self._wiring.crossed_encoders
        socket = sum(crossed) - channel if crossed and channel in crossed else channel
        a, b = map(pin_number, _CONNECTORS[socket].split()[:2])
        if channel in self._wiring.swapped_encoders:
            a, b = b, a
        pwm, direction, current = map(pin_number, _CONNECTORS[channel].split()[2:])
        self._inputs[at.WIRE + a] = at.MATE + b
        self._inputs[at.WIRE + current] = at.DRIVEN
        return channel, at.LEVEL + a, at.DRIVE + pwm, at.DRIVE + direction, at.LEVEL + current
