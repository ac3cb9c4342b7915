"""A seeded random number generator that compiled code can use."""

import numpy as np

_THIRD_BITS = 21
_THIRD = (1 << _THIRD_BITS) - 1


class Noise:
    """SplitMix64. numba's own generator is global, so two simulations would disturb each other."""

    def __init__(self, seeds: np.random.Generator) -> None:
        self._state = seeds.integers(0, 2**64, 1, np.uint64)

    def uniform(self) -> float:
        """From 0 up to 1."""
        return (self._bits() >> 10) / 2.0**53

    def bell(self, deviation: float) -> float:
        """A sum of three uniform numbers: near enough to normal for a sensor, and much cheaper."""
        bits = self._bits()
        total = (bits & _THIRD) + (bits >> _THIRD_BITS & _THIRD) + (bits >> 2 * _THIRD_BITS)
        return 2.0 * deviation * (total / 2.0**_THIRD_BITS - 1.5)

    def _bits(self) -> int:
        """63 of them."""
        self._state[0] += np.uint64(0x9E3779B97F4A7C15)
        bits = self._state[0]
        bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        return np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(1))  # type: ignore[return-value]
