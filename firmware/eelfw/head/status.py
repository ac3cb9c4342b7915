"""The contents of the head's frames about the robot's state."""

from .. import frames
from ..board import Io
from ..health import fill_bus_health
from ..message import Message
from . import conditions as condition
from .actions import Actions
from .broadcast import Broadcast
from .conditions import Conditions
from .helm import Helm
from .link import Link
from .operator import Operator
from .roster import Roster
from .safety import Safety


class Status:
    def __init__(
        self,
        io: Io,
        link: Link,
        safety: Safety,
        operator: Operator,
        actions: Actions,
        roster: Roster,
        broadcast: Broadcast,
        conditions: Conditions,
        helm: Helm,
    ) -> None:
        self.state = Message(frames.HEAD_STATUS_LAYOUT)
        self.warnings = Message(frames.HEAD_WARNINGS_LAYOUT)
        self._buses = Message(frames.HEAD_BUSES_LAYOUT)
        self._io = io
        self._link = link
        self._safety = safety
        self._operator = operator
        self._actions = actions
        self._roster = roster
        self._broadcast = broadcast
        self._conditions = conditions
        self._helm = helm

    def sample_state(self, uptime_ms: int) -> Message:
        values, safety, actions = self.state.values, self._safety, self._actions
        is_unhomed = safety.state == frames.STATE_IDLE and not self._roster.is_homed
        values[frames.HEAD_STATUS_UPTIME_MS] = uptime_ms
        values[frames.HEAD_STATUS_STATE] = frames.STATE_UNHOMED if is_unhomed else safety.state
        values[frames.HEAD_STATUS_FAULT] = safety.fault
        values[frames.HEAD_STATUS_FAULT_NODE] = safety.fault_node
        values[frames.HEAD_STATUS_FAULT_MOTOR] = safety.fault_motor
        values[frames.HEAD_STATUS_ACTION_NUMBER] = actions.number
        values[frames.HEAD_STATUS_ACTION_RESULT] = actions.result
        values[frames.HEAD_STATUS_ACTION_NODE] = actions.node
        return self.state

    def sample_warnings(self) -> Message:
        values, present = self.warnings.values, self._conditions.present
        values[frames.HEAD_WARNINGS_BATTERY_LOW] = present >> condition.BATTERY_LOW & 1
        values[frames.HEAD_WARNINGS_BUS2_DOWN] = self._roster.is_bus_down
        values[frames.HEAD_WARNINGS_DEPTH_STUCK] = present >> condition.DEPTH_STUCK & 1
        values[frames.HEAD_WARNINGS_HEADING_STUCK] = present >> condition.HEADING_STUCK & 1
        values[frames.HEAD_WARNINGS_SLOWED] = self._helm.governor.is_slowing
        values[frames.HEAD_WARNINGS_DEGRADED] = self._safety.is_degraded
        for stopping in range(condition.TOO_DEEP + 1):
            values[frames.HEAD_WARNINGS_LEAK + stopping] = present >> stopping & 1
        values[frames.HEAD_WARNINGS_HOLDS_HEADING] = self._helm.holds & 1
        values[frames.HEAD_WARNINGS_HOLDS_DEPTH] = self._helm.holds >> 1
        return self.warnings

    def sample_buses(self) -> Message:
        values, io, link = self._buses.values, self._io, self._link
        fill_bus_health(values, frames.HEAD_BUSES_BUS1_STATE, io.bus1.health, io.bus2.health)
        values[frames.HEAD_BUSES_BUS1_CANCELLED] = self._broadcast.cancelled
        values[frames.HEAD_BUSES_LINK_DROPPED] = link.dropped
        values[frames.HEAD_BUSES_LINK_REJECTED] = (link.rejected + self._operator.rejected) & 0xFF
        return self._buses
