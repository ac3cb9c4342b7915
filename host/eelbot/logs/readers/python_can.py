"""ASC, TRC, CSV, BLF and MF4 to records, through python-can's readers."""

import io
import itertools
import logging
import struct
import zlib
from collections.abc import Iterable, Iterator
from typing import Self

import can
from can.io.blf import BLFParseError
from can.util import dlc2len

from ..arrays import MAX_STANDARD_ID, Records
from .asc_trc import Asc, Dialect, Trc
from .csv_dialect import Csv
from .formats import ASC, BLF, CSV, MF4, TRC
from .messages import MalformedError, Placed, check, to_records
from .stats import ReadStats, UnreadableError
from .stream import MAX_LINE_CHARACTERS, LogStream, text_blocks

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


def read_blf(source: LogStream, stats: ReadStats) -> Iterator[Placed]:
    place = 0
    try:
        reader = _BlfReader(io.BufferedReader(source))
        for place, message in enumerate(reader, 1):
            message.channel = int(str(message.channel)) + 1  # The reader counts from 0.
            yield _checked(place, message, stats)
        is_whole = source.bytes_given >= reader.file_size and not source.is_cut
    except (BLFParseError, struct.error, zlib.error, ValueError):
        is_whole = False
    if not is_whole:
        stats.lost_end(place + 1, _CUT)


def read_mf4(source: LogStream, stats: ReadStats) -> Iterator[Placed]:
    logging.getLogger("asammdf").disabled = True  # It prints what it then raises.
    place = 0
    try:
        with can.MF4Reader(io.BufferedReader(source)) as reader:
            for place, message in enumerate(reader, 1):
                message.timestamp = round(message.timestamp, 6)  # It is a sum of two floats.
                yield _checked(place, message, stats)
    except NotImplementedError:
        raise UnreadableError("MF4 needs asammdf: install eelbot with its `mf4` extra") from None
    except (UnreadableError, MemoryError):
        raise
    except Exception:  # asammdf has no kind of its own for damage.
        stats.lost_end(place + 1, _CUT)


def _checked(place: int, message: can.Message, stats: ReadStats) -> Placed:
    message.is_extended_id |= message.arbitration_id > MAX_STANDARD_ID  # flagged or not
    try:
        check(message)
    except MalformedError as error:
        stats.malformed(place, str(error), "")
        return place, None
    return place, message


_DIALECTS: dict[str, type[Dialect]] = {ASC: Asc, TRC: Trc, CSV: Csv}
_BINARY_READERS = {BLF: read_blf, MF4: read_mf4}
_CHUNK_FRAMES = 20_000

# The readers warn of a bad line without its place; the stats has both.
logging.getLogger("can.io").addHandler(logging.NullHandler())


def read_other(format_name: str, source: LogStream, stats: ReadStats) -> Iterator[Records]:
    if format_name in _BINARY_READERS:
        placed = _BINARY_READERS[format_name](source, stats)
    else:
        placed = _read_text(_DIALECTS[format_name](stats.notes), source, stats)
    while batch := list(itertools.islice(placed, _CHUNK_FRAMES)):
        yield to_records([(place, message) for place, message in batch if message], stats)


class _OneLine:
    """A file for a reader, that holds the header and then whatever it was last given."""

    def __init__(self, header: list[str]) -> None:
        self.lines = header[::-1]

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> str:
        if not self.lines:
            raise MalformedError("not a frame")  # The reader passed the line by.
        return self.lines.pop()


class _LineReader:
    """Asks python-can for one frame a line, and starts a new reader after each that fails."""

    def __init__(self, dialect: Dialect) -> None:
        self._dialect = dialect
        self._file = _OneLine([])
        self._messages: Iterator[can.Message] | None = None

    def read(self, line: str) -> can.Message | None:
        if len(line) > MAX_LINE_CHARACTERS or "\0" in line:
            raise MalformedError("not a frame")
        prepared = self._dialect.prepare(line)
        if not isinstance(prepared, str):
            if prepared is not None:
                check(prepared)
            return prepared
        if self._messages is None:
            self._file = _OneLine(self._dialect.header())
            self._messages = iter(self._dialect.reader(self._file))
        self._file.lines.insert(0, prepared)
        try:
            message = next(self._messages)
            self._dialect.finish(message, prepared)
        except (ValueError, LookupError):
            self._messages = None
            raise MalformedError("not a frame") from None
        check(message)
        # Some readers give a length code, and some a number of bytes.
        stated = (message.dlc, dlc2len(message.dlc)) if message.is_fd else (min(message.dlc, 8),)
        if not (len(message.data) in stated or message.is_remote_frame or message.is_error_frame):
            raise MalformedError("not as many bytes as it states")
        return message


def _read_text(dialect: Dialect, source: LogStream, stats: ReadStats) -> Iterator[Placed]:
    reader = _LineReader(dialect)
    for place, line, is_ended in _lines(text_blocks(source, stats)):
        try:
            message = reader.read(line)
            data = message.data if message else b""
            if data and not is_ended and dialect.may_be_cut(line.split()[-1], data[-1]):
                raise MalformedError("cut short inside a byte")
        except MalformedError as error:
            stats.malformed(place, str(error), line)
            message = None
        yield place, message
    dialect.header()  # It raises if none came.


def _lines(blocks: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str, bool]]:
    """Each line that is not blank: its number, its text, and whether it ends in a newline."""
    for first, block in blocks:
        for place, line in enumerate(block.split("\n"), first):
            if line.strip():
                yield place, line, block.endswith("\n")
