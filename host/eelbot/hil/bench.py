"""The checks' interface to a rig: it acts as the operator on bus 2, and records both buses."""

import dataclasses
import math
import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eelbot.common.interrupts import Interrupted
from eelbot.live.bringup.client import ProbeClient
from eelbot.logs import Frames
from eelbot.logs.history import FrameHistory
from eelbot.logs.signals import fields_of
from eelbot.model.robot.names import board_name
from eelbot.protocol.choices import DRIVE, FAULT, LATCHED, RESULT, STATE
from eelbot.protocol.frames import ESTOP, GAIT, HEAD_FINS, HEAD_STATUS, NODE_STATUS, OPERATOR_GAIT
from eelbot.protocol.pilot import Pilot, RawFrame
from eelbot.protocol.schema import FrameType
from eelbot.protocol.sticks import Sticks
from eelbot.sim.simulation import Simulation

from .bridge import RigBridge
from .results import CheckFailed, firmware_diagnosis
from .rig import Rig
from .supply import SupplyMonitor

Reports = NDArray[np.void]  # a record for each frame: `t_ms`, when it arrived, and its signals

_PATIENCE_MS = 6000  # for a board that is still easing, or storing a fault
_TRANSIENT = ("no_answer", "stale_arm", "operator_incomplete", "node_not_ready", "bus1_down")
_ADAPTER_DELAY_MS = 5


class Bench:
    def __init__(
        self,
        rig: Rig,
        version: int,
        simulation: Simulation,
        stop: threading.Event,
        bridge: RigBridge | None = None,
    ) -> None:
        self.rig, self.robot = rig, rig.robot
        self.version = version  # of the bundle that the boards should run
        self.probes = ProbeClient(self)
        self.is_operator_silent = False
        self.slack_ms = 0 if rig.is_virtual else _ADAPTER_DELAY_MS
        self._broadcast_s = 0.0  # when the last one ended
        self.bridge = bridge
        self.on_frames: Callable[[Frames], None] = lambda frames: None
        self._simulation = simulation
        self._stop: threading.Event | None = stop
        self._pilot = Pilot()
        self._next_sticks_ms = 0
        self._has_stopped = self._has_seen_stop = False  # our own emergency stop, and any
        self._supply = SupplyMonitor(rig)
        self._new_frames: list[RawFrame] = []
        self._history = {1: FrameHistory(), 2: FrameHistory()}
        simulation.is_piloted = False

    @property
    def now_ms(self) -> int:
        return self._simulation.world.now_ms

    def wait(self, span_ms: float) -> None:
        end_ms, self._new_frames = self.now_ms + round(span_ms), []
        while self.now_ms < end_ms:
            if self._stop and self._stop.is_set():
                raise Interrupted("interrupted")
            if self.now_ms >= self._next_sticks_ms:
                self._next_sticks_ms = self.now_ms + OPERATOR_GAIT.cycle_ms
                self._send(() if self.is_operator_silent else self._pilot.frames(self._now_s))
            if self.bridge:
                self.bridge.before_step(self._simulation)
            step_end_ms = self.now_ms + 1 if self.bridge else self._next_sticks_ms
            self._simulation.advance(min(end_ms, step_end_ms))
            self._collect()
            if self._stop and not self._has_stopped and self._has_seen_stop:
                raise Interrupted("somebody else sent an emergency stop")
            if self._stop and (node := self._supply.cut_node) is not None:
                raise Interrupted(f"{board_name(node)} lost its motors' supply")

    def wait_until(self, condition: Callable[[], Any], limit_ms: float, step_ms: int = 10) -> bool:
        end_ms = self.now_ms + limit_ms
        while not condition() and self.now_ms < end_ms:
            self.wait(step_ms)
        return bool(condition())

    def exchange(self, frames: Sequence[RawFrame], wait_s: float) -> list[RawFrame]:
        self._send(frames)
        self.wait(1000 * wait_s)
        return self._new_frames

    def flush_bus1(self) -> float:
        """Pass on the frames so far, and return when the last broadcast ended, in nanoseconds."""
        self._collect()
        return 1e9 * self._broadcast_s

    def _collect(self) -> None:
        """Record the frames of the simulated buses, and put them on the real ones."""
        if not len(frames := self._simulation.world.sniffer.take()):
            return
        if self.bridge:
            self.bridge.transmit(frames)
        for t_s, bus, ident, length, payload in frames.tolist():
            data = bytes(payload[:length])
            self._history[bus].add(t_s, ident, data)
            if bus == 2:
                self._has_seen_stop |= ident == ESTOP.ident
                self._new_frames.append((ident, data))
                self._pilot.receive(ident, data)
                self._supply.receive(ident, data)
            elif ident == GAIT.ident:
                self._broadcast_s = t_s
        self.on_frames(frames)

    def received(
        self, frame: FrameType, number: int = 0, since_ms: float = 0, bus: int = 2
    ) -> Reports:
        names = list(fields_of(frame))
        t_s, values = self._history[bus].between(frame, number, names, since_ms / 1000, math.inf)
        record = [(name, float) for name in ("t_ms", *names)]
        return np.rec.fromarrays([1000 * t_s, *values.T], record)

    def latest(self, frame: FrameType, number: int = 0, bus: int = 2) -> dict[str, float]:
        """Its signals and its `age_s`. Empty if there has been none."""
        return self._history[bus].latest(frame, number, self._now_s)

    def statuses(self, node: int, since_ms: float = 0) -> Reports:
        """The frames in which a board reports the `drive` of its motors."""
        return self.received(NODE_STATUS if node else HEAD_FINS, node, since_ms)

    def status(self, node: int, bus: int = 2) -> dict[str, float]:
        return self.latest(NODE_STATUS if node else HEAD_FINS, node, bus)

    def drive_of(self, node: int) -> str:
        return DRIVE.name_of(int(status["drive"])) if (status := self.status(node)) else ""

    def period_ms(self, node: int) -> float:
        return float(np.median(np.diff(self.statuses(node)["t_ms"][-9:])))

    @property
    def state(self) -> str:
        status = self.latest(HEAD_STATUS)
        return STATE.name_of(int(status["state"])) if status else ""

    def raise_any_fault(self) -> None:
        if self.state == "fault":
            status = self.latest(HEAD_STATUS)
            node, motor = int(status["fault_node"]), int(status["fault_motor"])
            what = f"The robot stopped for {board_name(node)}{f', motor {motor}' * bool(motor)}"
            fault = FAULT.name_of(int(status["fault"]))
            raise CheckFailed(firmware_diagnosis(FAULT, fault, what), node)

    def act(self, action: str, vertebra: int = 0) -> None:
        end_ms, answers = self.now_ms + _PATIENCE_MS, self._pilot.answers
        while True:
            answers.clear()
            self._pilot.act(action, self._now_s, vertebra)
            self.wait_until(lambda: answers, 1000)
            result, node = (answers[0].result, answers[0].node) if answers else ("no_answer", 0)
            if result == "done":
                return
            if result not in _TRANSIENT or self.now_ms > end_ms:
                what = f"The head refused to {action}"
                raise CheckFailed(firmware_diagnosis(RESULT, result, what), node)
            self.wait(100)

    def clear(self) -> None:
        """Undo whatever stop an earlier check, or an earlier run, has left."""
        if self.state in LATCHED:
            self.act("clear")
            self.wait(150)  # for the nodes to hear of it
        self._has_stopped = self._has_seen_stop = False

    def steer(self, **sticks: float) -> None:
        self._pilot.sticks = dataclasses.replace(Sticks(), **sticks)

    def cut_bus1(self, is_cut: bool) -> None:
        """Cut or mend bus 1 between the simulated head and the nodes."""
        self._simulation.world.bus1.is_cut = is_cut

    def emergency_stop(self) -> None:
        self._has_stopped, self._next_sticks_ms = True, self.now_ms + OPERATOR_GAIT.cycle_ms
        self._pilot.act("estop", self._now_s)
        self._send([(ESTOP.ident, b"")])

    def stop_all_motors(self) -> list[int]:
        """Send an emergency stop by every route. Return the boards that do not confirm it."""
        self._stop, self.is_operator_silent = None, False
        if self.bridge:  # Directly, since the simulation may be what failed.
            self.bridge.stop_everything()
        self.cut_bus1(False)
        for bus in (1, 2):  # A board with swapped buses hears it too.
            self._simulation.external_frames.offer(bus, (ESTOP.ident, b""))
        self.emergency_stop()
        since_ms = self.now_ms

        def unconfirmed() -> list[int]:
            return [node for node in self.rig.boards if not self._is_off(node, since_ms)]

        self.wait(60)
        self.wait_until(lambda: not unconfirmed(), 1000)
        return unconfirmed()

    def _is_off(self, node: int, since_ms: int) -> bool:
        status = self.status(node) or self.status(node, bus=1)
        span_s = (self.now_ms - since_ms) / 1000
        return not status or (status["age_s"] < span_s and not status["drive"])

    @property
    def _now_s(self) -> float:
        return self.now_ms / 1000

    def _send(self, frames: Sequence[RawFrame]) -> None:
        for frame in frames:
            self._simulation.external_frames.offer(2, frame)
