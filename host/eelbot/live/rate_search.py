"""Find the rate at which the head speaks."""

import itertools
from collections.abc import Callable, Iterator

_USUAL_BAUDS = (
    921_600,
    115_200,
    460_800,
    230_400,
    57_600,
    1_000_000,
    2_000_000,
    1_500_000,
    3_000_000,
    500_000,
    250_000,
)
_NOISE_S, _NOISE_BYTES = 0.1, 100  # A head sends a frame every few milliseconds.


class RateSearch:
    """Only noise comes from a head at another rate: one whose file was not given, or is new."""

    def __init__(self, baud: int, set_baud: Callable[[int], None], *likely: int) -> None:
        self._baud = baud
        self._bauds = dict.fromkeys((baud, *likely, *_USUAL_BAUDS))
        self._set_baud = set_baud
        self._next_bauds: Iterator[int] | None = None
        self._noise_bytes, self._noise_began_s = 0, 0.0

    def hear(self, size: int, has_frame: bool, now_s: float) -> None:
        if has_frame:
            self._noise_bytes, self._next_bauds = 0, None
        elif size:
            self._noise_began_s = self._noise_began_s if self._noise_bytes else now_s
            self._noise_bytes += size
        if self._noise_bytes >= _NOISE_BYTES and now_s - self._noise_began_s >= _NOISE_S:
            self._next_bauds = self._next_bauds or self._candidates(self._baud)
            self._baud, self._noise_bytes = next(self._next_bauds), 0
            self._set_baud(self._baud)

    def _candidates(self, last: int) -> Iterator[int]:
        """Every other one is the last, so that a spell of real noise costs a swim little."""
        others = [baud for baud in self._bauds if baud != last]
        return itertools.cycle([one for baud in others for one in (baud, last)])
