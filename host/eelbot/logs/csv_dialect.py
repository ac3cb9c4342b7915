"""python-can's CSV, also after a spreadsheet has had it."""

import csv
import re
from collections.abc import Iterable
from typing import Any

import can

from .dialects import Dialect
from .messages import MalformedError
from .records import UnreadableError

_COLUMNS = ("timestamp", "arbitration_id", "extended", "remote", "error", "dlc", "data")
_FLAGS = {"0": "0", "1": "1", "false": "0", "true": "1"}
_TITLE_LINES = 50
_NO_HEADER = f"has no header with python-can's columns: {', '.join(_COLUMNS)}"


class Csv(Dialect):
    def __init__(self) -> None:
        self._separator = ""
        self._order: list[int] = []
        self._width = 0
        self._titles = 0

    def reader(self, lines: Any) -> Iterable[can.Message]:
        return can.CSVReader(lines)

    def header(self) -> list[str]:
        if not self._separator:
            raise UnreadableError(_NO_HEADER)
        return [",".join(_COLUMNS)]

    def prepare(self, line: str) -> str | None:
        if not self._separator:
            self._find_header(line)
            return None
        cells = _cells(line, self._separator)
        if not any(cells) or _names(cells[self._order[0] :][:1]) == ["timestamp"]:
            return None
        if len(cells) <= max(self._order[:-1]) or any(cells[self._width :]):
            raise MalformedError(f"has {len(cells)} columns, not {self._width}")
        cells += [""] * self._width
        time_s, ident, *flags, dlc, data = (cells[column] for column in self._order)
        if not ident.lower().startswith("0x"):
            raise MalformedError("the identifier lacks 0x, so its base is unknown")
        *flags, dlc = (cell.lower().removesuffix(".0") for cell in (*flags, dlc))
        if any(flag not in _FLAGS for flag in flags):
            raise MalformedError("a flag is neither 0 nor 1")
        if not re.fullmatch(r"[A-Za-z0-9+/]*={0,2}", data):
            raise MalformedError("the data is not base64")
        if self._separator != ",":
            time_s = time_s.replace(",", ".")
        return ",".join([time_s, ident, *(_FLAGS[flag] for flag in flags), dlc, data])

    def finish(self, message: can.Message, line: str) -> None:
        message.is_fd = len(message.data) > 8  # There is no column for it.

    def may_be_cut(self, word: str, byte: int) -> bool:
        return False  # Base64 that is cut gives too few bytes.

    def _find_header(self, line: str) -> None:
        for separator in ",;\t|":
            names = _names(_cells(line, separator))
            if set(_COLUMNS) <= set(names):
                self._separator, self._width = separator, len(names)
                self._order = [names.index(name) for name in _COLUMNS]
                return
        self._titles += 1
        if self._titles > _TITLE_LINES:
            raise UnreadableError(_NO_HEADER)


def _cells(line: str, separator: str) -> list[str]:
    row = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in row]


def _names(cells: list[str]) -> list[str]:
    return [re.sub(r"[\s-]+", "_", cell.lower()) for cell in cells]
