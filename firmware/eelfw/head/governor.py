"""Slow the wave while motors are saturated or hot. `limit` runs every 10 ms."""

from ..fixed import clamp
from ..viper import const

_SLOWEST = const(36_000)  # udeg per ms: 0.1 Hz
_SLOWING = const(360)  # per step: 0.1 Hz a second
_RECOVERY = const(72)
_STRAINED_STEPS = const(150)  # A start or a turn strains the motors for a moment; let it.


class Governor:
    def __init__(self) -> None:
        self.is_slowing = False
        self._cap = 0
        self._strain = 0

    def reset(self) -> None:
        self.is_slowing = False
        self._strain = 0

    def limit(self, wanted: int, is_strained: bool, is_blind: bool) -> int:
        if not self.is_slowing:
            self._cap = abs(wanted)
        if not is_blind:  # With bus 2 down, leave the gait as it is.
            self._strain = max(
                min(self._strain + (2 if is_strained else -1), 2 * _STRAINED_STEPS + 20), 0
            )
            if is_strained and self._strain >= 2 * _STRAINED_STEPS:
                self._cap = max(self._cap - _SLOWING, _SLOWEST)
            elif not self._strain:
                self._cap += _RECOVERY
        self.is_slowing = self._cap < abs(wanted)
        return clamp(wanted, self._cap)
