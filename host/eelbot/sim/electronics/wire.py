"""How long a classic CAN data frame holds the wire."""

import numpy as np
from numpy.typing import NDArray

from ..jit import jitable

BIT_NS = 1000
GAP_BITS = 3  # between frames
_HEADER_BITS = 19  # start, identifier, three zeros, length
_CRC_BITS = 15
_CRC_POLYNOMIAL = 0x4599
_TRAILER_BITS = 10  # delimiters, acknowledgement and end of frame, which are never stuffed
_LONGEST_RUN = 5  # After this many equal bits the sender adds an opposite one, a stuff bit.
# The header is padded to whole bytes: with zeros, which leave the CRC at zero, and with these
# alternating bits, which need no stuffing and end as the idle wire does.
_HEADER_PADDING = 0b10101 << _HEADER_BITS


def _crc_of(byte: int) -> int:
    crc = byte << (_CRC_BITS - 8)
    for _ in range(8):
        crc = (crc << 1 ^ (crc >> (_CRC_BITS - 1)) * _CRC_POLYNOMIAL) & 0x7FFF
    return crc


def _stuff(last: int, run: int, byte: int) -> tuple[int, int, int]:
    """Send a byte after `run` bits equal to `last`. Returns those two anew, and the stuff bits."""
    stuffed = 0
    for place in reversed(range(8)):
        bit = byte >> place & 1
        last, run = bit, run + 1 if bit == last else 1
        if run == _LONGEST_RUN:
            last, run, stuffed = 1 - bit, 1, stuffed + 1
    return last, run, stuffed


# With these tables a frame is counted by the byte, not by the bit.
_CRC = np.array([_crc_of(byte) for byte in range(256)], np.uint16)
_STUFF = np.array(
    [
        [[_stuff(last, run, byte) for byte in range(256)] for run in range(_LONGEST_RUN)]
        for last in (0, 1)
    ],
    np.uint8,
)


@jitable
def frame_bits(ident: int, length: int, data: NDArray[np.uint8]) -> int:
    """From the start bit to the end of the frame, with the stuff bits that its content needs."""
    header = ident << 7 | length
    crc, wire = 0, (0, 0, 0)
    for shift in (16, 8, 0):
        crc = _add_to_crc(crc, header >> shift & 0xFF)
        wire = _send(wire, (_HEADER_PADDING | header) >> shift & 0xFF)
    for i in range(length):
        crc = _add_to_crc(crc, int(data[i]))
        wire = _send(wire, int(data[i]))
    padded_crc = crc << 1 | ~crc & 1  # A bit that differs from the last cannot complete a run.
    _, _, stuffed = _send(_send(wire, padded_crc >> 8), padded_crc & 0xFF)
    return _HEADER_BITS + 8 * length + _CRC_BITS + stuffed + _TRAILER_BITS


@jitable
def _add_to_crc(crc: int, byte: int) -> int:
    return (crc << 8 ^ int(_CRC[crc >> (_CRC_BITS - 8) ^ byte])) & 0x7FFF


@jitable
def _send(wire: tuple[int, int, int], byte: int) -> tuple[int, int, int]:
    """`wire` is the last bit, the length of its run, and the stuff bits so far."""
    last, run, stuffed = wire
    after = _STUFF[last, run, byte]
    return int(after[0]), int(after[1]), stuffed + int(after[2])
