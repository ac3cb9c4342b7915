"""Run a simulation in real time, with its CAN buses and its link open to other programs."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterator
from typing import Protocol

import numpy as np

from eelbot.common.errors import EelError
from eelbot.logs import Frames
from eelbot.protocol.pilot import RawFrame
from eelbot.protocol.slcan import frames_in, to_line
from eelbot.protocol.wire import Wire, is_robot_frame, message

from .external import LINK, ExternalInput
from .simulation import Simulation
from .world.recorder import SAMPLE_MS

_PART_S = 0.25  # of wall time, between two writes to the disk
_STEP_MS = (2, 5)  # shortest and longest
# In the robot's time. Racing to catch up with more would look like a silent operator or head.
_MOST_BEHIND_S = 0.1
_ECHOES = 2100  # more than can wait for the two buses


class Pacer:
    """Holds the simulation's time to the wall clock, from the first call of `wait_for`."""

    def __init__(self, speed: float = 1.0) -> None:
        self.speed = speed
        self.most_late_s = 0.0
        self.slipped_s = 0.0  # wall time that was given up, and not caught up
        self._origin_s: float | None = None

    def wait_for(self, t_ms: int) -> int:
        """Sleep until the robot's time `t_ms`. Return the robot's time by the wall clock."""
        due_s = t_ms / 1000 / self.speed
        if self._origin_s is None:
            self._origin_s = time.perf_counter() - due_s
        if (early_s := self._origin_s + due_s - time.perf_counter()) > 0:
            time.sleep(early_s)
        late_s = max(time.perf_counter() - self._origin_s - due_s, 0)
        self.most_late_s = max(self.most_late_s, late_s)
        if late_s * self.speed <= _MOST_BEHIND_S:
            return t_ms + int(1000 * late_s * self.speed)
        self._origin_s += late_s
        self.slipped_s += late_s
        return t_ms


class CanBridge:
    """Passes frames both ways between the simulated buses and real ones."""

    def __init__(self, wire: Wire) -> None:
        self.wire = wire
        self.unsent = 0  # frames for which an adapter had no room
        self._echoes: deque[tuple[int, int, bytes]] = deque(maxlen=_ECHOES)

    def receive(self, simulation: Simulation) -> list[ExternalInput]:
        """Give the simulation the frames that have arrived, and return them."""
        inputs = []
        # The boards' controllers would filter out the other kinds of frame.
        for received in filter(is_robot_frame, self.wire.receive(0)):
            bus, frame = min(received.bus, 2), (received.arbitration_id, bytes(received.data))
            if simulation.external_frames.offer(bus, frame):
                self._echoes.append((bus, *frame))
                inputs.append(ExternalInput(simulation.world.now_ms, bus, to_line(*frame)))
        return inputs

    def transmit(self, frames: Frames) -> None:
        """Send the sniffer's frames, except those that came from the real buses."""
        for _, bus, ident, length, payload in frames.tolist():
            if (frame := (bus, ident, bytes(payload[:length]))) in self._echoes:
                self._echoes.remove(frame)
            else:
                self.unsent += not self.wire.try_send(message(*frame))


class Terminal(Protocol):
    """The operator's end of the head's link."""

    def read_lines(self) -> list[bytes]: ...

    def write(self, text: bytes) -> None: ...


class RealTime:
    """Advances a simulation at `speed` times real time, connected to a CAN wire and a terminal."""

    def __init__(
        self,
        wire: Wire | None,
        terminal: Terminal | None,
        speed: float = 1.0,
        is_open_ended: bool = False,
        on_ready: Callable[[], None] = lambda: None,
    ) -> None:
        self.is_open_ended = is_open_ended  # It runs until it is told to stop.
        self.failure: EelError | None = None  # of the interface
        self._bridge = CanBridge(wire) if wire else None
        self._pacer = Pacer(speed)
        self._terminal = terminal
        self._on_ready = on_ready

    def begin(self, simulation: Simulation, is_piloted: bool) -> None:
        self._simulation = simulation
        simulation.is_piloted = is_piloted
        simulation.uplink = bytearray() if self._terminal else None
        if self._bridge:
            self._bridge.wire.receive(0)  # Discard what was sent before the robot existed.
        self._on_ready()

    def advance(self, end_ms: int) -> tuple[Frames, list[ExternalInput]]:
        """Run one part, and return its frames and the inputs that are not among them."""
        simulation, world = self._simulation, self._simulation.world
        part_ms = min(math.ceil(1000 * _PART_S * self._pacer.speed / SAMPLE_MS) * SAMPLE_MS, 1000)
        until_ms = min(world.now_ms + part_ms, end_ms)
        parts, inputs = [], []
        while world.now_ms < until_ms:
            due_ms = self._pacer.wait_for(world.now_ms + _STEP_MS[0])
            inputs += self._read_terminal() + self._read_buses()
            simulation.advance(min(due_ms, world.now_ms + _STEP_MS[1], until_ms))
            parts.append(world.sniffer.take())
            if self._terminal and simulation.uplink:
                self._terminal.write(bytes(simulation.uplink))
                simulation.uplink.clear()
            if self._bridge and not self.failure:
                self._bridge.transmit(parts[-1])
        return np.concatenate(parts), inputs

    def warnings(self) -> Iterator[str]:
        if (slipped_s := self._pacer.slipped_s) > 0.5:
            yield f"the simulation fell {slipped_s:.1f} s behind; try a lower --speed"
        if (bridge := self._bridge) and bridge.unsent:
            yield f"{bridge.wire.name} refused {bridge.unsent} frames: {bridge.wire.refusal}"

    def _read_terminal(self) -> list[ExternalInput]:
        """Frames go into the log as the operator's, so only other lines are returned."""
        simulation, others, commands = self._simulation, [], list[RawFrame]()
        for line in self._terminal.read_lines() if self._terminal else ():
            if frames := list(frames_in(line)):
                commands += frames
            else:
                others.append(ExternalInput(simulation.world.now_ms, LINK, line))
                simulation.send_text(line)
        simulation.send(commands)
        return others

    def _read_buses(self) -> list[ExternalInput]:
        try:
            if self._bridge and not self.failure:
                return self._bridge.receive(self._simulation)
        except EelError as error:
            self.failure = error
        return []
