"""Find the middle of one axis: press on each of its stops in turn, then go halfway."""

from ..fixed import clamp

_FIRST_STOP = 0
_SECOND_STOP = 1
_MOVING = 2

_LEAD_UDEG = 1_000_000  # The goal stays this close to the axis, which is enough for full current.
# Water and the neighbours stall an axis too, but seldom for this long; the span tells if they did.
_DWELL_MS = 600
_CREEP_UDEG = 150_000
_ARRIVED_UDEG = 300_000
# Stops give a little, and gears have play, so a true span is never short. A short one would put
# the zero off by half of what is missing.
_SHORT_UDEG = 200_000
_LONG_UDEG = 1_500_000


class StopSearch:
    """Call `step` every tick, and send the axis to `goal_udeg`, until it returns True."""

    def __init__(self, udeg_per_ms: int, extra_dwell_ms: int = 0) -> None:
        self.goal_udeg = 0
        self.middle_udeg = 0
        self.matches = False  # The span between the stops was the geometry's.
        self._udeg_per_ms = udeg_per_ms
        self._dwell_ms = _DWELL_MS + extra_dwell_ms
        self._phase = _MOVING
        self._direction = 1
        self._span_udeg = 0
        self._from_udeg = 0  # where this leg began
        self._mark_udeg = 0  # the furthest that it has come
        self._still_ms = 0

    def start(self, at_udeg: int, direction: int, span_udeg: int) -> None:
        self._span_udeg = span_udeg
        self.goal_udeg = at_udeg
        self._begin(_FIRST_STOP, at_udeg, direction)

    def move(self, at_udeg: int, to_udeg: int) -> None:
        """Only go there, or as far as the axis can."""
        self.goal_udeg = at_udeg
        self._head_for(at_udeg, to_udeg)

    def step(self, at_udeg: int) -> bool:
        direction = self._direction
        if direction * (at_udeg - self._mark_udeg) > _CREEP_UDEG:
            self._mark_udeg = at_udeg
            self._still_ms = 0
        else:
            self._still_ms += 1
        is_stopped = self._still_ms >= self._dwell_ms

        if self._phase == _MOVING:
            self._advance(at_udeg, self.middle_udeg - self.goal_udeg)
            is_near = abs(at_udeg - self.middle_udeg) <= _ARRIVED_UDEG
            return is_stopped or (is_near and self.goal_udeg == self.middle_udeg)
        self._advance(at_udeg, direction * self._udeg_per_ms)
        travel_udeg = direction * (at_udeg - self._from_udeg)
        # An axis that has no stop, as with a stripped gear, must not turn for ever.
        if is_stopped or travel_udeg > self._span_udeg * 3 // 2:
            self._turn_round(at_udeg, travel_udeg)
        return False

    def _turn_round(self, at_udeg: int, travel_udeg: int) -> None:
        if self._phase == _FIRST_STOP:
            self._begin(_SECOND_STOP, at_udeg, -self._direction)
        else:
            self.matches = -_SHORT_UDEG <= travel_udeg - self._span_udeg <= _LONG_UDEG
            self._head_for(at_udeg, (self._from_udeg + at_udeg) // 2)

    def _head_for(self, at_udeg: int, to_udeg: int) -> None:
        self.middle_udeg = to_udeg
        self._begin(_MOVING, at_udeg, 1 if to_udeg > at_udeg else -1)

    def _begin(self, phase: int, at_udeg: int, direction: int) -> None:
        self._phase = phase
        self._direction = direction
        self._from_udeg = self._mark_udeg = at_udeg
        self._still_ms = 0

    def _advance(self, at_udeg: int, by_udeg: int) -> None:
        wanted_udeg = self.goal_udeg + clamp(by_udeg, self._udeg_per_ms)
        self.goal_udeg = at_udeg + clamp(wanted_udeg - at_udeg, _LEAD_UDEG)
