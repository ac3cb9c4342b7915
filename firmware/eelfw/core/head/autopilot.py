"""From the operator's sticks and the holds to the gait and the fins. `step` runs every 10 ms."""

from ..can.messages import OperatorGait
from ..fixed import Ramp, clamp
from ..ports import Sensors
from ..settings import HeadSettings
from .conditions import Condition, Conditions
from .governor import Governor
from .holds import DepthHold, HeadingHold
from .operator import Operator
from .roster import Roster
from .stroke import SAMPLES, StrokeMean

_STEP_MS = 10
_FILTER_STEPS = 16
_MOST_DEPTH_MM = 1_000_000
_MOST_ROLL_MDEG = 45_000
_MOST_FIN_MDEG = 20_000  # each of pitch and roll, so that neither starves the other


class HoldSwitch:
    """A hold that loses its sensor stays off until the operator has let go of it."""

    def __init__(self, sensor_stuck: Condition) -> None:
        self.is_on = False
        self._sensor_stuck = sensor_stuck
        self._has_dropped = False

    def ask(self, is_wanted: bool) -> None:
        self._has_dropped = is_wanted and (self._has_dropped or self._sensor_stuck.is_present)
        self.is_on = is_wanted and not self._has_dropped


class Autopilot:
    def __init__(
        self,
        operator: Operator,
        sensors: Sensors,
        conditions: Conditions,
        roster: Roster,
        settings: HeadSettings,
    ) -> None:
        self.gait = OperatorGait()  # the operator's, as the holds and the governor change it
        self.fin_pitch_udeg = Ramp(400_000)
        self.fin_roll_udeg = Ramp(400_000)
        self.holds_heading = HoldSwitch(conditions.heading_stuck)
        self.holds_depth = HoldSwitch(conditions.depth_stuck)
        self.governor = Governor(roster)
        self._yaw_bend_udeg = Ramp(40_000)
        self._pitch_bend_udeg = Ramp(30_000)
        self._controls = (
            self._yaw_bend_udeg,
            self._pitch_bend_udeg,
            self.fin_pitch_udeg,
            self.fin_roll_udeg,
        )
        self._is_gliding = False
        self._operator = operator
        self._sensors = sensors
        self._conditions = conditions
        self._settings = settings
        self._heading = HeadingHold(settings)
        self._depth = DepthHold(settings)
        self._mean = StrokeMean()
        self._samples = 0  # of the mean, within this stroke
        self._pitch_mdeg = 0  # filtered
        self._depth_sum_mm = 0  # `_FILTER_STEPS` times the filtered depth
        self._levelling_udeg = 0

    def step(self, is_armed: bool) -> None:
        steering = self._operator.steering
        self._take_sticks()
        self._filter_sensors()
        self.holds_heading.ask(is_armed and steering.holds_heading == 1)
        self.holds_depth.ask(is_armed and steering.holds_depth == 1)
        if is_armed:
            self.governor.step(self.gait)
            self._hold()
        else:
            self._reset()
        self._move_controls()

    def _take_sticks(self) -> None:
        gait, sticks, steering = self.gait, self._operator.gait, self._operator.steering
        gait.frequency_udeg_per_ms = sticks.frequency_udeg_per_ms
        gait.amplitude_udeg = sticks.amplitude_udeg
        gait.taper_q20 = sticks.taper_q20
        gait.lag_udeg = sticks.lag_udeg
        gait.twist_udeg = sticks.twist_udeg
        self._yaw_bend_udeg.wanted = sticks.yaw_bend_udeg
        self._pitch_bend_udeg.wanted = sticks.pitch_bend_udeg
        self.fin_pitch_udeg.wanted = steering.fin_pitch_udeg
        self.fin_roll_udeg.wanted = steering.fin_roll_udeg

    def _filter_sensors(self) -> None:
        """Passed on raw, their noise would shake the fins until the motors overheat."""
        self._pitch_mdeg += (self._sensors.pitch_udeg // 1000 - self._pitch_mdeg) // _FILTER_STEPS
        depth_mm = clamp(self._conditions.depth_mm(), _MOST_DEPTH_MM)
        self._depth_sum_mm += depth_mm - self._depth_sum_mm // _FILTER_STEPS

    def _reset(self) -> None:
        self.governor.reset()
        self._mean.reset(self._sensors.heading_udeg // 1000)
        self._heading.trim_mdeg = self._depth.trim_mdeg = self._levelling_udeg = 0
        self._is_gliding = False

    def _hold(self) -> None:
        frequency = self.gait.frequency_udeg_per_ms
        ahead = -1 if frequency < 0 else 1
        is_new_sample = self._mean.step(self._body_heading_mdeg(), abs(frequency) * _STEP_MS)
        self._samples = (self._samples + is_new_sample) % SAMPLES
        self._hold_heading(ahead, is_new_sample)
        self._hold_depth(ahead, is_new_sample and self._samples == 0)
        self._level_roll(ahead)

    def _body_heading_mdeg(self) -> int:
        """A bend turns the head against the body by half the sum of the joints."""
        steer_mdeg = self._yaw_bend_udeg.value // 1000 - self._heading.trim_mdeg
        return self._sensors.heading_udeg // 1000 - steer_mdeg * (self._settings.vertebrae + 1) // 2

    def _hold_heading(self, ahead: int, is_new_sample: bool) -> None:
        if not self.holds_heading.is_on:
            self._heading.trim_mdeg = 0
            return
        wanted_mdeg = self._operator.steering.heading_udeg // 1000
        self._heading.step(wanted_mdeg, self._mean.heading_mdeg, ahead, is_new_sample)
        self._yaw_bend_udeg.wanted = 1000 * self._heading.bend_mdeg

    def _hold_depth(self, ahead: int, is_new_stroke: bool) -> None:
        if not self.holds_depth.is_on:
            self._depth.trim_mdeg = 0
            return
        too_deep_mm = self._depth_sum_mm // _FILTER_STEPS - self._operator.steering.depth_mm
        self._depth.step(too_deep_mm, self._pitch_mdeg, ahead, is_new_stroke)
        self._pitch_bend_udeg.wanted = 1000 * self._depth.bend_mdeg
        self.fin_pitch_udeg.wanted = 1000 * clamp(self._depth.fins_mdeg, _MOST_FIN_MDEG)

    def _level_roll(self, ahead: int) -> None:
        """It is integral only: the keel rights the robot fast, and a lagging push would rock it."""
        if not self._is_holding():
            self._levelling_udeg = self.fin_roll_udeg.value
            return
        roll_mdeg = clamp(self._sensors.roll_udeg // 1000, _MOST_ROLL_MDEG)
        growth_udeg = -ahead * roll_mdeg * self._settings.roll_to_fins_milli // (1000 // _STEP_MS)
        self._levelling_udeg = clamp(self._levelling_udeg + growth_udeg, 1000 * _MOST_FIN_MDEG)
        self.fin_roll_udeg.wanted = self._levelling_udeg

    def _move_controls(self) -> None:
        """Under a hold, and on the way back from one, the controls glide. Sticks act at once."""
        for control in self._controls:
            if self._is_holding() or self._is_gliding:
                control.step()
            else:
                control.finish()
        is_under_way = any(one.value != one.wanted for one in self._controls)
        self._is_gliding = self._is_holding() or is_under_way
        self.gait.yaw_bend_udeg = self._yaw_bend_udeg.value
        self.gait.pitch_bend_udeg = self._pitch_bend_udeg.value

    def _is_holding(self) -> bool:
        return self.holds_heading.is_on or self.holds_depth.is_on
