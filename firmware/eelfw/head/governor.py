"""Slow the wave while motors are saturated or warm, and shrink it as they get hotter.

`step` runs every 10 ms.
"""

from ..fixed import clamp
from ..frames import OPERATOR_GAIT_AMPLITUDE_UDEG, OPERATOR_GAIT_FREQUENCY_UDEG_PER_MS
from ..viper import const, ptr32
from .roster import Roster

_SLOWEST = const(36_000)  # udeg per ms: 0.1 Hz
_SLOWING = const(360)  # per step: 0.1 Hz a second
_RECOVERY = const(72)
_STRAINED_STEPS = const(150)  # A start or a turn strains the motors for a moment; let it.
_COOL_FIFTEENTHS = const(10)  # of the heat limit; each one more halves the amplitude


class Governor:
    def __init__(self, roster: Roster) -> None:
        self.is_slowing = False
        self._roster = roster
        self._is_capped = False
        self._cap = 0
        self._strain = 0
        self._halvings = 0

    def reset(self) -> None:
        self.is_slowing = self._is_capped = False
        self._strain = self._halvings = 0

    def step(self, gait: ptr32) -> None:
        """Limit a gait, by the slots of the operator's frame."""
        wanted = gait[OPERATOR_GAIT_FREQUENCY_UDEG_PER_MS]
        if not self._is_capped:
            self._cap = abs(wanted)
        if not self._roster.is_bus_down:  # Blind, leave the gait as it is.
            self._adjust(self._roster.is_strained)
        self._is_capped = self._cap < abs(wanted)
        self.is_slowing = self._is_capped or self._halvings > 0
        gait[OPERATOR_GAIT_FREQUENCY_UDEG_PER_MS] = clamp(wanted, self._cap)
        gait[OPERATOR_GAIT_AMPLITUDE_UDEG] >>= self._halvings

    def _adjust(self, is_strained: bool) -> None:
        strain = self._strain + (2 if is_strained else -1)
        self._strain = max(min(strain, 2 * _STRAINED_STEPS + 20), 0)
        if is_strained and self._strain >= 2 * _STRAINED_STEPS:
            self._cap = max(self._cap - _SLOWING, _SLOWEST)
        elif not self._strain:
            self._cap += _RECOVERY
        # Some shapes saturate the motors at any frequency.
        fifteenths = (15 * self._roster.heat_q20 + (1 << 19)) >> 20
        self._halvings = max(fifteenths - _COOL_FIFTEENTHS, 0)
