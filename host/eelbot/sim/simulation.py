"""Play a scenario: be the robot's operator, through its link, and cause the faults."""

import dataclasses
import re
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np

from eelbot.common.errors import EelError
from eelbot.logs import Frames
from eelbot.logs.timeline import Observations, Timeline, board_name
from eelbot.model.robot import Robot
from eelbot.model.scenario import Scenario
from eelbot.model.scenario.commands import Command
from eelbot.model.scenario.faults import Fault
from eelbot.protocol.frames import HEAD_STATUS, OPERATOR_GAIT
from eelbot.protocol.pilot import Pilot, RawFrame
from eelbot.protocol.slcan import frames_in, to_line
from eelfw.core.can import codes

from .electronics.drivers import STEP_NS
from .electronics.tap import TimedFrame
from .external_frames import ExternalFrames
from .faults import Saboteur
from .jit import compiled_for
from .local import LocalFirmware
from .micropython import Interpreter, RemoteFirmware
from .status_feed import IDENTS, status_frames
from .world import ARRIVED, BOOT_MS, SERVE, TICK, TRAPPED, World, run_compiled

_STATUS_LINE = re.compile(b"t%03X.*?\r" % HEAD_STATUS.ident)
_NEVER_MS = 1 << 62
_LONGEST_RUN_MS = 500  # without returning to Python; the line's buffers hold that much

_WAIT_MS = 100  # between two looks at whether homing has ended
_LONGEST_WAIT_MS = 600_000  # A head that has hung would be homing for ever.

_Change = tuple[dict[int, Fault], dict[int, Fault]]  # those that begin, and those that end


def _to_ms(t_s: float) -> int:
    return round(min(t_s * 1000, _NEVER_MS))


def _fault_changes(faults: Iterable[Fault]) -> deque[tuple[int, _Change]]:
    """In the order of their times."""
    changes: defaultdict[int, _Change] = defaultdict(lambda: ({}, {}))
    for number, fault in enumerate(faults):
        start_ms = _to_ms(fault.t_s)
        changes[start_ms][0][number] = fault
        if fault.for_s is not None:
            changes[start_ms + _to_ms(fault.for_s)][1][number] = fault
    return deque((t_ms, changes[t_ms]) for t_ms in sorted(changes))


class Simulation:
    """A booted robot at time 0. With an interpreter, its firmware runs there; else compiled."""

    def __init__(
        self,
        robot: Robot,
        scenario: Scenario,
        interpreter: Interpreter | None = None,
        pose_rad: "np.ndarray | None" = None,
    ) -> None:
        zeroed = scenario.start == "zeroed"
        self.world = World(robot, scenario.seed, zeroed, pose_rad)
        self.pilot = Pilot()
        self.observations = Observations()
        self.observations.sees_boards = True
        self._robot = robot
        self._timeline: tuple[object, Timeline] | None = None
        self.external_frames = ExternalFrames(self.world)
        self.is_piloted = True  # Else the pilot is silent, and the link is somebody else's.
        self.uplink: bytearray | None = None  # Make it one, to collect all that the head writes.
        self.waited_ms = 0  # for homing. The scenario's clock is behind by this much.
        self._patience_ms = _LONGEST_WAIT_MS
        self._commands = deque(sorted(scenario.at, key=lambda command: command.t_s))
        self._run_compiled = compiled_for(run_compiled, self.world, 0)
        self._saboteur = Saboteur(self.world)
        self._fault_changes = _fault_changes(scenario.fault)
        self._next_send_ms = BOOT_MS
        self.firmware: LocalFirmware | RemoteFirmware = LocalFirmware(self.world)
        if interpreter:
            self.firmware = RemoteFirmware(interpreter, robot, self.world, zeroed)
            self.world.is_remote = True
        try:
            self.advance(0)
        except BaseException:
            self.close()
            raise

    @property
    def timeline(self) -> Timeline:
        """So far. It has the commands and the silences only of frames that `hear` was given."""
        seen = self.observations
        heard_s = float(seen.heard_s.max(initial=0))
        if not self._timeline or self._timeline[0] != (seen.count, heard_s):
            now_s = self.world.now_ms / 1000
            self._timeline = (seen.count, heard_s), Timeline(seen, self._robot, heard_s and now_s)
        return self._timeline[1]

    def hear(self, frames: Frames) -> None:
        """Those that were taken from the tap."""
        self.observations.note_senders(frames)
        self.observations.note_changes(frames[~np.isin(frames["id"], IDENTS)])

    def advance(self, until_ms: int) -> None:
        """Take the recorder's samples and the tap's frames every `LONGEST_PART_MS` or sooner."""
        world = self.world
        while (now_ms := world.now_ms) < until_ms:
            if self._fault_changes and self._fault_changes[0][0] <= now_ms - self.waited_ms:
                self._saboteur.change(*self._fault_changes.popleft()[1])
            while self._commands and _to_ms(self._commands[0].t_s) <= now_ms - self.waited_ms:
                if self._commands[0].after and self._patience_ms and self._may_be_homing():
                    self.waited_ms += _WAIT_MS
                    self._patience_ms -= _WAIT_MS
                else:
                    self._patience_ms = _LONGEST_WAIT_MS
                    self._obey(self._commands.popleft(), now_ms)
            self.external_frames.admit()
            end_ms = min(until_ms, self._next_event_ms())
            self._run(self._send_pilots_frames(end_ms))
            self._listen(world.now_ms)

    def send(self, raw_frames: Iterable[RawFrame]) -> None:
        """From the operator, down the link."""
        self._send_at([(self.world.now_ms * STEP_NS, *frame) for frame in raw_frames])

    def type(self, text: bytes) -> None:
        """Down the link, and not into the log: for lines that are no frames."""
        self.world.line.write(text, self.world.now_ms * STEP_NS)

    def power_cycle(self) -> None:
        for board in self.world.boards:
            board.reset(codes.RESET_POWER_ON, self.world.now_ms * STEP_NS)

    def close(self) -> None:
        self.firmware.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _next_event_ms(self) -> int:
        if self.external_frames.are_waiting:
            return self.world.now_ms + 1
        command_ms = _to_ms(self._commands[0].t_s) if self._commands else _NEVER_MS
        fault_ms = self._fault_changes[0][0] if self._fault_changes else _NEVER_MS
        return min(self.world.now_ms + _LONGEST_RUN_MS, min(command_ms, fault_ms) + self.waited_ms)

    def _may_be_homing(self) -> bool:
        return not self.pilot.is_steady or self.world.head.status.state == codes.STATE_HOMING

    def _send_pilots_frames(self, end_ms: int) -> int:
        """Send ahead of time all that no answer can change. Return how far that reaches."""
        if not self.pilot.is_steady:
            is_due = self._next_send_ms <= self.world.now_ms
            end_ms = min(end_ms, self._next_send_ms + is_due * OPERATOR_GAIT.cycle_ms)
        times_ms = range(self._next_send_ms, end_ms, OPERATOR_GAIT.cycle_ms)
        self._next_send_ms += len(times_ms) * OPERATOR_GAIT.cycle_ms
        if self.is_piloted:
            frames = self.pilot.frames
            self._send_at([(t * STEP_NS, *frame) for t in times_ms for frame in frames(t / 1000)])
        return end_ms

    def _send_at(self, frames: Sequence[TimedFrame]) -> None:
        if frames and not self.world.line.is_cut:
            self.world.tap.add_from_operator(frames)
            lines = [to_line(ident, data) for _, ident, data in frames]
            written_ns = np.repeat([at_ns for at_ns, _, _ in frames], list(map(len, lines)))
            self.world.line.write(b"".join(lines), written_ns)

    def _obey(self, command: Command, now_ms: int) -> None:
        self.pilot.sticks = dataclasses.replace(self.pilot.sticks, **command.sticks())
        if command.action:
            self.pilot.act(command.action, now_ms / 1000, command.vertebra or 0)
            self._next_send_ms = now_ms

    def _run(self, until_ms: int) -> None:
        world, firmware = self.world, self.firmware
        while (need := self._run_compiled(world, until_ms)) != ARRIVED:
            number = world.due
            if need == TICK:
                firmware.tick(number)
            elif need == SERVE:
                world.boards[number].write_flash(firmware.serve(number), world.due_ns)
            elif need == TRAPPED:
                entry = world.ticks[number] if world.ticks[number].trap else world.transmit
                when = f"{board_name(number)} crashed at {world.now_ms / 1000} s"
                raise EelError(f"the firmware of {when}: eelfw/{entry.describe_trap()}")
            else:
                firmware.boot(number, world.boards[number].is_torn)
                world.boards[number].come_up()
                if number == 0:
                    world.line.lose_input(world.due_ns)

    def _listen(self, now_ms: int) -> None:
        world, t_s = self.world, now_ms / 1000
        text = world.line.read()
        if self.uplink is not None:
            self.uplink += text
        statuses = _STATUS_LINE.findall(text)
        for frame in frames_in(b"".join(statuses[-1:] if self.pilot.is_steady else statuses)):
            self.pilot.hear(*frame)
        while self.pilot.answers:
            if (answer := self.pilot.answers.popleft()).result == "no_answer":
                self.observations.unanswered.append((t_s, answer.action))
        if world.status_feed.has_news:
            world.status_feed.has_news = False
            self.observations.note_changes(status_frames(t_s, world.head, world.nodes))
