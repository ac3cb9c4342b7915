"""Converts frames to and from the slcan text lines that the head's serial link carries."""

import functools
import re
from collections.abc import Iterator

from .pilot import RawFrame

_LINE = re.compile(rb"t([0-7][0-9A-Fa-f]{2})([0-8])((?:[0-9A-Fa-f]{2})*)\r")


@functools.lru_cache(256)  # An operator sends the same few frames again and again.
def to_line(ident: int, data: bytes) -> bytes:
    return f"t{ident:03X}{len(data)}{data.hex().upper()}\r".encode()


def frames_in(text: bytes) -> Iterator[RawFrame]:
    """Skip noise and broken lines, both of which a long tether produces."""
    for ident, length, digits in _LINE.findall(text):
        if len(digits) == 2 * int(length):
            yield int(ident, 16), bytes.fromhex(digits.decode())
