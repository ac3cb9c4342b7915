"""Random numbers for compiled code."""

import numpy as np


class Noise:
    """SplitMix64. numba's own generator is global, so two simulations would disturb each other."""

    def __init__(self, seeds: np.random.Generator) -> None:
        self._state = seeds.integers(0, 2**64, 1, np.uint64)

    def uniform(self) -> float:
        """From 0 up to 1."""
        self._state[0] += np.uint64(0x9E3779B97F4A7C15)
        bits = self._state[0]
        bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        return float((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)) / 2.0**53

    def bell(self, deviation: float) -> float:
        """Near enough to normal for a sensor, at a fraction of the cost."""
        return 2.0 * deviation * (self.uniform() + self.uniform() + self.uniform() - 1.5)
