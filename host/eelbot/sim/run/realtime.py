"""Tie a simulation to the wall clock, and open its buses and its link to other programs."""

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

from ..recorder import SAMPLE_MS
from ..simulation import Simulation
from .outside import LINK, Input

_PART_S = 0.25  # of wall time, between two writes to the disk
_STEP_MS = (2, 5)  # shortest and longest
_MOST_BEHIND_S = 0.1  # by the robot's clock
_ECHOES = 2100  # more than can wait for the two buses


class Terminal(Protocol):
    """The far end of the head's link."""

    def read_lines(self) -> list[bytes]: ...

    def write(self, text: bytes) -> None: ...


class RealTime:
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
        self._slipped_s = 0.0  # wall time that the simulation could not keep up with
        self._unsent = 0  # frames for which the interface had no room
        self._wire = wire
        self._terminal = terminal
        self._speed = speed
        self._on_ready = on_ready
        self._echoes: deque[tuple[int, int, bytes]] = deque(maxlen=_ECHOES)

    def begin(self, simulation: Simulation, is_piloted: bool) -> None:
        self._simulation = simulation
        simulation.is_piloted = is_piloted
        simulation.uplink = bytearray() if self._terminal else None
        if self._wire:
            self._wire.receive(0)  # What was sent to a robot that did not exist yet is void.
        self._origin_s = time.perf_counter()
        self._on_ready()

    def advance(self, end_ms: int) -> tuple[Frames, list[Input]]:
        """Run one part, and return its frames and the inputs that are not among them."""
        simulation, world = self._simulation, self._simulation.world
        part_ms = min(math.ceil(1000 * _PART_S * self._speed / SAMPLE_MS) * SAMPLE_MS, 1000)
        until_ms = min(world.now_ms + part_ms, end_ms)
        parts, inputs = [], []
        while world.now_ms < until_ms:
            due_ms = self._wait_for(world.now_ms + _STEP_MS[0])
            inputs += self._let_in()
            simulation.advance(min(due_ms, world.now_ms + _STEP_MS[1], until_ms))
            parts.append(world.tap.take())
            self._let_out(parts[-1])
        return np.concatenate(parts), inputs

    def shortcomings(self) -> Iterator[str]:
        if self._slipped_s > 0.5:
            yield f"the simulation fell {self._slipped_s:.1f} s behind; try a lower --speed"
        if self._wire and self._unsent:
            yield f"{self._wire.name} refused {self._unsent} frames: {self._wire.refusal}"

    def _wait_for(self, t_ms: int) -> int:
        """Return the robot's time by the wall clock, once that is at least `t_ms`."""
        late_s = time.perf_counter() - self._origin_s - t_ms / 1000 / self._speed
        if late_s < 0:
            time.sleep(-late_s)
        elif late_s * self._speed > _MOST_BEHIND_S:  # Racing would look like a silent operator.
            self._origin_s += late_s
            self._slipped_s += late_s
        else:
            return t_ms + int(1000 * late_s * self._speed)
        return t_ms

    def _let_in(self) -> list[Input]:
        simulation, now_ms = self._simulation, self._simulation.world.now_ms
        inputs, typed = [], list[RawFrame]()
        for line in self._terminal.read_lines() if self._terminal else ():
            if frames := list(frames_in(line)):
                typed += frames
            else:
                inputs.append(Input(now_ms, LINK, line))
        for bus, ident, data in self._heard():
            inputs.append(Input(now_ms, bus, to_line(ident, data)))
            self._echoes.append((bus, ident, data))
        for one in inputs:
            one.apply(simulation)
        if typed:
            simulation.send(typed)
        return inputs

    def _heard(self) -> list[tuple[int, int, bytes]]:
        try:
            heard = self._wire.receive(0) if self._wire and not self.failure else []
        except EelError as error:
            self.failure, heard = error, []
        # The boards' controllers would filter out the other kinds of frame.
        return [
            (min(h.bus, 2), h.arbitration_id, bytes(h.data)) for h in heard if is_robot_frame(h)
        ]

    def _let_out(self, frames: Frames) -> None:
        if self._terminal and (uplink := self._simulation.uplink):
            self._terminal.write(bytes(uplink))
            uplink.clear()
        if not self._wire or self.failure:
            return
        for _, bus, ident, length, payload in frames.tolist():
            frame = bus, ident, bytes(payload[:length])
            if frame in self._echoes:  # It came from there.
                self._echoes.remove(frame)
            else:
                self._unsent += not self._wire.try_send(message(*frame))
