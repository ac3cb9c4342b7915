"""Count the bits that logged frames took on the wire, for a bus's load."""

import numpy as np
from numpy.typing import NDArray

from eelbot.logs import Frames
from eelbot.protocol.frame_bits import BIT_NS, GAP_BITS, frame_bits

BIT_S = BIT_NS / 1e9


def wire_bits(frames: Frames) -> NDArray[np.uint8]:
    """Of each standard data frame, with its stuff bits and the gap after it."""
    bits = np.zeros(len(frames), np.uint8)
    for length in np.unique(frames["length"]).tolist():
        rows = frames["length"] == length
        idents = frames["id"][rows].astype(np.int64)
        bits[rows] = frame_bits(idents, length, frames["data"][rows].T) + GAP_BITS
    return bits
