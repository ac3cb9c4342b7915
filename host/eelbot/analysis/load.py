"""How long frames held the wire.

The simulator's `frame_bits` counts the same, a frame at a time and compiled. This counts a whole
log with numpy, so that a report or a status never waits for numba. A test holds the two equal.
"""

import numpy as np
from numpy.typing import NDArray

from eelbot.logs import Frames

BIT_S = 1e-6
_HEADER_BITS = 19  # start, identifier, three zeros, length
_CRC_BITS = 15
_CRC_POLYNOMIAL = 0x4599
_UNSTUFFED_BITS = 13  # delimiters, acknowledgement, end of frame and the gap before the next


def wire_bits(frames: Frames) -> NDArray[np.uint8]:
    """Of each standard data frame, with the stuff bits that its content needs."""
    bits = np.zeros(len(frames), np.uint8)
    for length in np.unique(frames["length"]).tolist():
        rows = frames["length"] == length
        header = frames["id"][rows] << 7 | length
        stream = [(header >> shift & 1).astype(np.uint8) for shift in range(_HEADER_BITS)][::-1]
        stream += list(np.unpackbits(frames["data"][rows, :length], axis=1).T.copy())
        stream += _crc(stream)
        bits[rows] = len(stream) + _stuffed(stream) + _UNSTUFFED_BITS
    return bits


def _crc(stream: list[NDArray[np.uint8]]) -> list[NDArray[np.uint8]]:
    crc = np.zeros(len(stream[0]), np.uint16)
    for bit in stream:
        crc = (crc << 1 ^ (bit ^ crc >> _CRC_BITS - 1) * _CRC_POLYNOMIAL) & 0x7FFF
    return [(crc >> shift & 1).astype(np.uint8) for shift in range(_CRC_BITS)][::-1]


def _stuffed(stream: list[NDArray[np.uint8]]) -> NDArray[np.uint8]:
    """After five like bits comes an unlike one, which starts the next run."""
    last, run, count = np.ones_like(stream[0]), np.zeros_like(stream[0]), np.zeros_like(stream[0])
    for bit in stream:
        run = run * (bit == last) + 1
        is_due = (run == 5).view(np.uint8)
        count += is_due
        run -= 4 * is_due
        last = bit ^ is_due
    return count
