"""The snake's gait: a sine wave on each driven joint, checked against the singular shapes."""

import cmath
import math
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from eelbot.common.errors import InputError

from .connection import body_twist

_ROUNDING = 1e-12
_FASTEST = 1000  # link lengths per radian of t


@dataclass(frozen=True)
class Wave:
    """offset + |phasor| sin(t + the phasor's angle), in radians."""

    offset: float
    phasor: complex

    def at(self, t: float) -> float:
        return self.offset + (self.phasor * cmath.rect(1, t)).imag

    def rate(self, t: float) -> float:
        return (self.phasor * cmath.rect(1, t)).real

    @property
    def peak_t(self) -> float:
        """When it is highest."""
        return math.pi / 2 - cmath.phase(self.phasor)

    def first_t(self, level: float) -> float | None:
        """When it first reaches `level`, if it ever does."""
        rise, size = level - self.offset, abs(self.phasor)
        if abs(rise) > size + _ROUNDING:
            return None
        if size < _ROUNDING:
            return 0.0
        from_peak = math.acos(max(-1, min(1, rise / size)))
        return min((self.peak_t + side * from_peak + _ROUNDING) % math.tau for side in (-1, 1))


class SnakeGait:
    """Raises `InputError` unless the snake can follow it at a finite speed."""

    def __init__(self, amplitude_deg: ArrayLike, offset_deg: ArrayLike, phase_deg: ArrayLike):
        amplitudes = _checked_pair_rad("amplitudes", amplitude_deg)
        phasors = map(cmath.rect, amplitudes, _checked_pair_rad("phases", phase_deg))
        first, second = map(Wave, _checked_pair_rad("offsets", offset_deg), phasors)
        self.joints = (first, second)
        self._mean = Wave((first.offset + second.offset) / 2, (first.phasor + second.phasor) / 2)
        self._gap = Wave((first.offset - second.offset) / 2, (first.phasor - second.phasor) / 2)
        self._refuse_folding()
        crossing_t = self._gap.first_t(0)
        self.crosses = crossing_t is not None
        self._slope = None if crossing_t is None else self._removing_slope(crossing_t)
        self._refuse_near_singularity()

    def twist(self, t: float) -> complex:
        """The twist of link 2, as connection.py defines it."""
        gap = self._gap.at(t)
        if self._slope is None:
            drive = self._mean.rate(t) / math.sin(gap)
        else:
            drive = self._slope * (gap / math.sin(gap) if gap else 1)
        return body_twist(self._mean.at(t), gap, drive, self._gap.rate(t))

    def _removing_slope(self, crossing_t: float) -> float:
        """The mean's rate over the gap. Only if that is constant does the gap's zero cancel."""
        if abs(self._gap.phasor) < _ROUNDING:
            raise InputError(
                "the gait is singular from t = 0: joints 1 and 2 are always equal, so the wheels "
                "do not fix the snake's speed; give them different phases or offsets"
            )
        slope = (1j * self._mean.phasor / self._gap.phasor).real
        miss = abs(1j * self._mean.phasor - slope * self._gap.phasor)
        if miss + abs(slope * self._gap.offset) > _ROUNDING * (1 + abs(slope)):
            apart_deg = math.degrees(2 * abs(self._gap.phasor))
            # One of the two crossings may be harmless by itself.
            other_t = (2 * self._gap.peak_t - crossing_t) % math.tau
            t = crossing_t if abs(self._mean.rate(crossing_t)) > 1e-9 else other_t
            raise InputError(
                f"the gait is singular at {self._moment(t)}: the joints are equal while their sum "
                "changes, so the speed would be infinite; give them equal offsets and amplitudes "
                f"of equal size, or offsets more than {apart_deg:.4g} degrees apart"
            )
        return slope

    def _refuse_folding(self) -> None:
        for number, joint in enumerate(self.joints, 1):
            t = joint.first_t(math.copysign(math.pi, joint.offset))
            if abs(joint.at(0)) >= math.pi:
                t = 0.0
            if t is not None:
                raise InputError(
                    f"the gait is singular at {self._moment(t)}: joint {number} folds back on its "
                    "neighbour; keep its offset and amplitude together under 180 degrees"
                )

    def _refuse_near_singularity(self) -> None:
        # A near miss is sharpest around a wave's crest or trough, between any even samples.
        near = np.geomspace(1e-7, math.pi / 2, 60)
        crests = [wave.peak_t + half for wave in (self._gap, *self.joints) for half in (0, math.pi)]
        times = np.add.outer(crests, np.concatenate([near, -near])).ravel().tolist()
        t = max(times, key=lambda t: abs(self.twist(t)))
        if (speed := abs(self.twist(t))) > _FASTEST:
            raise InputError(
                f"the gait is nearly singular at {self._moment(t % math.tau)}: the snake would "
                f"move {speed:.3g} link lengths per radian, and the limit is {_FASTEST}; keep the "
                "joints further from each other and from 180 degrees"
            )

    def _moment(self, t: float) -> str:
        first, second = (math.degrees(joint.at(t)) for joint in self.joints)
        return f"t = {math.degrees(t):.1f} degrees (joints at {first:z.1f} and {second:z.1f})"


def _checked_pair_rad(name: str, pair_deg: ArrayLike) -> list[float]:
    with suppress(TypeError, ValueError):
        pair = np.asarray(pair_deg, dtype=np.float64)
        if pair.shape == (2,) and (np.abs(pair) <= 360).all():
            return [float(angle) for angle in np.radians(pair)]
    raise InputError(f"the {name} must be two angles from -360 to 360 degrees, one per joint")
