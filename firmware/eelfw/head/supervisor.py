"""Turn what the head hears into the robot's state, and that state into the broadcast and fins."""

from .. import frames
from ..board import Io
from ..queue import FrameQueue
from ..viper import const
from .actions import Actions
from .broadcast import Broadcast
from .fins import Fins
from .link import Link
from .operator import Operator
from .roster import Roster
from .safety import Safety

_ESTOP_REPEATS = const(5)  # one a tick, on both buses
_START_GRACE_MS = const(150)  # by then a node has either heard run or given up on bus 1


class Supervisor:
    def __init__(
        self, io: Io, link: Link, settings: "dict[str, int]", motors: "list[dict[str, int]]"
    ) -> None:
        self.safety = Safety()
        self.operator = Operator()
        self.broadcast = Broadcast(io.bus1, link)
        self.fins = Fins(io.motors, settings, motors)
        self._roster = Roster(settings)
        self.actions = Actions(self.safety, self.operator, self.broadcast, self._roster, self.fins)
        self._io = io
        self._link = link
        self._link_estops = 0
        self._estop_repeats = 0

    def state(self) -> int:
        """As reported: an idle robot that has a wrist or a fin without a zero is unhomed."""
        if self.safety.state != frames.STATE_IDLE:
            return self.safety.state
        is_homed = self._roster.is_homed() and self.fins.drive != frames.DRIVE_UNHOMED
        return frames.STATE_IDLE if is_homed else frames.STATE_UNHOMED

    def step(self, uptime_ms: int) -> None:
        safety, operator = self.safety, self.operator
        operator.step()
        self._roster.step()
        self._listen()
        if safety.state == frames.STATE_ARMED:
            if operator.is_silent:
                safety.trip(frames.FAULT_OPERATOR_LOST, 0)
            elif self.broadcast.is_down():
                safety.trip(frames.FAULT_BUS1_LOST, 0)
        self.broadcast.step(uptime_ms, safety.mode, operator.gait.values)
        if self._estop_repeats:
            self._repeat_estop()
        self.fins.step(safety.mode, operator.fins.values)

    def _listen(self) -> None:
        link, bus1, bus2 = self._link, self._io.bus1.rx, self._io.bus2.rx
        is_estop = link.estops != self._link_estops
        self._link_estops = link.estops
        while link.received.first != link.received.end:
            self._hear_operator(link.received)
            link.received.pop()
        while bus1.first != bus1.end:
            is_estop = is_estop or bus1.ident[bus1.first] == frames.ESTOP
            bus1.pop()
        while bus2.first != bus2.end:
            is_estop = is_estop or bus2.ident[bus2.first] == frames.ESTOP
            self._hear_operator(bus2)
            link.pass_up(bus2, bus2.first, self._hear_node(bus2))
            bus2.pop()
        if is_estop:  # Last, so that it wins over a clear in the same tick.
            self.safety.stop()
            self._estop_repeats = _ESTOP_REPEATS

    def _hear_operator(self, queue: FrameQueue) -> None:
        is_action = queue.ident[queue.first] == frames.OPERATOR_ACTION
        if self.operator.hear(queue) and is_action:
            self.actions.hear(self._estop_repeats > 0)

    def _hear_node(self, queue: FrameQueue) -> bool:
        """Stop the robot if a node has stopped. True if the frame tells of a fault."""
        node = self._roster.hear(queue)
        if not node:
            return False
        fault = self._roster.fault[node]
        is_due = self.broadcast.run_ms > _START_GRACE_MS
        if fault != frames.FAULT_NONE:
            self.safety.trip(fault, node)
        elif is_due and self._roster.drive[node] != frames.DRIVE_RUNNING:
            self.safety.trip(frames.FAULT_NODE_STOPPED, node)
        return fault != frames.FAULT_NONE

    def _repeat_estop(self) -> None:
        self._estop_repeats -= 1
        self.broadcast.stop_now()
        port = self._io.bus2
        port.cancel = True  # Reports that are still waiting must not take its slot.
        slot = port.tx.end
        if port.tx.push(frames.ESTOP, 0):
            self._link.pass_up(port.tx, slot, True)
