"""Frames as an array, and as the text of `candump -L`."""

import numpy as np
from numpy.typing import NDArray

OPERATOR_BUS = 3  # what the operator sent; buses 1 to 3 are can0 to can2 in a log
FRAME_DTYPE = np.dtype(
    [("t_s", "f8"), ("bus", "u1"), ("id", "u4"), ("length", "u1"), ("data", "u1", 8)]
)
Frames = NDArray[np.void]


def to_candump(frames: Frames) -> str:
    digits = frames["data"].tobytes().hex().upper()
    columns = (frames[name].tolist() for name in ("t_s", "bus", "id", "length"))
    return "".join(
        f"({t_s:.6f}) can{bus - 1} {ident:03X}#{digits[16 * row : 16 * row + 2 * length]}\n"
        for row, (t_s, bus, ident, length) in enumerate(zip(*columns, strict=True))
    )
