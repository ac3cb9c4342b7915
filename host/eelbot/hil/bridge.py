"""Connect the simulated buses to a real rig's, through its CAN adapters."""

import contextlib
import time
from collections.abc import Collection

from eelbot.common.errors import EelError
from eelbot.model.robot.names import board_name
from eelbot.protocol.frames import ESTOP, IDENTITY, MAX_VERTEBRAE
from eelbot.protocol.wire import Wire, is_robot_frame, message
from eelbot.sim.realtime import CanBridge, Pacer
from eelbot.sim.simulation import Simulation

_LISTEN_S = 0.4  # Every board sends its identity in that time.
_STOPS = 5
_IN_TIME_MS = 3  # A later broadcast counts as silence.


class RigBridge(CanBridge):
    def __init__(self, wire: Wire, is_real_time: bool) -> None:
        super().__init__(wire)
        self._pacer = Pacer() if is_real_time else None

    def before_step(self, simulation: Simulation) -> None:
        """Call before each millisecond: a longer step would show as jitter in the broadcast."""
        if self._pacer:
            self._pacer.wait_for(simulation.world.now_ms)
        self.receive(simulation)

    def stop_everything(self) -> None:
        for _ in range(_STOPS):
            for bus in (1, 2):
                with contextlib.suppress(Exception):  # If one adapter is dead, use the other.
                    self.wire.try_send(message(bus, ESTOP.ident, b""))
            time.sleep(0.002)

    def remarks(self) -> list[str]:
        """Shortcomings of the rig itself, which may have failed a good board."""
        late_ms = 1000 * self._pacer.most_late_s if self._pacer else 0
        late = f"This computer was up to {late_ms:.0f} ms late, which boards notice."
        unsent = f"The adapters refused {self.unsent} frames."
        return [late] * (late_ms > _IN_TIME_MS) + [unsent] * (self.unsent > 0)


def refuse_other_nodes(wire: Wire, nodes: Collection[int]) -> None:
    """Listen before sending anything: a board that is not in the rig must not be moved."""
    time.sleep(_LISTEN_S)
    for received in filter(is_robot_frame, wire.receive(0)):
        node = received.arbitration_id - IDENTITY.ident
        if 0 <= node <= MAX_VERTEBRAE and node not in nodes:
            raise EelError(
                f"{wire.name}: a board that says it is {board_name(node)} is on the "
                "wire, but not in the rig file; unplug it, list it, or flash it as another"
            )
