"""Slow the wave while motors are saturated or warm, or the battery sags.

Some shapes saturate the motors at any frequency, so the wave also shrinks as they heat up, or if
an overload of the battery outlasts the cut of their current, which needs bus 2.
`step` runs every 10 ms.
"""

from ..can.frame import in_steps
from ..can.messages import OperatorGait
from ..fixed import ONE_Q20, clamp
from .battery import Battery
from .roster import Roster

_SLOWEST = 36_000  # udeg per ms: 0.1 Hz
_SLOWING = 360  # per step: 0.1 Hz a second
_RECOVERY = 72
_STRAINED_STEPS = 150  # A start or a turn strains the motors for a moment; let it.
_COOL_FIFTEENTHS = 10  # of the heat limit; each one more halves the amplitude
_WHOLE = 2048  # of the amplitude
_SHRINKING = 10  # in each step of an overload, so 2 s leave the least; any other step gives back 1
_LEAST = _WHOLE // 32
_MOST = _WHOLE + 100 * _SHRINKING  # The surplus gives the cut a second to work.


class Governor:
    def __init__(self, roster: Roster, battery: Battery) -> None:
        self.is_slowing = False
        self._roster = roster
        self._battery = battery
        self._is_capped = False
        self._cap = 0  # on the frequency, in udeg per ms
        self._strain = 0  # It rises by 2 in a strained step, and falls by 1 in any other.
        self._halvings = 0  # of the amplitude
        self._allowance = _MOST  # of the amplitude, by the battery

    def reset(self) -> None:
        self.is_slowing = self._is_capped = False
        self._strain = self._halvings = 0
        self._allowance = _MOST

    def step(self, gait: OperatorGait) -> None:
        """Limit the gait's frequency and amplitude."""
        wanted = gait.frequency_udeg_per_ms
        if not self._is_capped:
            self._cap = abs(wanted)
        if self._battery.is_sagging:  # That cannot wait.
            self._strain = max(self._strain, 2 * _STRAINED_STEPS)
        self._adjust(self._battery.is_sagging or self._roster.is_strained())
        self._is_capped = self._cap < abs(wanted)
        self.is_slowing = self._is_capped or self._halvings > 0 or self._allowance < _WHOLE
        gait.frequency_udeg_per_ms = clamp(wanted, self._cap)
        gait.amplitude_udeg >>= self._halvings
        if self._allowance < _WHOLE:
            gait.amplitude_udeg = gait.amplitude_udeg // _WHOLE * self._allowance

    def _adjust(self, is_strained: bool) -> None:
        strain = self._strain + (2 if is_strained else -1)
        self._strain = max(min(strain, 2 * _STRAINED_STEPS + 20), 0)
        if is_strained and self._strain >= 2 * _STRAINED_STEPS:
            self._cap = max(self._cap - _SLOWING, _SLOWEST)
        elif not self._strain:
            self._cap += _RECOVERY
        allowance = self._allowance + (-_SHRINKING if self._battery.is_overloaded else 1)
        if self._battery.flat.is_present:  # It must be able to swim up, or home.
            allowance = _MOST
        self._allowance = max(min(allowance, _MOST), _LEAST)
        fifteenths = in_steps(15 * self._roster.heat_q20(), ONE_Q20)
        self._halvings = max(fifteenths - _COOL_FIFTEENTHS, 0)
