"""The contents of the node's status frame."""

from ..board import Io
from ..frames import (
    NODE_STATUS_BUS1_MISSED,
    NODE_STATUS_BUS1_STATE,
    NODE_STATUS_DRIVE,
    NODE_STATUS_FAULT,
    NODE_STATUS_LAYOUT,
    NODE_STATUS_LOCKED,
    NODE_STATUS_SUPPLY_MV,
)
from ..health import fill_bus_health
from ..message import Message
from ..motors import Motors
from .clock import Clock
from .safety import Safety


class Status:
    def __init__(self, io: Io, clock: Clock, safety: Safety, motors: Motors) -> None:
        self.message = Message(NODE_STATUS_LAYOUT)
        self._bus1 = io.bus1.health
        self._bus2 = io.bus2.health
        self._clock = clock
        self._safety = safety
        self._motors = motors

    def sample(self) -> None:
        values, safety, clock = self.message.values, self._safety, self._clock
        values[NODE_STATUS_DRIVE] = safety.drive
        values[NODE_STATUS_FAULT] = safety.fault
        values[NODE_STATUS_LOCKED] = clock.locked
        values[NODE_STATUS_BUS1_MISSED] = clock.missed
        values[NODE_STATUS_SUPPLY_MV] = self._motors.supply_mv
        fill_bus_health(values, NODE_STATUS_BUS1_STATE, self._bus1, self._bus2)
