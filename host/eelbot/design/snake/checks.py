"""The limits of the snake's inputs."""

from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from eelbot.common.errors import InputError

FEWEST_LINKS, MOST_LINKS = 3, 100
MOST_PERIODS = 100
_SHORTEST_MM, _LONGEST_MM = 0.001, 100_000


def checked_length_mm(length_mm: object) -> float:
    if not (isinstance(length_mm, Real) and _SHORTEST_MM <= float(length_mm) <= _LONGEST_MM):
        span = f"from {_SHORTEST_MM} to {_LONGEST_MM:,} mm"
        raise InputError(f"a link's length must be {span}, not {length_mm!r}")
    return float(length_mm)


def checked_pair_rad(name: str, pair_deg: ArrayLike) -> list[float]:
    refusal = InputError(f"the {name} must be two angles from -360 to 360 degrees, one per joint")
    try:
        pair = np.asarray(pair_deg, dtype=np.float64)
    except (TypeError, ValueError):
        raise refusal from None
    if pair.shape != (2,) or not (np.abs(pair) <= 360).all():
        raise refusal
    return [float(angle) for angle in np.radians(pair)]
