"""The node's frames on bus 2, each in its own millisecond of the shared time."""

from array import array

from .. import frames
from ..board import Io
from ..health import fill_bus_health
from ..message import Message
from ..motors import Motors
from ..servo import Servos
from ..timebase import SAMPLE_MASK, round_ms, status_period_ms
from ..viper import const, micropython, ptr32
from .clock import Clock
from .safety import Safety

_CRANKS = const(0)
_EFFORT = const(1)
_TRACKING = const(2)
_STATUS = const(3)
_TIME_US = const(0)  # slots of one turn in `turns`
_KIND = const(1)
_WRIST = const(2)
_SLOTS = const(3)


@micropython.viper
def _fill(values: ptr32, at: int, source: ptr32, wrist: int) -> int:
    for m in range(3):
        values[at + m] = source[3 * wrist + m]
    return 0


@micropython.viper
def _fill_errors(values: ptr32, at: int, target: ptr32, angle: ptr32, wrist: int) -> int:
    for m in range(3):
        values[at + m] = target[3 * wrist + m] - angle[3 * wrist + m]
    return 0


def _turns(settings: "dict[str, int]", wrists: int) -> ptr32:
    """This node's frames through one cycle. Cranks and status come in both of its halves."""
    table = array("i")
    for half, detail in enumerate((_EFFORT, _TRACKING)):
        rounds = [(kind, wrist) for kind in (_CRANKS, detail) for wrist in range(wrists)]
        rounds.append((_STATUS, 0))
        for number, (kind, wrist) in enumerate(rounds):
            time_ms = half * status_period_ms(settings) + number * round_ms(settings)
            table.extend(array("i", (1000 * (time_ms + settings["node"] - 1), kind, wrist)))
    return table


class Reports:
    def __init__(
        self,
        settings: "dict[str, int]",
        io: Io,
        clock: Clock,
        safety: Safety,
        motors: Motors,
        servos: Servos,
    ) -> None:
        self._turns = _turns(settings, motors.count // 3)
        self._turns_end = len(self._turns)
        self._next = 0
        self.cycle_us = 2000 * status_period_ms(settings)
        self.due_us = self._turns[_TIME_US]  # of the next frame, within the cycle
        self._node = settings["node"]
        self._first_vertebra = settings["first_vertebra"]
        self._io = io
        self._tx = io.bus2.tx
        self._clock = clock
        self._safety = safety
        self._motors = motors
        self._servos = servos
        self._cranks = Message(frames.CRANKS_LAYOUT)
        self._effort = Message(frames.EFFORT_LAYOUT)
        self._tracking = Message(frames.TRACKING_LAYOUT)
        self._status = Message(frames.NODE_STATUS_LAYOUT)

    def send(self, shared_us: int) -> None:
        turns, turn = self._turns, self._next
        kind, wrist = turns[turn + _KIND], turns[turn + _WRIST]
        self._next = turn = (turn + _SLOTS) % self._turns_end
        self.due_us = turns[turn + _TIME_US]

        ident = self._first_vertebra + wrist
        if kind == _CRANKS:
            message, ident = self._cranks, ident + frames.CRANKS
            _fill(message.values, frames.CRANKS_Q1_UDEG, self._motors.angle_udeg, wrist)
        elif kind == _EFFORT:
            message, ident = self._effort, ident + frames.EFFORT
            _fill(message.values, frames.EFFORT_Q1_CURRENT_MA, self._motors.current_ma, wrist)
            _fill(message.values, frames.EFFORT_Q1_VOLTAGE_MV, self._servos.drive_mv, wrist)
        elif kind == _TRACKING:
            message, ident = self._tracking, ident + frames.TRACKING
            self._fill_tracking(message.values, wrist)
        else:
            message, ident = self._status, self._node + frames.NODE_STATUS
            self._fill_status(message.values)
        message.values[0] = (shared_us + 500) // 1000 & SAMPLE_MASK  # first in every report
        message.write(self._tx, ident)

    def _fill_tracking(self, values: ptr32, wrist: int) -> None:
        angle = self._motors.angle_udeg
        target = self._servos.target_udeg if self._servos.is_engaged else angle
        _fill_errors(values, frames.TRACKING_Q1_ERROR_UDEG, target, angle, wrist)
        _fill(values, frames.TRACKING_Q1_LIMIT, self._servos.limit, wrist)

    def _fill_status(self, values: ptr32) -> None:
        values[frames.NODE_STATUS_DRIVE] = self._safety.drive
        values[frames.NODE_STATUS_FAULT] = self._safety.fault
        values[frames.NODE_STATUS_LOCKED] = int(self._clock.locked)
        values[frames.NODE_STATUS_BUS1_MISSED] = self._clock.missed
        values[frames.NODE_STATUS_SUPPLY_MV] = self._motors.supply_mv
        fill_bus_health(values, frames.NODE_STATUS_BUS1_STATE, self._io)
