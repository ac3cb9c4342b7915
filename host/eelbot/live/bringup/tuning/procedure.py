"""Measures one motor, and tries the proposed gains on it without changing its settings."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eelbot.common.errors import EelError
from eelbot.model.robot import Robot
from eelbot.model.robot.hardware import MotorTable
from eelbot.model.robot.names import board_name
from eelbot.model.robot.settings import board_settings
from eelbot.protocol.choices import STORE
from eelbot.protocol.frames import IDENTITY
from eelfw.core.drive.motor_test import ASTRAY_UDEG

from ...identity import with_settings
from ...requests import Connection
from ...settings.client import SettingsClient
from ...settings.names import Setting, parse
from ...transport.address import Address
from ..client import ProbeClient, explain
from ..motors import WiredMotor
from ..step_response import StepResponse
from .design import Loads, loads_of, propose
from .loop import Gains
from .plant import applied_volts, fit_plant

LEAST_STEP_DEG = 0.5  # Friction and the encoder's counts would hide a smaller one.
SHORTEST_S = 0.3

_REST_S = 0.2  # before a step
_LISTENS = 10
_MOST_OVERSHOOT_PERCENT = 30
_RINGING_SHARE = 0.25  # of the rated current, rms


@dataclass(frozen=True)
class Tuning:
    loads: Loads
    gains_before: Gains
    gains: Gains
    before: StepResponse
    after: StepResponse
    flaw: str | None  # what was wrong with the steps under the proposed gains


def _as_words(motor: str, gains: Gains) -> list[str]:
    """As `eel settings` takes them."""
    return [f"{motor}.{key}={value:g}" for key, value in gains._asdict().items()]


def settings_command(motor: str, gains: Gains, address: Address | None) -> str:
    """That stores the gains. Without its address, it would reach only a simulated robot."""
    words = ["eel", "settings"]
    if address and address.port:
        words += ["--port", address.port]
    elif address:
        words += [f"--interface={address.interface}", *(f"--channel={c}" for c in address.channels)]
    return shlex.join([*words, *_as_words(motor, gains)])


class Tuner:
    def __init__(self, connection: Connection, robot: Robot, motor: WiredMotor) -> None:
        self._connection = connection
        self._probes = ProbeClient(connection)
        self._settings = SettingsClient(connection)
        self._robot = robot
        self._motor = motor

    def tune(self, step_deg: float, duration_s: float) -> Tuning:
        """The board has the proposed gains for one step at a time, however this ends."""
        motor, supply_v = self._motor, self._supply_v()
        own = parse(self._robot, [motor.name])[0]
        values = self._settings.read(own)
        robot = with_settings(self._robot, {one: values[one.name] for one in own})
        table = robot.motor_at(*robot.motors_of(motor.node)[motor.number - 1])
        gains_before = Gains(*(values[f"{motor.name}.{key}"] for key in Gains._fields))

        before = self._there_and_back(step_deg, duration_s, table)
        if before[-1].ending != "finished":
            raise EelError(f"{motor.name}: not tuned: {_cut_short(before[-1])}")
        board, motors = board_settings(robot, motor.node)
        volts = [applied_volts(one, board, motors[motor.number - 1], supply_v) for one in before]
        loads = loads_of(robot, table, fit_plant(before, volts))
        gains = propose(motor.name, table, loads)
        raw_gains = list(self._as_settings(gains).values())
        after = self._there_and_back(step_deg, duration_s, table, raw_gains)
        flaw = next(filter(None, (flaw_of(step, table) for step in after)), None)
        return Tuning(loads, gains_before, gains, before[0], after[0], flaw)

    def store(self, gains: Gains) -> None:
        self._settings.write(self._as_settings(gains))

    def _as_settings(self, gains: Gains) -> dict[Setting, int]:
        return parse(self._robot, _as_words(self._motor.name, gains))[1]

    def _there_and_back(
        self, step_deg: float, duration_s: float, table: MotorTable, raw_gains: Sequence[int] = ()
    ) -> list[StepResponse]:
        """The motor ends where it began. After a step that is cut short, it makes no other."""
        steps: list[StepResponse] = []
        # The board ends a step this far from its setpoint. Untried gains may swing all that way.
        swing_deg = abs(step_deg) + ASTRAY_UDEG / 1e6 + table.backlash_deg / 2
        # A motor that is off can drift, so each step looks at the setpoints that are still to come.
        for setpoints_deg in ([step_deg, 0], [-step_deg]):
            self._connection.exchange([], _REST_S)
            self._check_room(min(setpoints_deg) - swing_deg, max(setpoints_deg) + swing_deg)
            steps.append(self._probes.capture(self._motor, setpoints_deg[0], duration_s, raw_gains))
            if steps[-1].ending != "finished":
                break
        return steps

    def _check_room(self, down_deg: float, up_deg: float) -> None:
        motor = self._motor
        reading = self._probes.read_motor(motor.node, motor.number)
        if not reading.is_homed:
            cause = "it is not homed, so a step could meet a stop; home the robot in eel console"
            raise EelError(f"{motor.name}: not tuned: {cause}")
        if not self._probes.has_room(self._robot, motor, [down_deg, up_deg]):
            span = f"{reading.angle_deg + down_deg:.1f} to {reading.angle_deg + up_deg:.1f} degrees"
            remedy = "bring the joint nearer to straight with eel jog, or give a smaller --step"
            cause = f"the steps need room from {span}, and a stop is in the way; {remedy}"
            raise EelError(f"{motor.name}: not tuned: {cause}")

    def _supply_v(self) -> float:
        """By the board's identity, which also tells whether it is safe to write its settings."""
        node = self._motor.node
        for _ in range(_LISTENS):
            for ident, data in self._connection.exchange([], _REST_S):
                if IDENTITY.matches(ident - node, data):
                    said = IDENTITY.decode(data)
                    # Storing gains would let the robot arm, as if the user had put them all back.
                    if STORE.name_of(int(said["store"])) == "lost":
                        remedy = "write them again with eel settings"
                        raise EelError(f"{board_name(node)}: its settings are lost; {remedy}")
                    return said["supply"]
        cause = "is not heard at rest; disarm the robot, and check the board's power and bus 2"
        raise EelError(f"{board_name(node)}: {cause}")


def flaw_of(step: StepResponse, motor: MotorTable) -> str | None:
    """Why gains that gave this step must not be stored, if they must not."""
    if step.ending != "finished":
        return _cut_short(step)
    figures = step.figures()
    if figures["rise_time_s"] is None:
        return "the step never reached 90 %"
    if (percent := figures["overshoot_percent"] or 0) > _MOST_OVERSHOOT_PERCENT:
        return f"the step overshot by {percent:.0f} %"
    ringing_a = np.std(step.current_a[-len(step.current_a) // 4 :])
    if ringing_a > _RINGING_SHARE * motor.rated_current_a:
        return f"the step ended ringing, with {ringing_a:.3f} A rms"
    return None


def _cut_short(step: StepResponse) -> str:
    return f"the step was cut short: {explain(step.ending)}"
