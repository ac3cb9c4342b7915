"""Adapts ASC and TRC lines for python-can's readers, which would misread or silently drop some."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from decimal import Decimal
from typing import Any

import can

from .stats import MalformedError, UnreadableError

_ASC_FD, _ASC_REMOTE = 0x1000, 0x10
_DAYS_BEFORE_1970 = 25569  # from TRC's day 0, 30 December 1899


class Dialect(ABC):
    """One text format. It sees each line before python-can's reader does, and each frame after."""

    reader: Callable[[Any], Iterable[can.Message]]  # python-can's class

    def __init__(self, notes: list[str]) -> None:
        self._notes = notes  # for the user
        self._settings: dict[str, str] = {}  # from the file's header

    @abstractmethod
    def header(self) -> list[str]:
        """The header lines for the reader. Raises UnreadableError if the file's are unusable."""

    @abstractmethod
    def prepare(self, line: str) -> str | can.Message | None:
        """Return the line for the reader, a message that it would drop, or None to skip it."""

    @abstractmethod
    def finish(self, message: can.Message, line: str) -> None:
        """Correct the message that the reader has made of this line."""

    def may_be_cut(self, word: str, byte: int) -> bool:
        """Whether a file's last word could be its last frame's last byte, short of a digit."""
        return len(word) == 1 and word.upper() == f"{byte:X}"


class Asc(Dialect):
    _BASE = re.compile(r"base\s+(hex|dec)(?:\s+timestamps\s+(\w+))?", re.IGNORECASE)
    _REMARK = re.compile(r"//|date\s|(no\s)?internal\sevents|(begin|end)\strigger", re.IGNORECASE)
    _EVENT = re.compile(r"(\d{1,12}\.\d+)\s+(.+)")
    # An event that is a frame, or all that a cut has left of one.
    _FRAME = re.compile(
        r"CANFD(\s+\d+\s+[RT]x\b|(\s+\d+(\s+[RT])?)?$)"
        r"|\d+\s+(\S+\s+[RT]x\b|ErrorFrame)|\d+(\s+[\da-f]+x?(\s+[RT])?)?$",
        re.IGNORECASE,
    )
    _NAMED = re.compile(r"\d+\s+(?![\da-f]+x?\s)[a-z_]\w*\s+[RT]x\s", re.IGNORECASE)
    _GAPS = 'its header says "timestamps relative", so its times are gaps, and were added up'

    reader = can.ASCReader  # Times stay as written: the header's date has no zone.
    _base, _has_gaps, _time_s = "hex", False, Decimal(0)

    def header(self) -> list[str]:
        return [f"base {self._base}", "internal events logged"]

    def prepare(self, line: str) -> str | None:
        line = line.strip()
        if event := self._EVENT.match(line):
            self._time_s = Decimal(event[1]) + self._time_s * self._has_gaps
            if self._NAMED.match(event[2]):
                raise MalformedError("a name in place of the identifier; log in numeric form")
            return line if self._FRAME.match(event[2]) else None
        if base := self._BASE.match(line):
            self._base, self._has_gaps = base[1].lower(), (base[2] or "").lower() == "relative"
            if self._has_gaps and self._GAPS not in self._notes:
                self._notes.append(self._GAPS)
        elif not self._REMARK.match(line):
            raise MalformedError("not a frame")
        return None

    def finish(self, message: can.Message, line: str) -> None:
        message.timestamp = float(self._time_s)  # The reader ignores "timestamps relative".
        message.channel = int(str(message.channel)) + 1
        if message.is_fd and not message.is_error_frame:
            # A channel that can do FD logs its classic frames as CANFD too: only the flags tell.
            words = line.split()
            after_data = words[(9 if words[5].isdigit() else 10) + len(message.data) :]
            if len(after_data) > 3:
                flags = int(after_data[2], 16)
                message.is_fd = bool(flags & _ASC_FD) or len(message.data) > 8
                message.is_remote_frame = bool(flags & _ASC_REMOTE) and not message.data

    def may_be_cut(self, word: str, byte: int) -> bool:
        if self._base == "dec":
            return word == str(byte) and 0 < 10 * byte <= 255
        return super().may_be_cut(word, byte)


class Trc(Dialect):
    _VERSIONS = ("1.0", "1.1", "1.3", "2.0", "2.1")
    _ERROR = re.compile(r"\d+\)?\s+(\d+\.\d+)\s+(?:\d+\s+)?(?:Error|ER)\s")
    _EVENT = re.compile(r"\d+\)?\s+[\d.]+\s+(?:\d+\s+)?(?:Warng|FFFFFFFF|ST|EC|EV)\s")

    reader = can.TRCReader

    def header(self) -> list[str]:
        version = self._settings.get("FILEVERSION", "1.0")
        if version not in self._VERSIONS:
            raise UnreadableError(f"is TRC version {version!r}, which is not read; save it as 2.1")
        columns = self._settings.get("COLUMNS", "").split(",")
        if version >= "2" and not {*"OTIdD"} <= {*columns}:
            raise UnreadableError("its $COLUMNS line is missing or lacks a column")
        if not re.fullmatch(r"\d{1,6}(\.\d+)?", self._settings.get("STARTTIME", "0")):
            raise UnreadableError("its $STARTTIME is not a number of days")
        return [f";${name}={value}" for name, value in self._settings.items()]

    def prepare(self, line: str) -> str | can.Message | None:
        line = line.strip()
        if line.startswith(";$"):
            name, _, value = line[2:].partition("=")
            if name in ("FILEVERSION", "STARTTIME", "COLUMNS"):
                self._settings[name] = value.strip()
        if line.startswith(";") or self._EVENT.match(line):
            return None
        if error := self._ERROR.match(line):
            return can.Message(self._start_s() + float(error[1]) / 1000, is_error_frame=True)
        return line

    def finish(self, message: can.Message, line: str) -> None:
        message.timestamp = round(message.timestamp, 9)  # It was divided from milliseconds.
        version, columns = (self._settings.get(name, "") for name in ("FILEVERSION", "COLUMNS"))
        if version != "1.3" and "B" not in columns:
            message.channel = None

    def _start_s(self) -> float:
        days = self._settings.get("STARTTIME")
        return (float(days) - _DAYS_BEFORE_1970) * 86400 if days else 0
