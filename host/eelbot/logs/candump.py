"""Frames as an array, and as the text of `candump -L`."""

import numpy as np
from numpy.typing import NDArray

from .digits import digits, fixed_point, join_columns, side_by_side, to_string

OPERATOR_BUS = 3  # what the operator sent; buses 1 to 3 are can0 to can2 in a log
FRAME_DTYPE = np.dtype(
    [("t_s", "f8"), ("bus", "u1"), ("id", "u4"), ("length", "u1"), ("data", "u1", 8)]
)
Frames = NDArray[np.void]


def to_candump(frames: Frames) -> str:
    time = fixed_point(frames["t_s"], decimals=6)
    channel = digits(frames["bus"] - 1)
    ident = digits(frames["id"], least=3, base=16)
    is_used = np.arange(8) < frames["length"][:, None]
    data = join_columns(digits(frames["data"], least=2, base=16) * is_used)
    return to_string(side_by_side("(", time, ") can", channel, " ", ident, "#", data, "\n"))
