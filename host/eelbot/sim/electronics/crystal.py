"""A board's crystal oscillator, whose error makes its clock drift from true time."""

import numpy as np

TICK_NS = 1_000_000
_TICKS_WRAP_US = 1 << 30


class Crystal:
    """Drives the tick timer and `ticks_us`. It runs `ppm` fast."""

    def __init__(self, seeds: np.random.Generator, most_ppm: float, boot_ns: int) -> None:
        self.natural_ppm = self.ppm = float(seeds.uniform(-most_ppm, most_ppm))
        self.next_tick_ns = boot_ns + float(seeds.uniform(0, TICK_NS))
        self._tick_ns = self.next_tick_ns - TICK_NS
        # A real counter wraps after 18 minutes. Start near the end, so that every run crosses it.
        self._tick_us = _TICKS_WRAP_US - int(seeds.integers(1_000_000, 4_000_000))

    def tick(self) -> None:
        self._tick_ns = self.next_tick_ns
        self._tick_us += TICK_NS // 1000
        self.next_tick_ns += TICK_NS / (1 + 1e-6 * self.ppm)

    def _since_tick_us(self, now_ns: float) -> float:
        return (now_ns - self._tick_ns) * (1 + 1e-6 * self.ppm) / 1000

    def ticks_us(self, now_ns: float) -> int:
        return (self._tick_us + int(self._since_tick_us(now_ns))) % _TICKS_WRAP_US
