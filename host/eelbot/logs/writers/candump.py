"""Frames as an array, and as the text of `candump -L`."""

import numpy as np

from ..arrays import Frames
from .digits import digits, fixed_point, join_columns, side_by_side, to_string


def to_candump(frames: Frames) -> str:
    time = fixed_point(frames["t_s"], decimals=6)
    channel = digits(frames["bus"] - 1)
    ident = digits(frames["id"], least=3, base=16)
    is_used = np.arange(8) < frames["length"][:, None]
    data = join_columns(digits(frames["data"], least=2, base=16) * is_used)
    return to_string(side_by_side("(", time, ") can", channel, " ", ident, "#", data, "\n"))
