"""While bus 2 is down, a node sends its status on bus 1, so that its protections still count."""

from ..can.codes import GAIT_CYCLE_MS, NODE_DISTRESS, NODE_STATUS
from ..can.frame import in_steps
from ..ports import CanPort
from ..timebase import DISTRESS_MS, SAMPLE_MASK
from .status import NodeStatusReporter

_PER_BROADCAST = 4  # nodes, 2 ms apart, so that none delays the next broadcast


class Distress:
    def __init__(self, node: int, port: CanPort, status: NodeStatusReporter) -> None:
        broadcast, turn = divmod(node - 1, _PER_BROADCAST)
        self._due_us = 1000 * (broadcast * GAIT_CYCLE_MS + 2 * turn)
        self._node = node
        self._port = port
        self._status = status
        self._was_due = False

    def step(self, shared_us: int, is_needed: bool) -> None:
        """Call every tick."""
        is_due = is_needed and (shared_us - self._due_us) % (1000 * DISTRESS_MS) < 1500
        self._port.cancel = True  # A frame that cannot leave in its turn must not leave later.
        if is_due and not self._was_due:
            number = NODE_DISTRESS - NODE_STATUS + self._node
            self._status.send(self._port.tx, number, in_steps(shared_us, 1000) & SAMPLE_MASK)
        self._was_due = is_due
