"""Sends probe requests, which drive one motor of a board or read its raw inputs."""

import contextlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from eelbot.common.errors import EelError
from eelbot.model.robot import Robot
from eelbot.model.robot.kinematics import possible_poses
from eelbot.model.robot.names import board_name
from eelbot.protocol.choices import PROBE, VERDICT
from eelbot.protocol.frames import PROBE_REPLY, PROBE_REQUEST, PROBE_SAMPLE
from eelbot.protocol.pilot import RawFrame
from eelfw.core.drive.motor_test import ALL_GAINS, LEAD_SAMPLES
from eelfw.core.drive.probe import GAIN_BASE
from eelfw.core.ports import CHANNELS

from ..requests import Connection, Request, RequestProtocol, replies
from .motors import WiredMotor
from .step_response import StepResponse

_WAIT_S = 0.004
_WAITS_PER_TRY = 7
_TRIES = 40
_TRIES_TO_DRIVE = 4  # If only the answers are lost, each repeat keeps the motor going.
_BURST = 32  # samples; few enough for a slow link
_BURSTS_WITHOUT_NEWS = 20
_REACH = 1.25  # times the step, for its overshoot
_NOTICED_DEG = 0.05  # A joint that rests on its stop is no reason not to move another.
_BLANK = {"motor": 0, "ticket": 0, "value": 0, "amount": 0}


class ProbeError(EelError):
    """A board refused or ended a probe. `verdict` is a name from `VERDICT`, or "no_answer"."""

    def __init__(self, node: int, verdict: str) -> None:
        self.verdict = verdict
        super().__init__(f"{board_name(node)}: {explain(verdict)}")


def explain(verdict: str) -> str:
    known = {reason.name: f"{reason.cause} {reason.remedy}" for reason in VERDICT.reasons}
    known["no_answer"] = "Check its power, bus 2 and the link."
    return f"{verdict}. {known.get(verdict, '')}".strip()


class MotorReading(NamedTuple):
    """Signed as the robot file says. Without a zero, the angle counts from the board's start."""

    angle_deg: float
    current_a: float
    is_homed: bool


class ChannelReading(NamedTuple):
    """The raw inputs of a channel, before the robot file's signs are applied."""

    counts: int  # 0 to 65535
    current_adc: int  # -2048 to 2047 span the board's current range


class Timing(NamedTuple):
    longest_tick_us: int  # 0 if the board does not measure it
    clock_error_us: int  # a node's against the head's, at the last broadcast


class ProbeClient:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._waited_s = 0.0
        self._numbers: dict[int, int] = defaultdict(int)
        self._samples: dict[int, dict[int, dict[str, float]]] = defaultdict(dict)

    def read_motor(self, node: int, number: int) -> MotorReading:
        reply = self._ask(node, "motor", motor=number)
        return MotorReading(reply["value"] / 1000, reply["extra"] / 1000, bool(reply["is_homed"]))

    def read_channel(self, node: int, channel: int) -> ChannelReading:
        reply = self._ask(node, "channel", value=channel)
        return ChannelReading(reply["value"], reply["extra"])

    def read_channels(self, node: int) -> list[ChannelReading]:
        """Read every channel in turn, about 16 ms apart."""
        return [self.read_channel(node, channel) for channel in range(CHANNELS)]

    def read_timing(self, node: int) -> Timing:
        reply = self._ask(node, "timing")
        return Timing(reply["value"], reply["extra"])

    def ticket(self, node: int, gains: Sequence[int] = ()) -> int:
        """Get permission for one run of a motor, which must begin within about 100 ms.

        `gains` are kp, ki and kd as raw settings, for a step. They lapse with the ticket.
        """
        reply = self._ask(node, "ticket")
        for number, gain in enumerate(gains, 1):
            value, amount = divmod(gain, GAIN_BASE)
            reply = self._ask(node, "ticket", motor=number, value=value, amount=amount)
            if not reply["extra"]:
                cause = "its firmware cannot try gains; run eel update"
                raise EelError(f"{board_name(node)}: {cause}")
        if gains and reply["extra"] != ALL_GAINS:
            raise ProbeError(node, "lapsed")
        return reply["value"]

    def drive(self, motor: WiredMotor, ticket: int, current_a: float) -> None:
        """Start a jog, or keep it going for 128 ms more. Once it has ended, this raises."""
        values = {"motor": motor.number, "ticket": ticket, "value": round(1000 * current_a)}
        self._ask(motor.node, "jog", _TRIES_TO_DRIVE, **values)

    def stop(self, node: int) -> None:
        self._ask(node, "stop")

    def jog(self, motor: WiredMotor, current_a: float, duration_s: float) -> list[ChannelReading]:
        """Return all the board's channels, as read at the end with the motor still on."""
        with self._run(motor.node) as ticket:
            end_s = self._waited_s + duration_s
            while self._waited_s < end_s:
                self.drive(motor, ticket, current_a)
            readings = []
            for channel in range(CHANNELS):
                self.drive(motor, ticket, current_a)
                readings.append(self.read_channel(motor.node, channel))
        return readings

    def check_room(self, robot: Robot, motor: WiredMotor, step_deg: float) -> bool:
        """Raise if that step would press on a stop. False if the motor has no zero to tell by."""
        reading = self.read_motor(motor.node, motor.number)
        if reading.is_homed and not self.has_room(robot, motor, [_REACH * step_deg]):
            step = f"a step of {step_deg:g} degrees from {reading.angle_deg:.1f}"
            raise EelError(f"{motor.name}: {step} would press on a stop; step back, or less")
        return reading.is_homed

    def has_room(self, robot: Robot, motor: WiredMotor, moves_deg: Sequence[float]) -> bool:
        """Whether a homed motor can make each of these moves from where it is, and meet no stop."""
        place = (motor.number - 1) % 3 if motor.node else 0
        numbers = range(motor.number - place, motor.number - place + (3 if motor.node else 1))
        readings = [self.read_motor(motor.node, number) for number in numbers]
        angles_deg = np.array([[reading.angle_deg for reading in readings]] * (1 + len(moves_deg)))
        angles_deg[1:, place] += moves_deg
        if motor.node:
            angles_deg = possible_poses(angles_deg, robot)
        stops_deg = np.degrees(robot.wrist.stops_rad) if motor.node else robot.fins.stop_deg
        before, after = np.abs(angles_deg[0]), np.abs(angles_deg[1:])
        return bool(((after <= stops_deg) | (after <= before + _NOTICED_DEG)).all())

    def capture(
        self, motor: WiredMotor, step_deg: float, duration_s: float, gains: Sequence[int] = ()
    ) -> StepResponse:
        """Step the motor from where it is, and release it. The board may cut the step short.

        `gains` are as for `ticket`. Without them, the motor uses its own.
        """
        values = {"value": round(1000 * step_deg), "amount": round(1000 * duration_s)}
        has_begun = False
        with self._run(motor.node, gains) as ticket:
            try:
                while True:
                    self._ask(motor.node, "step", motor=motor.number, ticket=ticket, **values)
                    has_begun = True
            except ProbeError as error:
                ending = error.verdict
                # A step can be over before the first answer that arrives.
                has_begun |= ending in ("finished", "ran_away", "stalled")
                if not has_begun or ending == "no_answer":
                    raise
        rows = self._read_samples(motor.node)
        return StepResponse(
            motor.name,
            values["value"] / 1000,
            ending,
            (np.arange(len(rows)) - LEAD_SAMPLES) / 1000,
            *(np.array([row[key] for row in rows]) for key in ("setpoint", "position", "current")),
        )

    @contextlib.contextmanager
    def _run(self, node: int, gains: Sequence[int] = ()) -> Iterator[int]:
        ticket = self.ticket(node, gains)
        try:
            yield ticket
        finally:
            with contextlib.suppress(EelError):  # Without an answer, the board times out.
                self._ask(node, "stop", _TRIES_TO_DRIVE)

    def _read_samples(self, node: int) -> list[dict[str, float]]:
        count = self._ask(node, "samples")["value"]
        samples = self._samples[node] = {}
        fruitless = 0
        while missing := [index for index in range(count) if index not in samples]:
            wanted = [index for index in missing if index < missing[0] + _BURST]
            amount = wanted[-1] - wanted[0] + 1
            if self._ask(node, "samples", value=wanted[0], amount=amount)["value"] != count:
                raise EelError(f"node {node}: it restarted, or somebody else took a capture")
            for _ in range(amount + _WAITS_PER_TRY):
                if wanted[-1] not in samples:
                    self.exchange([], _WAIT_S)
            fruitless = 0 if samples.keys() & wanted else fruitless + 1
            if fruitless == _BURSTS_WITHOUT_NEWS:
                raise ProbeError(node, "no_answer")
        return [samples[index] for index in range(count)]

    def _ask(self, node: int, probe: str, tries: int = _TRIES, **values: int) -> dict[str, int]:
        number = self._numbers[node] = (self._numbers[node] + 1) % 64
        values = _BLANK | values | {"number": number, "probe": PROBE.names.index(probe)}
        probes = RequestProtocol(
            PROBE_REQUEST, PROBE_REPLY, ("number",), _WAIT_S, _WAITS_PER_TRY * _WAIT_S, tries
        )
        probes.is_final = lambda reply: VERDICT.name_of(reply["verdict"]) != "busy"
        (request,) = probes.ask(self, [Request(node, values)])
        verdict = VERDICT.name_of(request.reply["verdict"]) if request.reply else "no_answer"
        if verdict != "done":
            raise ProbeError(node, verdict)
        return request.reply

    def exchange(self, frames: Sequence[RawFrame], wait_s: float) -> list[RawFrame]:
        """As a `Connection`. It counts the time, and keeps any samples of a step that arrive."""
        self._waited_s += wait_s
        received = list(self._connection.exchange(frames, wait_s))
        for node, sample in replies(received, PROBE_SAMPLE):
            self._samples[node][sample["index"]] = sample
        return received
