"""BLF and MF4 through python-can's readers, which say nothing of a file that is cut short."""

import io
import logging
import struct
import zlib
from collections.abc import Iterator

import can
from can.io.blf import BLFParseError

from .messages import MalformedError, Placed, check
from .records import MAX_STANDARD_ID, Tally, UnreadableError
from .source import Source

_CUT = "the file is cut short or damaged here; the rest is lost"


class _BlfReader(can.BLFReader):
    """python-can's never gets past an object that damage has given a size of 0."""

    _position, _visits = 0, 0

    @property
    def _pos(self) -> int:
        return self._position

    @_pos.setter
    def _pos(self, position: int) -> None:
        # It rightly comes back to 0 with each container that an object spans.
        self._visits = self._visits + 1 if position == self._position else 0
        if self._visits > (0 if position else 1000):
            raise BLFParseError
        self._position = position


def read_blf(source: Source, tally: Tally) -> Iterator[Placed]:
    place = 0
    try:
        reader = _BlfReader(io.BufferedReader(source))
        for place, message in enumerate(reader, 1):
            message.channel = int(str(message.channel)) + 1  # The reader counts from 0.
            yield _checked(place, message, tally)
        is_whole = source.bytes_given >= reader.file_size and not source.is_cut
    except (BLFParseError, struct.error, zlib.error, ValueError):
        is_whole = False
    if not is_whole:
        tally.lost_end(place + 1, _CUT)


def read_mf4(source: Source, tally: Tally) -> Iterator[Placed]:
    logging.getLogger("asammdf").disabled = True  # It prints what it then raises.
    place = 0
    try:
        with can.MF4Reader(io.BufferedReader(source)) as reader:
            for place, message in enumerate(reader, 1):
                message.timestamp = round(message.timestamp, 6)  # It is a sum of two floats.
                yield _checked(place, message, tally)
    except NotImplementedError:
        raise UnreadableError("MF4 needs asammdf: install eelbot with its `mf4` extra") from None
    except (UnreadableError, MemoryError):
        raise
    except Exception:  # asammdf has no kind of its own for damage.
        tally.lost_end(place + 1, _CUT)


def _checked(place: int, message: can.Message, tally: Tally) -> Placed:
    message.is_extended_id |= message.arbitration_id > MAX_STANDARD_ID  # flagged or not
    try:
        check(message)
    except MalformedError as error:
        tally.malformed(place, str(error), "")
        return place, None
    return place, message
