"""ASC, TRC, CSV and BLF to records, through python-can's readers."""

import io
import itertools
import logging
import math
import struct
import zlib
from collections.abc import Iterable, Iterator
from typing import Self

import can
import numpy as np
from can.io.blf import BLFParseError
from can.util import dlc2len

from .csv_dialect import Csv
from .dialects import Asc, Dialect, MalformedError, Trc
from .formats import ASC, BLF, CSV, TRC
from .records import MAX_EXTENDED_ID, MAX_PAYLOAD, MAX_STANDARD_ID, RECORD_DTYPE, Records, Tally
from .source import MAX_LINE_CHARACTERS, Source, text_blocks

Placed = tuple[int, can.Message | None]  # None: that line was no frame
_DIALECTS: dict[str, type[Dialect]] = {ASC: Asc, TRC: Trc, CSV: Csv}
_CHUNK_FRAMES = 20_000

# The readers warn of a bad line without its place; the tally has both.
logging.getLogger("can.io").addHandler(logging.NullHandler())


def read_other(format_name: str, source: Source, tally: Tally) -> Iterator[Records]:
    if format_name == BLF:
        placed = _read_blf(source, tally)
    else:
        placed = _read_text(_DIALECTS[format_name](), source, tally)
    while batch := list(itertools.islice(placed, _CHUNK_FRAMES)):
        yield _to_records([(place, message) for place, message in batch if message], tally)


def _to_records(placed: list[tuple[int, can.Message]], tally: Tally) -> Records:
    messages = [message for _, message in placed]
    records = np.zeros(len(placed), RECORD_DTYPE)
    records["place"] = [place for place, _ in placed]
    records["t_s"] = [m.timestamp for m in messages]
    records["id"] = [m.arbitration_id & MAX_EXTENDED_ID for m in messages]
    names = ("" if m.channel is None else str(m.channel) for m in messages)
    records["channel"] = [tally.channel(name) for name in names]
    records["length"] = [min(m.dlc, 8) if m.is_remote_frame else len(m.data) for m in messages]
    records["is_extended"] = [m.is_extended_id and not m.is_error_frame for m in messages]
    records["is_remote"] = [m.is_remote_frame for m in messages]
    records["is_fd"] = [m.is_fd for m in messages]
    records["is_bitrate_switched"] = [m.bitrate_switch for m in messages]
    records["is_error"] = [m.is_error_frame for m in messages]
    payloads = b"".join(m.data.ljust(MAX_PAYLOAD, b"\0") for m in messages)
    records["data"] = np.frombuffer(payloads, np.uint8).reshape(-1, MAX_PAYLOAD)
    return records


def _check(message: can.Message) -> None:
    is_long = message.is_extended_id or message.is_error_frame
    if not 0 <= message.arbitration_id <= (MAX_EXTENDED_ID if is_long else MAX_STANDARD_ID):
        raise MalformedError("identifier out of range")
    if len(message.data) > (MAX_PAYLOAD if message.is_fd else 8) or message.dlc < 0:
        raise MalformedError("more bytes than a frame holds")
    if not math.isfinite(message.timestamp):
        raise MalformedError("not a time")


def _read_blf(source: Source, tally: Tally) -> Iterator[Placed]:
    place = 0
    try:
        reader = can.BLFReader(io.BufferedReader(source))
        for place, message in enumerate(reader, 1):
            message.channel = int(str(message.channel)) + 1  # The reader counts from 0.
            message.is_extended_id |= message.arbitration_id > MAX_STANDARD_ID  # flagged or not
            try:
                _check(message)
            except MalformedError as error:
                tally.malformed(place, str(error), "")
            else:
                yield place, message
        is_whole = source.bytes_given >= reader.file_size and not source.is_cut
    except (BLFParseError, struct.error, zlib.error, ValueError):
        is_whole = False
    if not is_whole:
        tally.lost_end(place + 1, "the file is cut short or damaged here; the rest is lost")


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
            return prepared
        if self._messages is None:
            self._file = _OneLine(self._dialect.header())
            self._messages = iter(self._dialect.reader(self._file))
        self._file.lines.insert(0, prepared)
        try:
            message = next(self._messages)
        except (ValueError, LookupError):
            self._messages = None
            raise MalformedError("not a frame") from None
        self._dialect.finish(message)
        _check(message)
        # Some readers give a length code, and some a number of bytes.
        stated = (message.dlc, dlc2len(message.dlc)) if message.is_fd else (min(message.dlc, 8),)
        if not (len(message.data) in stated or message.is_remote_frame or message.is_error_frame):
            raise MalformedError("not as many bytes as it states")
        return message


def _read_text(dialect: Dialect, source: Source, tally: Tally) -> Iterator[Placed]:
    reader = _LineReader(dialect)
    for place, line, is_ended in _lines(text_blocks(source, tally)):
        try:
            message = reader.read(line)
            data = message.data if message else b""
            if data and not is_ended and dialect.may_be_cut(line.split()[-1], data[-1]):
                raise MalformedError("cut short inside a byte")
        except MalformedError as error:
            tally.malformed(place, str(error), line)
            message = None
        yield place, message
    dialect.header()  # It raises if none came.


def _lines(blocks: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str, bool]]:
    """Each line that is not blank: its number, its text, and whether it ends in a newline."""
    for first, block in blocks:
        for place, line in enumerate(block.split("\n"), first):
            if line.strip():
                yield place, line, block.endswith("\n")
