"""What the robot is asked to do: by the operator's sticks and holds, the route, or a failsafe."""

from ..can import codes
from ..can.messages import HeadHolds, OperatorGait
from ..fixed import ONE_Q20, TURN_UDEG
from ..settings import HeadSettings
from .conditions import Conditions
from .guidance import Guidance
from .operator import Operator
from .way_up import WayUp

_DEPTH_MARGIN_MM = 300  # between a hold and the limit
_LEAST_AMPLITUDE_UDEG = 250_000  # The broadcast rounds any less to 0.
# The wave on the way up has the shape that the sticks start with.
_SURFACING_TAPER_Q20 = 2 * ONE_Q20 // 7
_SURFACING_LAG_UDEG = TURN_UDEG // 12
# With joint commands, the governor and the depth hold work on this wave, which is never swum.
_NOMINAL_UDEG_PER_MS = 180_000
_NOMINAL_AMPLITUDE_UDEG = 1 << 24


class Demand:
    """Call `step` every 10 ms. The autopilot then changes `gait` into what is to be broadcast."""

    def __init__(
        self,
        operator: Operator,
        guidance: Guidance,
        way_up: WayUp,
        conditions: Conditions,
        settings: HeadSettings,
    ) -> None:
        self.gait = OperatorGait()
        self.fin_pitch_udeg = 0
        self.fin_roll_udeg = 0
        self.holds = HeadHolds()
        self.is_depth_limited = False
        self.is_on_route = False
        self.is_surfacing = False
        self._operator = operator
        self._guidance = guidance
        self._conditions = conditions
        self._settings = settings
        self._way_up = way_up
        self._was_route_asked = False

    def step(self, state: int, has_joints: bool) -> None:
        operator, holds, conditions = self._operator, self.holds, self._conditions
        is_armed, has_heading = state == codes.STATE_ARMED, not conditions.compass.stuck.is_present
        if operator.guidance.route and not self._was_route_asked:
            self._guidance.restart()
        self._was_route_asked = operator.guidance.route == 1
        self.is_on_route = is_armed and self._was_route_asked and operator.is_guiding()
        self.is_on_route &= not has_joints
        self._guidance.step(self.is_on_route, has_heading)
        if state == codes.STATE_SURFACING:
            self._take_failsafe()
        else:
            self._take_sticks(is_armed)
            if self.is_on_route:
                self._take_route()
            elif has_joints:
                self._take_joints()
            holds.holds_depth &= not conditions.depth.stuck.is_present
        self.is_surfacing = state == codes.STATE_SURFACING
        holds.holds_heading &= has_heading
        deepest_mm = self._settings.depth_limit_mm - _DEPTH_MARGIN_MM
        self.is_depth_limited = holds.holds_depth == 1 and holds.depth_mm > deepest_mm
        holds.depth_mm = min(holds.depth_mm, deepest_mm)

    def finish(self, has_joints: bool) -> int:
        """Call after the autopilot's step. Return the share of their limits that joints may use."""
        gait = self.gait
        share_q20 = gait.frequency_udeg_per_ms * (gait.amplitude_udeg >> 4) // _NOMINAL_UDEG_PER_MS
        if has_joints:
            gait.frequency_udeg_per_ms = gait.amplitude_udeg = gait.lag_udeg = gait.twist_udeg = 0
            gait.yaw_bend_udeg = gait.pitch_bend_udeg = 0
        if (
            gait.amplitude_udeg < _LEAST_AMPLITUDE_UDEG and not gait.lag_udeg
        ):  # See `asks_for_joints`.
            gait.taper_q20 = ONE_Q20 * has_joints
        return max(share_q20, ONE_Q20 // 128)

    def _take_sticks(self, is_armed: bool) -> None:
        gait, holds, operator = self.gait, self.holds, self._operator
        sticks, steering = operator.gait, operator.steering
        gait.frequency_udeg_per_ms = sticks.frequency_udeg_per_ms
        gait.amplitude_udeg = sticks.amplitude_udeg
        gait.taper_q20 = sticks.taper_q20
        gait.lag_udeg = sticks.lag_udeg
        gait.yaw_bend_udeg = sticks.yaw_bend_udeg
        gait.pitch_bend_udeg = sticks.pitch_bend_udeg
        gait.twist_udeg = sticks.twist_udeg
        self.fin_pitch_udeg, self.fin_roll_udeg = steering.fin_pitch_udeg, steering.fin_roll_udeg
        holds.holds_heading = steering.holds_heading & is_armed
        holds.heading_udeg = steering.heading_udeg
        holds.holds_depth = steering.holds_depth & is_armed
        holds.depth_mm = steering.depth_mm
        holds.holds_speed = operator.guidance.holds_speed & (is_armed and operator.is_guiding())
        holds.speed_mm_s = operator.guidance.speed_mm_s

    def _take_route(self) -> None:
        """With nothing to follow, the wave is off."""
        gait, holds, guidance = self.gait, self.holds, self._guidance
        is_following = int(guidance.state == codes.ROUTE_FOLLOWING)
        self._centre()
        gait.frequency_udeg_per_ms = max(gait.frequency_udeg_per_ms, 0)
        gait.amplitude_udeg *= is_following
        gait.yaw_bend_udeg = guidance.curl_udeg()
        if guidance.state == codes.ROUTE_ARRIVED:  # The nodes then straighten slowly.
            gait.frequency_udeg_per_ms = gait.lag_udeg = 0
        holds.holds_heading = holds.holds_depth = is_following
        holds.holds_speed &= is_following
        holds.heading_udeg, holds.depth_mm = guidance.heading_udeg, guidance.depth_mm

    def _take_joints(self) -> None:
        """Of the holds, only that of depth goes on, by the fins alone."""
        self.gait.frequency_udeg_per_ms = _NOMINAL_UDEG_PER_MS
        self.gait.amplitude_udeg = _NOMINAL_AMPLITUDE_UDEG
        self.holds.holds_heading = self.holds.holds_speed = 0

    def _take_failsafe(self) -> None:
        """Swim up. No stick counts."""
        gait, holds = self.gait, self.holds
        self._centre()
        gait.frequency_udeg_per_ms = self._settings.surfacing_udeg_per_ms
        gait.amplitude_udeg = 1000 * self._settings.surfacing_amplitude_mdeg
        gait.taper_q20, gait.lag_udeg = _SURFACING_TAPER_Q20, _SURFACING_LAG_UDEG
        gait.twist_udeg = holds.holds_speed = holds.depth_mm = 0
        holds.holds_heading = holds.holds_depth = 1
        if not self.is_surfacing:
            self._way_up.begin()
        self._way_up.step()
        holds.heading_udeg = self._way_up.heading_udeg

    def _centre(self) -> None:
        self.gait.yaw_bend_udeg = self.gait.pitch_bend_udeg = 0
        self.fin_pitch_udeg = self.fin_roll_udeg = 0
