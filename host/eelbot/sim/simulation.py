"""Play a scenario: be the robot's operator, through its link, and cause the faults."""

import dataclasses
import re
from collections import deque
from collections.abc import Callable
from typing import Self

import numpy as np

from ..logs import OPERATOR_BUS
from ..protocol.frames import HEAD_STATUS, OPERATOR_GAIT
from ..protocol.pilot import Pilot
from ..robot import Robot
from ..scenario import Scenario
from ..scenario.commands import Command
from ..scenario.faults import Fault
from .faults import impose
from .hardware.drivers import STEP_NS
from .journal import Journal
from .micropython import Interpreter, RemoteFirmware
from .world import BOOT_MS, NOBODY, World, run_compiled

_STATUS_LINE = re.compile(b"t%03X8([0-9A-F]{16})\r" % HEAD_STATUS.ident)
_NEVER_MS = 1 << 62


def _to_ms(t_s: float) -> int:
    return round(min(t_s * 1000, _NEVER_MS))


def _span_ms(fault: Fault) -> tuple[int, int]:
    start_ms = _to_ms(fault.t_s)
    return start_ms, _NEVER_MS if fault.for_s is None else start_ms + _to_ms(fault.for_s)


class Simulation:
    """A booted robot at time 0. With an interpreter, its firmware runs there; else compiled."""

    def __init__(
        self, robot: Robot, scenario: Scenario, interpreter: Interpreter | None = None
    ) -> None:
        zeroed = scenario.start == "zeroed"
        self.world = World(robot, scenario.seed, zeroed)
        self.pilot = Pilot()
        self.journal = Journal()
        self._commands = deque(sorted(scenario.at, key=lambda command: command.t_s))
        self._faults = [(fault, *_span_ms(fault)) for fault in scenario.fault]
        self._fault_times_ms = deque(sorted({t for _, *span in self._faults for t in span}))
        self._next_send_ms = BOOT_MS
        self._tick: Callable[[int], None]
        self._remote = interpreter and RemoteFirmware(interpreter, robot, self.world, zeroed)
        if self._remote:
            self.tick_with(self._remote.tick)
        try:
            self.advance(0)
        except BaseException:
            self.close()
            raise

    def advance(self, until_ms: int) -> None:
        """Take the recorder's samples and the tap's frames at least once a second."""
        world = self.world
        while (now_ms := world.now_ms) < until_ms:
            if self._fault_times_ms and self._fault_times_ms[0] <= now_ms:
                self._fault_times_ms.popleft()
                impose(world, [f for f, start, end in self._faults if start <= now_ms < end])
            while self._commands and _to_ms(self._commands[0].t_s) <= now_ms:
                self._obey(self._commands.popleft(), now_ms)
            if self._next_send_ms <= now_ms:
                self._send(now_ms)
            self._run(min(until_ms, self._next_event_ms()))
            self._listen(world.now_ms)

    def tick_with(self, tick: Callable[[int], None]) -> None:
        """From now on, call `tick` with each board that is due, in place of the compiled code."""
        self._tick = tick
        self.world.is_remote = True

    def close(self) -> None:
        if self._remote:
            self._remote.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _next_event_ms(self) -> int:
        command_ms = _to_ms(self._commands[0].t_s) if self._commands else _NEVER_MS
        fault_ms = self._fault_times_ms[0] if self._fault_times_ms else _NEVER_MS
        return min(self._next_send_ms, command_ms, fault_ms)

    def _obey(self, command: Command, now_ms: int) -> None:
        self.pilot.sticks = dataclasses.replace(self.pilot.sticks, **command.sticks())
        if command.action:
            self.pilot.act(command.action, now_ms / 1000)
            self._next_send_ms = now_ms
        self.journal.note_command(now_ms / 1000, command)

    def _send(self, now_ms: int) -> None:
        self._next_send_ms = now_ms + OPERATOR_GAIT.cycle_ms
        line, now_ns = self.world.line, now_ms * STEP_NS
        frames = self.pilot.frames(now_ms / 1000)
        if line.is_cut:
            return
        text = "".join(f"t{ident:03X}{len(data)}{data.hex().upper()}\r" for ident, data in frames)
        line.write(text.encode(), now_ns)
        for ident, data in frames:
            self.world.tap.add(now_ns, OPERATOR_BUS, ident, len(data), np.frombuffer(data, "u1"))

    def _run(self, until_ms: int) -> None:
        while (board := run_compiled(self.world, until_ms)) != NOBODY:
            self._tick(board)

    def _listen(self, now_ms: int) -> None:
        for digits in _STATUS_LINE.findall(self.world.line.read()):
            self.pilot.hear(HEAD_STATUS.ident, bytes.fromhex(digits.decode()))
        while self.pilot.answers:
            self.journal.note_answer(now_ms / 1000, self.pilot.answers.popleft())
        if now_ms >= 0:  # From the head itself, so that a cut link hides nothing.
            self.journal.note_status(now_ms / 1000, self.world.head.status)
