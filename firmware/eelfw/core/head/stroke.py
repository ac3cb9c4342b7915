"""Average the heading over exactly one stroke, which removes the head's own swing."""

from ..fixed import TURN_UDEG, wrap

SAMPLES = 16  # in a stroke
TURN_MDEG = TURN_UDEG // 1000
_SAMPLE_UDEG = TURN_UDEG // SAMPLES


class StrokeMean:
    def __init__(self) -> None:
        self.heading_mdeg = 0
        self._samples_mdeg = [0] * SAMPLES
        self._next = 0
        self._phase_udeg = 0  # since the last sample

    def reset(self, heading_mdeg: int) -> None:
        self.heading_mdeg = heading_mdeg
        for place in range(SAMPLES):
            self._samples_mdeg[place] = heading_mdeg

    def step(self, heading_mdeg: int, advance_udeg: int) -> bool:
        """True if the wave has moved on enough for a new sample."""
        self._phase_udeg += advance_udeg
        if self._phase_udeg < _SAMPLE_UDEG:
            return False
        self._phase_udeg -= _SAMPLE_UDEG
        self._samples_mdeg[self._next] = heading_mdeg
        self._next = (self._next + 1) % SAMPLES
        # The samples may lie on both sides of north, so average how far each is from this one.
        total_mdeg = 0
        for sample_mdeg in self._samples_mdeg:
            total_mdeg += wrap(sample_mdeg - heading_mdeg, TURN_MDEG)
        self.heading_mdeg = heading_mdeg + total_mdeg // SAMPLES
        return True
