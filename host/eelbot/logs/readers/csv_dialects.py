"""Reads the CSV of python-can and of SavvyCAN (GVRET), also after a spreadsheet has saved it."""

import csv
import re
from collections.abc import Mapping, Sequence

import can

from ..arrays import MAX_STANDARD_ID
from .dialects import Dialect
from .stats import MalformedError, UnreadableError

_COLUMNS = ("timestamp", "arbitration_id", "extended", "remote", "error", "dlc", "data")
_SAVVYCAN = ("time_stamp", "id", "extended", "bus", "len", *(f"d{n}" for n in range(1, 9)))
_TITLE_LINES = 50
_NO_HEADER = (
    f"has no header with python-can's columns ({', '.join(_COLUMNS)}) "
    "or SavvyCAN's (Time Stamp, ID, Extended, Bus, LEN, D1 to D8)"
)


class Csv(Dialect):
    reader = can.CSVReader
    _separator, _is_savvycan, _titles = "", False, 0
    _names: Sequence[str] = ()

    def header(self) -> list[str]:
        if not self._separator:
            raise UnreadableError(_NO_HEADER)
        return [",".join(_COLUMNS)]

    def prepare(self, line: str) -> str | can.Message | None:
        if not self._separator:
            self._find_header(line)
            return None
        cells, width = _cells(line, self._separator), len(self._names)
        # Of two columns with one name, the first counts.
        row = dict(reversed(list(zip(self._names, cells, strict=False))))
        time_name, *needed = _SAVVYCAN[:5] if self._is_savvycan else _COLUMNS[:-1]
        if not any(cells) or _names([row.get(time_name, "")]) == [time_name]:
            return None
        if not {time_name, *needed} <= row.keys() or any(cells[width:]):
            raise MalformedError(f"has {len(cells)} columns, not {width}")
        if self._is_savvycan:
            return _savvycan_message(row)
        time_s, ident, *flags, dlc, data = (row.get(name, "") for name in _COLUMNS)
        if not ident.lower().startswith("0x"):
            raise MalformedError("the identifier lacks 0x, so its base is unknown")
        flags = [str(int(_flag(cell))) for cell in flags]
        if not re.fullmatch(r"[A-Za-z0-9+/]*={0,2}", data):
            raise MalformedError("the data is not base64")
        if self._separator != ",":
            time_s = time_s.replace(",", ".")
        return ",".join([time_s, ident, *flags, dlc.removesuffix(".0"), data])

    def finish(self, message: can.Message, line: str) -> None:
        message.is_fd = len(message.data) > 8  # There is no column for it.

    def may_be_cut(self, word: str, byte: int) -> bool:
        # Base64 that is cut gives too few bytes.
        return self._is_savvycan and super().may_be_cut(word.split(self._separator)[-1], byte)

    def _find_header(self, line: str) -> None:
        for separator in ",;\t|":
            names = _names(_cells(line, separator))
            self._is_savvycan = {*_SAVVYCAN} <= {*names}
            if self._is_savvycan or {*_COLUMNS} <= {*names}:
                self._separator, self._names = separator, names
                return
        self._titles += 1
        if self._titles > _TITLE_LINES:
            raise UnreadableError(_NO_HEADER)


def _savvycan_message(row: Mapping[str, str]) -> can.Message:
    """python-can has no reader for this format."""
    time_us, ident, bus, length = (
        row[name].lower().removesuffix(".0") for name in ("time_stamp", "id", "bus", "len")
    )
    if not re.fullmatch(r"-?[0-9]{1,18}", time_us):
        raise MalformedError("the time is not in whole microseconds")
    # A spreadsheet takes an identifier such as 1E5 for a number, and saves it as 1.00E+05.
    if not re.fullmatch(r"(0x)?[0-9a-f]{1,8}", ident):
        raise MalformedError("the identifier is not hexadecimal")
    if not re.fullmatch(r"[0-9]{1,2}", length):
        raise MalformedError("not a frame")
    data = [row.get(f"d{n + 1}", "").removesuffix(".0") for n in range(int(length))]
    if not all(data):
        raise MalformedError("not as many bytes as it states")
    if not all(re.fullmatch(r"(0x)?[0-9a-f]{1,2}", byte.lower()) for byte in data):
        raise MalformedError("a byte is not hexadecimal")
    return can.Message(
        int(time_us) / 1e6,
        int(ident, 16),
        _flag(row["extended"]) or int(ident, 16) > MAX_STANDARD_ID,  # as SavvyCAN takes it
        channel=bus,
        data=[int(byte, 16) for byte in data],
        is_fd=len(data) > 8,
    )


def _flag(cell: str) -> bool:
    word = cell.lower().removesuffix(".0")
    if word not in ("0", "1", "false", "true"):
        raise MalformedError("a flag is neither 0 nor 1")
    return word in ("1", "true")


def _cells(line: str, separator: str) -> list[str]:
    row = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in row]


def _names(cells: list[str]) -> list[str]:
    return [re.sub(r"[\s-]+", "_", cell.lower()) for cell in cells]
