"""From what the head hears and senses to faults."""

from .. import frames
from ..board import Io
from ..health import Revival
from .broadcast import Broadcast
from .conditions import STOPPING, Conditions, fault_of
from .operator import Operator
from .roster import Roster
from .safety import Safety


class Supervisor:
    """An idle robot latches a fault only as it appears, so that `clear` can always give idle."""

    def __init__(
        self,
        io: Io,
        safety: Safety,
        operator: Operator,
        broadcast: Broadcast,
        roster: Roster,
        conditions: Conditions,
    ) -> None:
        self._safety = safety
        self._operator = operator
        self._broadcast = broadcast
        self._roster = roster
        self._conditions = conditions
        self._bus1 = Revival(io.bus1)
        self._bus2 = Revival(io.bus2)
        self._seen_conditions = 0

    def step(self) -> None:
        """Call every tick."""
        safety = self._safety
        self._operator.step()
        silent = self._roster.step()
        if silent and not self._is_excused(silent):
            safety.trip(frames.FAULT_NODE_SILENT, silent, 0)
        if not safety.is_moving():
            return
        if self._operator.is_silent:
            safety.trip(frames.FAULT_OPERATOR_LOST, 0, 0)
        elif self._broadcast.is_down():
            safety.trip(frames.FAULT_BUS1_LOST, 0, 0)
        elif self._roster.is_bus_down and safety.state == frames.STATE_HOMING:
            safety.trip(frames.FAULT_BUS2_LOST, 0, 0)

    def check_conditions(self, supply_mv: int) -> None:
        """Call every 10 ms."""
        safety = self._safety
        self._conditions.step(supply_mv, self._roster.is_wet)
        present = self._conditions.present & STOPPING
        new = present & ~self._seen_conditions & ~safety.excused
        self._seen_conditions = present
        if new:
            safety.trip(fault_of(new), 0, 0)
        self._bus2.is_off()
        if self._bus1.is_off() and safety.is_moving():
            safety.trip(frames.FAULT_BUS1_OFF, 0, 0)

    def check_node(self, node: int) -> bool:
        """Call when a node's status has come. True if it tells of a fault."""
        safety, member = self._safety, self._roster.members[node - 1]
        fault = member.status[frames.NODE_STATUS_FAULT]
        motor = member.status[frames.NODE_STATUS_FAULT_MOTOR]
        is_new = fault != member.seen_fault
        member.seen_fault = fault
        is_driving = safety.is_moving() and self._is_driving(node)
        if is_driving or (is_new and motor):  # It has joined, however briefly.
            member.is_excused = False
        if safety.is_moving() and self._broadcast.is_started():
            if not (is_driving or member.is_excused):
                safety.trip(fault or frames.FAULT_NODE_STOPPED, node, motor)
        elif fault and is_new and not self._is_excused(node):
            safety.trip(fault, node, motor)
        return fault != frames.FAULT_NONE

    def _is_excused(self, node: int) -> bool:
        return self._safety.is_moving() and self._roster.members[node - 1].is_excused

    def _is_driving(self, node: int) -> bool:
        member = self._roster.members[node - 1]
        drive = member.status[frames.NODE_STATUS_DRIVE]
        if self._safety.state == frames.STATE_HOMING:
            return drive == frames.DRIVE_HOMING
        is_whole = member.is_homed() and member.is_sound()
        return drive == frames.DRIVE_RUNNING and (is_whole or self._safety.is_degraded)
