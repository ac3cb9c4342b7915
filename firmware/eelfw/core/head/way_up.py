"""The heading on the way up: the one that the robot had, until a wall stops its climb.

No sensor feels a wall. It shows as a nose that points steeply up, on a robot that neither rises
nor makes way. `step` runs every 10 ms.
"""

from ..fixed import TURN_UDEG, clamp, wrap
from ..ports import Sensors
from .condition import STEP_MS
from .conditions import Conditions
from .speed import Speed

_WINDOW_STEPS = 300
_TURNING_STEPS = 500  # A tight turn stalls the climb too, so it is not judged.
_STEEP_DEG = 22  # A robot that climbs slowly in open water is flatter than this.
_RISING_PERCENT = 8  # These two are of the speed that the wave should give.
_UNDER_WAY_PERCENT = 30  # Without a paddle wheel, the speed reads 0.
_MOST_MM_S = 5000
_DETOUR_UDEG = TURN_UDEG // 4


class WayUp:
    def __init__(self, sensors: Sensors, speed: Speed, conditions: Conditions) -> None:
        self.heading_udeg = 0
        self._sensors = sensors
        self._speed = speed
        self._depth = conditions.depth
        self._compass = conditions.compass
        self._steps = 0  # of this window; negative before it
        self._from_mm = 0  # the depth at which it began
        self._pitches_deg = 0  # These two are sums over it.
        self._speeds_mm_s = 0
        self._detour_udeg = 0

    def begin(self) -> None:
        self.heading_udeg = self._compass.heading_udeg()
        self._steps = self._detour_udeg = 0

    def step(self) -> None:
        if self._steps <= 0:
            self._from_mm, self._pitches_deg, self._speeds_mm_s = self._depth.filtered_mm(), 0, 0
        self._pitches_deg += self._sensors.pitch_udeg // 1_000_000
        self._speeds_mm_s += clamp(self._sensors.speed_mm_s, _MOST_MM_S)
        self._steps += 1
        if self._steps == _WINDOW_STEPS:
            self._steps = 0
            if self._is_held() and not self._depth.stuck.is_present:
                self._steps = -_TURNING_STEPS
                self._turn_away()

    def _is_held(self) -> bool:
        predicted_mm_s = self._speed.predicted_mm_s()
        rising_mm_s = (
            (self._from_mm - self._depth.filtered_mm()) * 1000 // (_WINDOW_STEPS * STEP_MS)
        )
        return (
            self._pitches_deg // _WINDOW_STEPS >= _STEEP_DEG
            and self._speeds_mm_s // _WINDOW_STEPS < predicted_mm_s * _UNDER_WAY_PERCENT // 100
            and rising_mm_s < predicted_mm_s * _RISING_PERCENT // 100
        )

    def _turn_away(self) -> None:
        """To the side to which the wall has turned it, and from then on always to that side."""
        heading_udeg = self._compass.heading_udeg()
        if not self._detour_udeg:
            is_to_port = wrap(heading_udeg - self.heading_udeg, TURN_UDEG) < 0
            self._detour_udeg = -_DETOUR_UDEG if is_to_port else _DETOUR_UDEG
        self.heading_udeg = (heading_udeg + self._detour_udeg) % TURN_UDEG
