"""Runs a simulated robot in real time in a thread, behind a serial link that is only memory."""

import contextlib
import queue
import threading

from eelbot.model.robot import Robot
from eelbot.model.scenario import Scenario
from eelbot.protocol.wire import POLL_S, Wire
from eelbot.sim.realtime import RealTime
from eelbot.sim.simulation import Simulation

from .serial_link import SerialLink

_PART_MS = 100


class SimulatedRobot:
    """It uses the scenario's start, seed and faults, but not its commands."""

    def __init__(self, robot: Robot, scenario: Scenario) -> None:
        self._simulation = Simulation(robot, scenario.model_copy(update={"at": ()}))
        self._port = _Port()
        self._is_closing = False
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def open_wire(self) -> Wire:
        self._port = _Port()
        return SerialLink("the simulator", self._port)

    def close(self) -> None:
        self._is_closing = True
        self._thread.join()

    def read_lines(self) -> list[bytes]:
        return _drain(self._port.down).splitlines(keepends=True)

    def write(self, text: bytes) -> None:
        if self._port.is_open:
            self._port.up.put(text)

    def _run(self) -> None:
        world, real_time = self._simulation.world, RealTime(None, self)
        real_time.begin(self._simulation, is_piloted=False)
        while not self._is_closing:
            real_time.advance(world.now_ms + _PART_MS)
            world.recorder.take()


class _Port:
    in_waiting = 0  # `read` gives all that has come.

    def __init__(self) -> None:
        self.up: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self.down: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self.is_open = True

    def read(self, size: int) -> bytes:
        with contextlib.suppress(queue.Empty):
            return self.up.get(timeout=POLL_S if size else 0) + _drain(self.up)
        return b""

    def write(self, text: bytes) -> None:
        self.down.put(text)

    def close(self) -> None:
        self.is_open = False


def _drain(texts: "queue.SimpleQueue[bytes]") -> bytes:
    return b"".join(texts.get() for _ in range(texts.qsize()))
