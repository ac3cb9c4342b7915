"""The heading. It is checked against the gyro, so that a jump of the compass turns nothing.

`step` runs every 10 ms.
"""

from ..fixed import TURN_UDEG, clamp, wrap
from ..ports import Sensors
from .condition import STEP_MS, Condition

_JUMP_UDEG = 20_000_000
_MEMORY_STEPS = 64  # A slower disagreement is the gyro's own drift.
# The gyro turns about the head's own axis, which is near enough vertical only while it is level.
_LEVEL_UDEG = 25_000_000
_UPRIGHT_UDEG = 70_000_000  # Past this pitch, the heading itself can jump.
_MOST_RATE_MDEG_S = 2_000_000
# While the compass is frozen, only the gyro tells how the robot turns. This is how wrong that may
# be in each step, both assumed: if the gyro is alive and level, and if not.
_DRIFT_UDEG = 20_000
_UNFELT_UDEG = 1_200_000


class Compass:
    def __init__(self, sensors: Sensors) -> None:
        self.stuck = Condition(500)  # A live sensor's noise never repeats for that long.
        self._sensors = sensors
        self._last_udeg = 0
        self._last_rate_mdeg_s = 0
        self._is_steered_by = False
        self._doubt_udeg = 0  # since the reading last changed
        self._unexplained_udeg = 0  # what it has lately turned, and the gyro has not
        self._jumped_udeg = 0  # in all, since the robot began to steer by it

    def heading_udeg(self) -> int:
        return (self._sensors.heading_udeg - self._jumped_udeg) % TURN_UDEG

    def has_jumped(self) -> bool:
        return self._jumped_udeg != 0

    def step(self, is_moving: bool, has_course: bool) -> None:
        """`has_course` is true while a heading hold is set. North is then kept through a stop."""
        sensors = self._sensors
        turn_udeg = wrap(sensors.heading_udeg - self._last_udeg, TURN_UDEG)
        self._last_udeg = sensors.heading_udeg
        self.stuck.observe_stuck(turn_udeg == 0)
        gyro_udeg = clamp(sensors.yaw_rate_mdeg_s, _MOST_RATE_MDEG_S) * STEP_MS
        self._unexplained_udeg = wrap(self._unexplained_udeg + turn_udeg - gyro_udeg, TURN_UDEG)
        self._is_steered_by = is_moving or (self._is_steered_by and has_course)
        if not self._is_steered_by:  # At rest it may be finding north.
            self._unexplained_udeg = self._jumped_udeg = 0
        elif abs(sensors.pitch_udeg) > _UPRIGHT_UDEG:
            self._unexplained_udeg = 0
        elif turn_udeg:
            self._judge()
        is_felt = sensors.yaw_rate_mdeg_s != self._last_rate_mdeg_s and self._is_level()
        spin_udeg = abs(gyro_udeg)
        growth_udeg = _DRIFT_UDEG + spin_udeg // 8 if is_felt else _UNFELT_UDEG + spin_udeg
        self._doubt_udeg = 0 if turn_udeg else min(self._doubt_udeg + growth_udeg, TURN_UDEG)
        self._last_rate_mdeg_s = sensors.yaw_rate_mdeg_s

    def _is_level(self) -> bool:
        return max(abs(self._sensors.roll_udeg), abs(self._sensors.pitch_udeg)) < _LEVEL_UDEG

    def _judge(self) -> None:
        if abs(self._unexplained_udeg) <= self._doubt_udeg:
            self._unexplained_udeg = 0
        elif abs(self._unexplained_udeg) > _JUMP_UDEG:
            jumped_udeg = wrap(self._jumped_udeg + self._unexplained_udeg, TURN_UDEG)
            # A compass that recovers is trusted again.
            is_back = abs(jumped_udeg) < _JUMP_UDEG // 2
            self._jumped_udeg, self._unexplained_udeg = 0 if is_back else jumped_udeg, 0
        elif self._is_level():
            self._unexplained_udeg -= self._unexplained_udeg // _MEMORY_STEPS
        else:
            self._unexplained_udeg = 0
