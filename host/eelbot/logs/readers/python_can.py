"""Reads ASC, TRC, CSV, BLF and MF4 through python-can, and reports what it would silently skip."""

import io
import itertools
import logging
import math
import struct
import zlib
from collections.abc import Iterable, Iterator
from typing import Self

import can
from can.io.blf import BLFParseError
from can.util import dlc2len

from ..arrays import MAX_EXTENDED_ID, MAX_PAYLOAD, MAX_STANDARD_ID, Records, records_of
from .csv_dialects import Csv
from .dialects import Asc, Dialect, Trc
from .formats import ASC, BLF, CSV, TRC
from .stats import MalformedError, ReadStats, UnreadableError
from .stream import MAX_LINE_CHARACTERS, LogStream, text_blocks

Placed = tuple[int, can.Message | None]  # a line or frame number; None if that was no frame

_CUT = "the file is cut short or damaged here; the rest is lost"
_DIALECTS: dict[str, type[Dialect]] = {ASC: Asc, TRC: Trc, CSV: Csv}
_CHUNK_FRAMES = 20_000

# The readers warn of a bad line without its place; `ReadStats` has both.
logging.getLogger("can.io").addHandler(logging.NullHandler())


def read_with_python_can(name: str, source: LogStream, stats: ReadStats) -> Iterator[Records]:
    if name in _DIALECTS:
        placed = _read_text(_DIALECTS[name](stats.notes), source, stats)
    else:
        placed = (_read_blf if name == BLF else _read_mf4)(source, stats)
    while batch := list(itertools.islice(placed, _CHUNK_FRAMES)):
        messages = [message for _, message in batch if message]
        records = records_of(messages)
        records["place"] = [place for place, message in batch if message]
        names = ("" if one.channel is None else str(one.channel) for one in messages)
        records["channel"] = list(map(stats.channel, names))
        yield records


def _check(message: can.Message) -> None:
    is_long = message.is_extended_id or message.is_error_frame
    if not 0 <= message.arbitration_id <= (MAX_EXTENDED_ID if is_long else MAX_STANDARD_ID):
        raise MalformedError("identifier out of range")
    if len(message.data) > (MAX_PAYLOAD if message.is_fd else 8) or message.dlc < 0:
        raise MalformedError("more bytes than a frame holds")
    if not math.isfinite(message.timestamp):
        raise MalformedError("not a time")


class _BlfReader(can.BLFReader):
    """python-can's reader never gets past an object that damage has given a size of 0."""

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


def _read_blf(source: LogStream, stats: ReadStats) -> Iterator[Placed]:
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


def _read_mf4(source: LogStream, stats: ReadStats) -> Iterator[Placed]:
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
        _check(message)
    except MalformedError as error:
        stats.add_malformed(place, str(error), "")
        return place, None
    return place, message


class _OneLine:
    """A stand-in for a file, which holds the header and then whatever it was last given."""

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
                _check(prepared)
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
        _check(message)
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
            stats.add_malformed(place, str(error), line)
            message = None
        yield place, message
    dialect.header()  # It raises if none came.


def _lines(blocks: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str, bool]]:
    """Each line that is not blank: its number, its text, and whether it ends in a newline."""
    for first, block in blocks:
        for place, line in enumerate(block.split("\n"), first):
            if line.strip():
                yield place, line, block.endswith("\n")
