"""Detect a heading or depth hold that fails: its error is large, and is not shrinking."""

from ..fixed import wrap
from .stroke import TURN_MDEG

_WINDOW_STEPS = 600
_WINDOWS = 2  # in a row, since a new target can spoil one


class Progress:
    """For a depth in millimetres, or a heading in millidegrees. Call `step` every 10 ms."""

    def __init__(self, tolerance: int) -> None:
        self._tolerance = tolerance
        self._steps = 0
        self._bad_windows = 0
        self._earlier = 0  # the value as this window began

    def is_failing(self) -> bool:
        return self._bad_windows == _WINDOWS

    def step(self, value: int, wanted: int) -> None:
        error = abs(wrap(value - wanted, TURN_MDEG))
        # Once it has failed it must come well within its tolerance, or the warning would flicker.
        if error <= (self._tolerance // 2 if self.is_failing() else self._tolerance):
            self.reset(value)
            return
        self._steps += 1
        if self._steps == _WINDOW_STEPS:
            is_nearer = abs(wrap(self._earlier - wanted, TURN_MDEG)) - error > self._tolerance // 4
            self._bad_windows = 0 if is_nearer else min(self._bad_windows + 1, _WINDOWS)
            self._steps, self._earlier = 0, value

    def reset(self, value: int) -> None:
        self._steps, self._bad_windows, self._earlier = 0, 0, value
