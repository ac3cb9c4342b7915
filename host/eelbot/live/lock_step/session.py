"""A `Session` with no thread: waiting advances a simulation, and the link is the simulated one.

Ctrl-C waits while the simulation is changed. Halfway through, a frame could be counted but not
sent, or logged but not delivered, and the log would no longer verify.
"""

import math
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from eelbot.common.interrupts import ctrl_c_deferred
from eelbot.logs.buses import bus_of
from eelbot.protocol.frames import HEAD_STATUS
from eelbot.protocol.pilot import CYCLE_S, RawFrame
from eelbot.protocol.slcan import frames_in
from eelbot.protocol.wire import Message, Wire, message
from eelbot.sim.simulation import Simulation

from ..monitor import RECENT_S, Monitor, state_in
from ..session import Session

_CYCLE_MS = round(1000 * CYCLE_S)  # between two looks at what a wait is for
_PART_MS = 3000  # between two calls of `on_part`


class _Link(Wire):
    def __init__(self, simulation: Simulation) -> None:
        super().__init__("the simulator", ())
        self._simulation = simulation

    def try_send(self, sent: Message) -> bool:
        with ctrl_c_deferred():
            self._simulation.send([(sent.arbitration_id, bytes(sent.data))])
        return True

    def _release(self) -> None:
        pass


class _Monitor(Monitor):
    """It takes frames in batches, and on the simulation's clock."""

    def __init__(self) -> None:
        super().__init__()
        self._batches: deque[tuple[float, list[RawFrame]]] = deque()

    def now_s(self) -> float:
        return self.clock_s

    def add_batch(self, frames: list[RawFrame], t_s: float) -> None:
        self.clock_s = t_s
        self.latest.update({ident: (t_s, data) for ident, data in frames})
        self.state = state_in(self.latest[HEAD_STATUS.ident][1])
        self._batches.append((t_s, frames))
        while t_s - self._batches[0][0] > RECENT_S:
            self._batches.popleft()

    def _recent_messages(self) -> Iterable[Message]:
        for t_s, frames in self._batches:
            for ident, data in frames:
                heard = message(bus_of(ident), ident, data)
                heard.timestamp = t_s
                yield heard


class LockStepSession(Session):
    """It flies the simulation's own pilot, so it has control from the start."""

    monitor: _Monitor

    def __init__(self, simulation: Simulation, on_part: Callable[[], object]) -> None:
        """`on_part` must empty the simulation's recorder and sniffer."""
        super().__init__(_Link(simulation), _Monitor(), simulation.pilot)
        self.is_piloting = True
        self._simulation, self._on_part = simulation, on_part
        self._part_ms = 0  # when that was last called
        self._owed_ms = 0.0  # what waits have lost to rounding
        self._uplink = simulation.uplink = bytearray()
        simulation.keeps_answers = True
        self.monitor.add_batch(list(frames_in(simulation.boot_uplink)), 0.0)

    def wait_for(self, condition: Callable[[], object], timeout_s: float | None = None) -> bool:
        left_ms = math.inf if timeout_s is None else 1000 * max(timeout_s, 0) + self._owed_ms
        while not condition():
            self.check()
            if left_ms < 0.5:
                self._owed_ms = left_ms
                return False
            step_ms = int(min(left_ms + 0.5, _CYCLE_MS))
            self.advance(step_ms)
            left_ms -= step_ms
        return True

    def advance(self, step_ms: int) -> list[RawFrame]:
        """Return what the head has written meanwhile."""
        with ctrl_c_deferred(), self.changed:
            if self.failure:
                raise self.failure
            end_ms, before = self._simulation.world.now_ms + step_ms, self.monitor.state
            self._simulation.advance(end_ms)
            frames = list(frames_in(bytes(self._uplink)))
            self._uplink.clear()
            self.monitor.add_batch(frames, end_ms / 1000)
            self._note_state(before)
            if end_ms - self._part_ms >= _PART_MS:
                self._part_ms = end_ms
                self._on_part()
        return frames

    def post(self, sticks: dict[str, Any], action: str | None = None) -> None:
        self.command(sticks, action)

    def exchange(self, frames: Sequence[RawFrame], wait_s: float) -> list[RawFrame]:
        self._send_frames(frames)
        received = self.advance(max(round(1000 * wait_s), 1))
        self.check()
        return received

    def close(self) -> None:
        self.is_piloting = False

    def _start(self) -> None:
        pass

    def _send_sticks(self) -> None:
        with ctrl_c_deferred(), self.changed:
            self._simulation.send_sticks()

    def _send_frames(self, frames: Sequence[RawFrame]) -> None:
        with ctrl_c_deferred(), self.changed:
            self._simulation.send(frames)
