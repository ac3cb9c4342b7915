"""What the head knows of each node, from its last status."""

from array import array

from .. import frames
from ..fixed import zeros
from ..message import Message
from ..queue import FrameQueue
from ..timebase import status_period_ms
from ..viper import const

_MISSED_REPORTS = const(10)  # in a row, before a node counts as missing


class Roster:
    """Its arrays are indexed by node number; item 0 is unused."""

    def __init__(self, settings: "dict[str, int]") -> None:
        self._nodes = nodes = settings["nodes"]
        self.drive = array("i", [frames.DRIVE_UNHOMED] * (nodes + 1))
        self.fault = zeros(nodes + 1)
        self._locked = zeros(nodes + 1)
        self._fresh_ms = zeros(nodes + 1)  # until its status is too old to trust
        self._trusted_ms = _MISSED_REPORTS * status_period_ms(settings)
        self._status = Message(frames.NODE_STATUS_LAYOUT)
        self._turn = 1

    def step(self) -> None:
        """Age one node a tick, so that a long robot costs no more than a short one."""
        node = self._turn
        self._fresh_ms[node] = max(self._fresh_ms[node] - self._nodes, 0)
        self._turn = node % self._nodes + 1

    def hear(self, queue: FrameQueue) -> int:
        """Take the queue's first frame if it is a node's status; return that node, else 0."""
        node = queue.ident[queue.first] - frames.NODE_STATUS
        if not 1 <= node <= self._nodes or not self._status.read(queue):
            return 0
        values = self._status.values
        self.drive[node] = values[frames.NODE_STATUS_DRIVE]
        self.fault[node] = values[frames.NODE_STATUS_FAULT]
        self._locked[node] = values[frames.NODE_STATUS_LOCKED]
        self._fresh_ms[node] = self._trusted_ms
        return node

    def objection(self, node: int) -> int:
        """Why this node stands in the way of arming, or RESULT_DONE."""
        if not self._fresh_ms[node]:
            return frames.RESULT_NODE_MISSING
        if self.drive[node] == frames.DRIVE_UNHOMED:
            return frames.RESULT_NOT_HOMED
        if self.fault[node] != frames.FAULT_NONE or not self._locked[node]:
            return frames.RESULT_NODE_NOT_READY
        return frames.RESULT_DONE

    def first_objector(self) -> int:
        for node in range(1, self._nodes + 1):
            if self.objection(node) != frames.RESULT_DONE:
                return node
        return 0

    def is_homed(self) -> bool:
        for node in range(1, self._nodes + 1):
            if self.drive[node] == frames.DRIVE_UNHOMED:
                return False
        return True
