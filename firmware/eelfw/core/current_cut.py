"""How far the wrists' current limit is lowered, so that the battery keeps its voltage.

The head deepens the cut while the battery is overloaded. A node lets it fade as the head does, so
that none is left weak by a frame that it missed.
"""

STEPS = 32  # in the whole limit
_MOST_STEPS = 28
_FADING_MS = 160  # of each step


class CurrentCut:
    def __init__(self) -> None:
        self._left_ms = 0

    def steps(self) -> int:
        return (self._left_ms + _FADING_MS - 1) // _FADING_MS

    def set(self, steps: int) -> None:
        self._left_ms = min(steps, _MOST_STEPS) * _FADING_MS

    def fade(self, elapsed_ms: int) -> None:
        self._left_ms = max(self._left_ms - elapsed_ms, 0)
