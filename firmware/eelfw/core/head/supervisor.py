"""Raise the robot's faults, from the timeouts, the nodes' statuses and the head's alarms."""

from ..can import codes
from ..can.health import BusOffRecovery
from ..ports import Io
from ..settings import HeadSettings
from .broadcast import Broadcast
from .conditions import Conditions
from .operator import Operator
from .roster import Roster
from .safety import HeadSafety
from .surfacing import Surfacing

_JOINING_MS = 1000  # By then, a node that has started has said so even over a lossy bus.


class Supervisor:
    """An idle robot latches a fault only as it appears, so that `clear` can always give idle."""

    def __init__(
        self,
        io: Io,
        safety: HeadSafety,
        operator: Operator,
        broadcast: Broadcast,
        roster: Roster,
        conditions: Conditions,
        settings: HeadSettings,
    ) -> None:
        self._safety = safety
        self._operator = operator
        self._broadcast = broadcast
        self._roster = roster
        self._conditions = conditions
        self._recoveries = BusOffRecovery(io.bus1), BusOffRecovery(io.bus2)
        self._settings = settings
        self._surfacing = Surfacing(safety, conditions.depth, settings)
        self._unwatched_ms = 0  # of moving without bus 2
        self._moving_ms = 0

    def step(self) -> None:
        """Call every tick."""
        safety = self._safety
        self._operator.step()
        for recovery in self._recoveries:
            recovery.step()
        silent = self._roster.step()
        if silent and not self._is_left_out(silent):
            safety.trip(codes.FAULT_NODE_SILENT, silent, 0)
        is_unwatched = safety.is_moving() and self._roster.is_bus_down()
        self._unwatched_ms = self._unwatched_ms + 1 if is_unwatched else 0
        self._moving_ms = min(self._moving_ms + 1, _JOINING_MS) if safety.is_moving() else 0
        if not safety.is_moving():
            return
        if self._operator.is_silent:
            safety.trip(codes.FAULT_OPERATOR_LOST, 0, 0)
        if self._broadcast.is_down():
            safety.trip(codes.FAULT_BUS1_LOST, 0, 0)
        elif self._roster.are_all_silent():
            safety.trip(codes.FAULT_NODE_SILENT, 1, 0)
        elif self._unwatched_ms > (
            self._settings.unwatched_ms if safety.mode == codes.MODE_RUN else 0
        ):
            safety.trip(codes.FAULT_BUS2_LOST, 0, 0)

    def check_conditions(self) -> None:
        """Call every 10 ms, after the conditions' step."""
        safety = self._safety
        for condition in self._conditions.stopping:
            if condition.should_stop(safety.is_degraded):
                safety.trip(condition.fault, 0, 0)
        if self._broadcast.is_bus_off() and safety.is_moving():
            safety.trip(codes.FAULT_BUS1_OFF, 0, 0)
        self._surfacing.step()

    def check_node(self, node: int) -> bool:
        """Call when a node's status has come. True if it tells of a fault."""
        safety, member = self._safety, self._roster.members[node - 1]
        fault = member.status.fault
        motor = member.status.fault_motor
        is_new = fault != member.seen_fault
        member.seen_fault = fault
        is_driving = safety.is_moving() and self._is_driving(node)
        if is_driving or (is_new and motor):  # It has joined, however briefly.
            member.is_left_out = False
        if safety.is_moving() and self._broadcast.is_started():
            if not (is_driving or (member.is_left_out and self._has_others())):
                safety.trip(fault or codes.FAULT_NODE_STOPPED, node, motor)
        elif fault and is_new and not self._is_left_out(node):
            safety.trip(fault, node, motor)
        if member.status.wet and not member.was_wet:  # Its fault may be an earlier one.
            safety.trip(codes.FAULT_LEAK, node, 0)
        member.was_wet = member.status.wet != 0
        return fault != codes.FAULT_NONE

    def _has_others(self) -> bool:
        """True if some wrist swims without the nodes that are left out, or may yet begin to."""
        if self._moving_ms < _JOINING_MS:
            return self._roster.has_usable_wrist()
        return self._roster.has_driven_wrist()

    def _is_left_out(self, node: int) -> bool:
        return self._safety.is_moving() and self._roster.members[node - 1].is_left_out

    def _is_driving(self, node: int) -> bool:
        member = self._roster.members[node - 1]
        drive = member.status.drive
        if self._safety.state == codes.STATE_HOMING:
            return drive == codes.DRIVE_HOMING
        is_whole = member.is_homed() and member.is_sound()
        return drive == codes.DRIVE_RUNNING and (is_whole or self._safety.is_degraded)
