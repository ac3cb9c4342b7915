"""ASC, TRC, CSV, BLF and MF4 to records, through python-can's readers."""

import itertools
import logging
from collections.abc import Iterable, Iterator
from typing import Self

import can
from can.util import dlc2len

from .binary_readers import read_blf, read_mf4
from .csv_dialect import Csv
from .dialects import Asc, Dialect, Trc
from .formats import ASC, BLF, CSV, MF4, TRC
from .messages import MalformedError, Placed, check, to_records
from .records import Records, Tally
from .source import MAX_LINE_CHARACTERS, Source, text_blocks

_DIALECTS: dict[str, type[Dialect]] = {ASC: Asc, TRC: Trc, CSV: Csv}
_BINARY_READERS = {BLF: read_blf, MF4: read_mf4}
_CHUNK_FRAMES = 20_000

# The readers warn of a bad line without its place; the tally has both.
logging.getLogger("can.io").addHandler(logging.NullHandler())


def read_other(format_name: str, source: Source, tally: Tally) -> Iterator[Records]:
    if format_name in _BINARY_READERS:
        placed = _BINARY_READERS[format_name](source, tally)
    else:
        placed = _read_text(_DIALECTS[format_name](tally.notes), source, tally)
    while batch := list(itertools.islice(placed, _CHUNK_FRAMES)):
        yield to_records([(place, message) for place, message in batch if message], tally)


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
