"""How long a classic CAN data frame holds the wire."""

import numpy as np
from numpy.typing import NDArray

from ...jit import jitable

BIT_NS = 1000
GAP_BITS = 3  # between frames
_HEADER_BITS = 19  # start, identifier, three zeros, length
_CRC_BITS = 15
_CRC_POLYNOMIAL = 0x4599
_TRAILER_BITS = 10  # delimiters, acknowledgement and end of frame, which are never stuffed


@jitable
def frame_bits(ident: int, length: int, data: NDArray[np.uint8]) -> int:
    """From the start bit to the end of the frame, with the stuff bits that its content needs."""
    header = ident << 7 | length
    covered = _HEADER_BITS + 8 * length
    crc, last, run, stuffed = 0, 1, 0, 0
    for i in range(covered + _CRC_BITS):
        if i < _HEADER_BITS:
            bit = header >> (_HEADER_BITS - 1 - i) & 1
        elif i < covered:
            bit = int(data[(i - _HEADER_BITS) >> 3]) >> (7 - (i - _HEADER_BITS) % 8) & 1
        else:
            bit = crc >> (_CRC_BITS - 1)  # Feeding the register its own top bit shifts it out.
        crc = (crc << 1 ^ (bit ^ crc >> (_CRC_BITS - 1)) * _CRC_POLYNOMIAL) & 0x7FFF
        run = run + 1 if bit == last else 1
        last = bit
        if run == 5:
            stuffed, last, run = stuffed + 1, 1 - bit, 1
    return covered + _CRC_BITS + stuffed + _TRAILER_BITS
