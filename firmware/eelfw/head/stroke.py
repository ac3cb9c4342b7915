"""Average the heading over exactly one stroke, which removes the head's own swing."""

from ..fixed import zeros
from ..viper import const, micropython, ptr32

SAMPLES = const(16)  # in a stroke
_TURN_MDEG = const(360_000)
_SAMPLE_UDEG = const(360_000_000 // SAMPLES)


@micropython.viper
def wrap_mdeg(angle: int) -> int:
    return (angle + _TURN_MDEG // 2) % _TURN_MDEG - _TURN_MDEG // 2


@micropython.viper
def _mean_near(samples: ptr32, near: int) -> int:
    """Of angles from 0 to a turn, which may lie on both sides of north."""
    total = 0
    for i in range(SAMPLES):
        total += (samples[i] - near + _TURN_MDEG // 2) % _TURN_MDEG - _TURN_MDEG // 2
    return near + total // SAMPLES


class StrokeMean:
    def __init__(self) -> None:
        self.heading_mdeg = 0
        self._samples = zeros(SAMPLES)
        self._next = 0
        self._phase_udeg = 0  # since the last sample

    def reset(self, heading_mdeg: int) -> None:
        self.heading_mdeg = heading_mdeg
        for i in range(SAMPLES):
            self._samples[i] = heading_mdeg % _TURN_MDEG

    def step(self, heading_mdeg: int, advance_udeg: int) -> bool:
        """True if the wave has moved on enough for a new sample."""
        self._phase_udeg += advance_udeg
        if self._phase_udeg < _SAMPLE_UDEG:
            return False
        self._phase_udeg -= _SAMPLE_UDEG
        self._samples[self._next] = heading_mdeg % _TURN_MDEG
        self._next = (self._next + 1) % SAMPLES
        self.heading_mdeg = _mean_near(self._samples, heading_mdeg)
        return True
