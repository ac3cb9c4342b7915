"""Join the simulated buses to real ones, through CAN adapters."""

import contextlib
import time
from collections import Counter
from collections.abc import Collection

from eelbot.common.errors import EelError
from eelbot.logs.timeline import board_name
from eelbot.protocol.frames import ESTOP, IDENTITY, MAX_VERTEBRAE
from eelbot.protocol.wire import Wire, is_robot_frame, message
from eelbot.sim.simulation import Simulation

_LISTEN_S = 0.4  # Every board tells its identity in that time.
_STOPS = 5
_IN_TIME_MS = 3  # A later broadcast counts as silence.
_MOST_BEHIND_S = 0.1  # By then the nodes have given up on bus 1, and racing would not help.


class Bridge:
    def __init__(self, wire: Wire, is_real_time: bool) -> None:
        self._most_late_ms = 0.0  # of this computer, against the wall's clock
        self._unsent = 0  # frames for which an adapter had no room
        self._wire = wire
        self._is_real_time = is_real_time
        self._origin_s: float | None = None
        self._echoes: Counter[tuple[int, int, bytes]] = Counter()

    def refuse_other_nodes(self, nodes: Collection[int]) -> None:
        """Listen before sending anything: a board that is not in the rig must not be moved."""
        time.sleep(_LISTEN_S)
        for heard in filter(is_robot_frame, self._wire.receive(0)):
            node = heard.arbitration_id - IDENTITY.ident
            if 0 <= node <= MAX_VERTEBRAE and node not in nodes:
                raise EelError(
                    f"{self._wire.name}: a board that says it is {board_name(node)} is on the "
                    "wire, but not in the rig file; unplug it, list it, or flash it as another"
                )

    def let_in(self, simulation: Simulation) -> None:
        """Call before each millisecond: a longer step would show as jitter in the broadcast."""
        if self._is_real_time:
            self._wait_for(simulation.world.now_ms / 1000)
        for heard in filter(is_robot_frame, self._wire.receive(0)):
            bus, ident, data = min(heard.bus, 2), heard.arbitration_id, bytes(heard.data)
            if simulation.external_frames.offer(bus, (ident, data)):
                self._echoes[bus, ident, data] += 1

    def let_out(self, bus: int, ident: int, data: bytes) -> None:
        if (frame := (bus, ident, data)) in self._echoes:  # It came from there.
            self._echoes -= Counter([frame])
        else:
            self._unsent += not self._wire.try_send(message(*frame))

    def stop_everything(self) -> None:
        for _ in range(_STOPS):
            for bus in (1, 2):
                with contextlib.suppress(Exception):  # One dead adapter must not spare the other.
                    self._wire.try_send(message(bus, ESTOP.ident, b""))
            time.sleep(0.002)

    def remarks(self) -> list[str]:
        """What may have failed a sound board."""
        late = f"This computer was up to {self._most_late_ms:.0f} ms late, which boards notice."
        unsent = f"The adapters refused {self._unsent} frames."
        return [late] * (self._most_late_ms > _IN_TIME_MS) + [unsent] * (self._unsent > 0)

    def _wait_for(self, t_s: float) -> None:
        if self._origin_s is None:
            self._origin_s = time.perf_counter() - t_s
        time.sleep(max(self._origin_s + t_s - time.perf_counter(), 0))
        late_s = time.perf_counter() - self._origin_s - t_s
        self._most_late_ms = max(self._most_late_ms, 1000 * late_s)
        if late_s > _MOST_BEHIND_S:
            self._origin_s += late_s
