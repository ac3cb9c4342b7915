"""Compare each frame with the one before it, although frames come in batches."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def earlier(keys: NDArray[Any], values: NDArray[Any], latest: NDArray[Any]) -> NDArray[Any]:
    """For rows in order of key, the value before each. `latest` carries that between batches."""
    edges = np.diff(keys.astype(int), prepend=-1, append=-1) != 0
    before = np.where(edges[:-1], latest[keys], np.roll(values, 1))
    latest[keys[edges[1:]]] = values[edges[1:]]
    return before
