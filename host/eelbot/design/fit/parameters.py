"""The values that the search may change, how far each is expected to be off, and their robot."""

import math
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from eelbot.logs.trace import Series
from eelbot.model.robot import Robot, load_robot
from eelbot.model.robot.body import BallastTable
from eelbot.model.robot.description import Link
from eelbot.model.robot.template import span_of
from eelbot.model.robot.varied import number_at, scaled, with_number

from .offsets import Offsets
from .paddle import LoggedScale

DELAY = "imu_delay_s"
EFFICIENCY = "motors.gear_efficiency"
GYRO_BIAS = "gyro_bias_deg_s"
LIST = "list"
PADDLE = "sensors.speed_m_per_pulse"
PLAY = "motors.backlash_deg"
TRACK_SHIFT = "track_shift_s"

LEAST_PLAY_DEG = 0.01  # Any at all would make the body rattle, so less counts as none.

_MOST_PLACES = 13  # for ballast
_ARM_M = 0.2  # of the two masses that give the list: as far out as a robot file allows
_REMOVABLE = 0.099  # of a link's mass, as a robot file allows
_LIST_SHARE = 0.4  # of what can be removed from the head
_PADDLE_FACTOR = 1.2  # one standard deviation
_SHOWS_PADDLE = "a swim under an overhead camera"
_SHOWS_LOGGED_SCALE = (
    "the robot file that the head had, as the start or in a run folder; "
    "the logs do not say what scale they were recorded with"
)
# By key: the factor that is one standard deviation, and the manoeuvre that shows the value.
_IN_THE_PHYSICS = {
    "water.friction": (2.5, "a long glide from full speed, under an overhead camera"),
    "water.cross_drag": (2.0, "slow, wide strokes, and tight turns"),
    "water.nose_drag": (2.0, "a glide with another length of body; it acts as water.friction does"),
    "skin.stiffness_nm_per_rad": (3.5, "slow, wide strokes"),
    "skin.damping_nm_s_per_rad": (3.0, "quick strokes with the robot hung in air"),
    "tail.stiffness_nm2": (3.5, "fast strokes"),
    "tail.damping_s": (3.0, "strokes at the tail's resonance"),
    "vertebra.keel_m": (1.5, "rolling by the fins at speed"),
}
_IN_THE_MOTORS = {
    "motors.no_load_a": (2.0, "a short wave, which turns the motors against little load"),
    EFFICIENCY: (1.5, "a long wave, which loads the motors"),
}


@dataclass(frozen=True)
class Parameter:
    """The search works in standard deviations from the start."""

    key: str
    start: float
    spread: float  # one standard deviation; of the logarithm, if it `is_ratio`
    span: tuple[float, float]
    is_ratio: bool = False
    is_physical: bool = False  # A change needs a new simulation.
    would_tell: str = ""
    vertebra: int | None = None  # of ballast

    def value(self, x: float) -> float:
        change = self.spread * x
        value = self.start * math.exp(min(change, 50)) if self.is_ratio else self.start + change
        return min(max(value, self.span[0]), self.span[1])

    @property
    def bounds(self) -> tuple[float, float]:
        low, high = self.span
        if not self.is_ratio:
            return (low - self.start) / self.spread, (high - self.start) / self.spread
        least = math.log(max(low / self.start, 1e-3))
        return least / self.spread, math.log(high / self.start) / self.spread


class Parameters:
    def __init__(self, robot: Robot, paddles: Collection[LoggedScale], has_track: bool) -> None:
        self.robot = robot
        tables = (_IN_THE_PHYSICS, True), (_IN_THE_MOTORS, False)
        self.all = [
            _ratio(robot, key, *one[key], is_physical) for one, is_physical in tables for key in one
        ]
        self.all.append(Parameter(PLAY, robot.motors.backlash_deg, 0.5, (0, 2), is_physical=True))
        self.all += self._ballast()
        self.all += _of_paddles(robot, paddles)
        # The depth may have been zeroed with the head afloat, or with its sensor in the air.
        height_m = robot.height_m
        self.all.append(
            Parameter("depth_zero_m", 0, height_m / 2, (-height_m, height_m), False, True)
        )
        for key in ("imu_roll_deg", "imu_pitch_deg"):
            self.all.append(Parameter(key, 0, 2.0, (-10, 10), is_physical=True))
        self.all.append(Parameter(GYRO_BIAS, 0, 0.5, (-5, 5)))
        self.all.append(Parameter(DELAY, 0, 0.02, (-0.02, 0.2)))
        if has_track:
            self.all.append(Parameter(TRACK_SHIFT, 0, 0.3, (-1, 1)))

    def place_of(self, key: str) -> int:
        return [one.key for one in self.all].index(key)

    def values(self, x: Series) -> dict[str, float]:
        return {one.key: one.value(at) for one, at in zip(self.all, x, strict=True)}

    def offsets_at(self, x: Series) -> Offsets:
        return Offsets(*map(self.values(x).__getitem__, Offsets._fields))

    def robot_at(self, x: Series) -> Robot:
        robot, factors, added_kg = self.robot, {}, {}
        for one, at in zip(self.all, x, strict=True):
            if not at:
                continue
            if one.is_ratio:
                factors[one.key] = one.value(at) / one.start
                if not number_at(robot, one.key):
                    robot = with_number(robot, one.key, one.start)
            elif one.key == PLAY:
                play_deg = one.value(at)
                robot = with_number(robot, PLAY, play_deg * (play_deg > LEAST_PLAY_DEG))
            elif one.key == LIST:
                for side in (-1, 1):
                    added_kg[0, side * _ARM_M] = side * one.value(at) / (2 * _ARM_M)
            elif one.vertebra is not None:
                added_kg[one.vertebra, 0.0] = one.value(at)
        return _with_ballast(scaled(robot, factors), added_kg)

    def _ballast(self) -> list[Parameter]:
        """A mass to add on the axis of each link, and a pair on the head that tilts the robot."""
        robot, found = self.robot, []
        links = robot.head, *robot.spine
        count = min(len(links), _MOST_PLACES)
        for number in np.rint(np.linspace(0, robot.vertebrae, count)).astype(int).tolist():
            gone_kg = sum(min(b.mass_kg, 0) for b in robot.ballast if b.vertebra == number)
            room_kg = max(_REMOVABLE * links[number].mass_kg + gone_kg, 1e-6)
            if not number:
                most_kg_m = _LIST_SHARE * room_kg * 2 * _ARM_M
                spread_kg_m = 0.001 * robot.mass_kg
                found.append(
                    Parameter(LIST, 0, spread_kg_m, (-most_kg_m, most_kg_m), is_physical=True)
                )
                room_kg *= 1 - _LIST_SHARE
            spread_kg = 0.1 * robot.mass_kg / count
            span_kg = -room_kg, min(links[number].mass_kg, 10)
            found.append(
                Parameter(f"ballast{number}", 0, spread_kg, span_kg, False, True, vertebra=number)
            )
        return found


def balance(robot: Robot) -> dict[str, float]:
    """Net buoyancy, and the moments of the net weight: nose down, and starboard down."""
    links: list[Link] = [robot.head, *robot.spine, robot.tail]
    lengths_m = np.array([link.length_m for link in links])
    ahead_m = lengths_m / 2 - lengths_m.cumsum()
    displaced_kg = np.array([robot.displaced_kg(link) for link in links])
    net_kg = np.array([link.mass_kg for link in links]) - displaced_kg
    for one in robot.ballast:
        net_kg[one.vertebra] += one.mass_kg
    return {
        "net_buoyancy_kg": -net_kg.sum(),
        "trim_kg_m": net_kg @ (ahead_m - np.average(ahead_m, weights=displaced_kg)),
        "list_kg_m": sum(one.mass_kg * one.starboard_m for one in robot.ballast),
    }


def paddle_gain(build: str) -> str:
    """The key of the logarithm of that build's logged speeds over the true ones."""
    return f"paddle_gain_{build}"


def _of_paddles(robot: Robot, paddles: Collection[LoggedScale]) -> list[Parameter]:
    """Speeds of an unknown scale get a gain of their own, and say nothing of the wheel's scale."""
    if not paddles:
        return []
    unknown = sorted({one.build for one in paddles if one.m_per_pulse is None})
    would_tell = _SHOWS_PADDLE if any(one.m_per_pulse for one in paddles) else _SHOWS_LOGGED_SCALE
    gains = (Parameter(paddle_gain(one), 0, math.log(_PADDLE_FACTOR), (-5, 5)) for one in unknown)
    return [_ratio(robot, PADDLE, _PADDLE_FACTOR, would_tell, False), *gains]


def _ratio(robot: Robot, key: str, factor: float, would_tell: str, is_physical: bool) -> Parameter:
    """No ratio moves a 0, so such a value starts from the default."""
    name, attribute = key.split(".")
    table = getattr(robot, name)
    start = number_at(robot, key) or number_at(load_robot(), key)
    low, high = span_of(type(table).model_fields[attribute])
    return Parameter(key, start, math.log(factor), (low, high), True, is_physical, would_tell)


def _with_ballast(robot: Robot, added_kg: dict[tuple[int, float], float]) -> Robot:
    """By vertebra and offset to starboard. A mass joins any that is already in its place."""
    ballast, left_kg = [], dict(added_kg)
    for one in robot.ballast:
        more_kg = 0 if one.down_m else left_kg.pop((one.vertebra, one.starboard_m), 0)
        ballast.append(one.model_copy(update={"mass_kg": one.mass_kg + more_kg}))
    for (vertebra, starboard_m), mass_kg in left_kg.items():
        ballast.append(BallastTable(vertebra=vertebra, mass_kg=mass_kg, starboard_m=starboard_m))
    return robot.model_copy(update={"ballast": tuple(ballast)})
