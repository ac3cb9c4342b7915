"""Count the bits that a classic CAN data frame takes on the wire, stuff bits included.

The simulator compiles these functions for one frame at a time. The analysis gives them numpy
arrays, to count a whole log without numba.
"""

from typing import Any

import numpy as np

Ints = Any  # an integer, or an array of them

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
    """Send a byte after `run` bits equal to `last`. Return the new two, and the stuff bits."""
    stuffed = 0
    for place in reversed(range(8)):
        bit = byte >> place & 1
        last, run = bit, run + 1 if bit == last else 1
        if run == _LONGEST_RUN:
            last, run, stuffed = 1 - bit, 1, stuffed + 1
    return last, run, stuffed


# With these tables a frame is counted by the byte, not by the bit.
_CRC = np.array([_crc_of(byte) for byte in range(256)], np.int64)
_STATES = 2, _LONGEST_RUN, 256  # the last bit, the length of its run, and the next byte
_STUFFING = np.array([_stuff(*index) for index in np.ndindex(_STATES)]).reshape(*_STATES, 3)
_LAST, _RUN, _STUFFED = (_STUFFING[..., part].astype(np.uint8) for part in range(3))


def frame_bits(ident: Ints, length: int, data: Any) -> Ints:
    """From the start bit to the end of the frame. `data[i]` is byte i of the frame, or of each."""
    header = ident << 7 | length
    crc, wire = 0, (0, 0, 0)
    for shift in (16, 8, 0):
        crc = _add_to_crc(crc, header >> shift & 0xFF)
        wire = _send_byte(wire, (_HEADER_PADDING | header) >> shift & 0xFF)
    for i in range(length):
        crc = _add_to_crc(crc, data[i])
        wire = _send_byte(wire, data[i])
    padded_crc = crc << 1 | ~crc & 1  # A bit that differs from the last cannot complete a run.
    _, _, stuffed = _send_byte(_send_byte(wire, padded_crc >> 8), padded_crc & 0xFF)
    return _HEADER_BITS + 8 * length + _CRC_BITS + stuffed + _TRAILER_BITS


def _add_to_crc(crc: Ints, byte: Ints) -> Ints:
    return (crc << 8 ^ _CRC[crc >> (_CRC_BITS - 8) ^ byte]) & 0x7FFF


def _send_byte(wire: tuple[Ints, Ints, Ints], byte: Ints) -> tuple[Ints, Ints, Ints]:
    """`wire` is the last bit, the length of its run, and the stuff bits so far."""
    last, run, stuffed = wire
    return _LAST[last, run, byte], _RUN[last, run, byte], stuffed + _STUFFED[last, run, byte]
