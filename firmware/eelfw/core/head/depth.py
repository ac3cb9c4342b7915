"""The depth reading and the depth limit, with dead reckoning while the sensor is frozen.

`step` runs every 10 ms.
"""

from ..can.codes import FAULT_DEPTH_UNKNOWN, FAULT_TOO_DEEP
from ..fixed import ONE, clamp, mul, sin
from ..ports import Sensors
from ..settings import HeadSettings
from .condition import STEP_MS, Condition

_MOST_MM = 1_000_000
_FILTER_STEPS = 32
_TREND_STEPS = 128
_JUMP_MM = 100  # Nothing sinks that far in one step, so it is a new zero or a sensor's return.
_WORSE_MM = 500
# A stopped robot glides on. A steep dive must stop early, or it would end far past the limit.
_GLIDE_MS = 5000
_HARMLESS_GLIDE_MM = 500
# For dead reckoning, all assumed: the speed if none is measured, and the least sinking.
_LIKELY_SPEED_MM_S = 1000
_MOST_SPEED_MM_S = 5000
_SINKING_MM_S = 50


class Depth:
    def __init__(self, sensors: Sensors, settings: HeadSettings, imu_stuck: Condition) -> None:
        self.stuck = Condition(500)  # A live sensor's noise never repeats for that long.
        self.too_deep = Condition(100, FAULT_TOO_DEEP, _WORSE_MM)
        self.unknown = Condition(100, FAULT_DEPTH_UNKNOWN, 2 * _WORSE_MM)
        self._sensors = sensors
        self._settings = settings
        self._imu_stuck = imu_stuck
        self._last_reading_mm = 0
        self._deepest_um = 0  # the reading, or while that is frozen the deepest that it may be
        self._filtered_um = 0
        self._unexplained_um_s = 0  # how much faster it has lately sunk than its swimming explains

    def reading_mm(self) -> int:
        return clamp(self._sensors.depth_mm - self._settings.depth_zero_mm, _MOST_MM)

    def filtered_mm(self) -> int:
        return self._filtered_um // 1000

    def sinking_mm_s(self) -> int:
        return (self._deepest_um - self._filtered_um) // (_FILTER_STEPS * STEP_MS)

    def step(self, is_moving: bool, is_astern: bool) -> None:
        reading_mm = self.reading_mm()
        self.stuck.observe_stuck(reading_mm == self._last_reading_mm)
        diving_mm_s = self._diving_mm_s(is_moving, is_astern)
        if reading_mm == self._last_reading_mm:
            heavy_mm_s = max(self._unexplained_um_s * 5 // 4000, _SINKING_MM_S)
            reckoned_um = self._deepest_um + (diving_mm_s + heavy_mm_s * is_moving) * STEP_MS
            self._deepest_um = max(min(reckoned_um, 1000 * _MOST_MM), min(self._deepest_um, 0))
        else:
            if abs(reading_mm - self._deepest_um // 1000) > _JUMP_MM:
                self._filtered_um = 1000 * reading_mm
            self._deepest_um, self._last_reading_mm = 1000 * reading_mm, reading_mm
            unexplained_um_s = 1000 * (self.sinking_mm_s() - diving_mm_s)
            self._unexplained_um_s += (unexplained_um_s - self._unexplained_um_s) // _TREND_STEPS
        self._filtered_um += (self._deepest_um - self._filtered_um) // _FILTER_STEPS

        self.too_deep.level = self.unknown.level = depth_mm = self._deepest_um // 1000
        glide_mm = self.sinking_mm_s() * _GLIDE_MS // 1000 if is_moving else 0
        is_past = depth_mm + max(glide_mm - _HARMLESS_GLIDE_MM, 0) > self._settings.depth_limit_mm
        is_blind = self.stuck.is_present and not self.too_deep.is_present
        self.too_deep.observe(is_past and not is_blind)
        self.unknown.observe(is_past and is_blind)

    def _diving_mm_s(self, is_moving: bool, is_astern: bool) -> int:
        """The rate of descent from pitch and speed. It errs on the deep side."""
        speed_mm_s = min(abs(self._sensors.speed_mm_s), _MOST_SPEED_MM_S)
        if is_moving and speed_mm_s == 0:
            speed_mm_s = _LIKELY_SPEED_MM_S
        slope = sin(self._sensors.pitch_udeg) * (1 if is_astern else -1)
        if self._imu_stuck.is_present:  # Then the pitch may be frozen too.
            slope = max(slope, ONE // 2)
        sinking_mm_s = mul(speed_mm_s, slope)
        return sinking_mm_s + abs(sinking_mm_s) // 4
