"""Streams a log's bytes, or its text in blocks of whole lines, whether or not it is gzipped."""

import gzip
import io
import os
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from eelbot.common.text import as_text, repaired

from .stats import ReadStats, UnreadableError

BLOCK_CHARACTERS = 1 << 20
MAX_LINE_CHARACTERS = 1000
_GZIP_MAGIC = b"\x1f\x8b"
# A power cut leaves NULs. Inside a line they stay, or two halves of lines could make a frame.
_PADDING = re.compile(r"^\0+|(?<!\0)\0++$", re.MULTILINE)


class LogStream(io.RawIOBase):
    """A gzip file that is cut short reads as a shorter file, with `is_cut` set."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("rb")
        self._size = os.fstat(self._file.fileno()).st_size
        is_gzip = self._file.peek(2).startswith(_GZIP_MAGIC)
        self._content = gzip.GzipFile(fileobj=self._file) if is_gzip else self._file
        self.is_cut = False
        self.bytes_given = 0
        self.progress = 0.0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            count = self._content.readinto1(buffer)
        except EOFError:
            self.is_cut = True
            return 0
        except (zlib.error, gzip.BadGzipFile) as error:
            # Unlike a cut, this may have garbled any of what was read before it.
            raise UnreadableError(f"the gzip data is damaged ({error})") from None
        self.bytes_given += count
        self.progress = min(self._file.tell() / max(self._size, 1), 1)  # It may still be growing.
        return count

    def close(self) -> None:
        if hasattr(self, "_file"):
            self._file.close()
        super().close()


def text_blocks(source: LogStream, stats: ReadStats) -> Iterator[tuple[int, str]]:
    """Yield blocks of lines, each with its first line's number. The last may lack a newline."""
    first, rest = 1, ""
    with as_text(io.BufferedReader(source), "replace") as file:
        while text := file.read(BLOCK_CHARACTERS):
            lines, newline, rest = (rest + repaired(text)).rpartition("\n")
            rest = re.sub(r"\0+", "\0", rest)[: MAX_LINE_CHARACTERS + 1]
            if newline:
                yield first, _unpadded(lines + newline)
                first += lines.count("\n") + 1
    if source.is_cut:
        stats.lost_end(first, "the gzip file is cut short here; the rest is lost")
    elif rest:
        yield first, _unpadded(rest)


def _unpadded(text: str) -> str:
    return _PADDING.sub("", text) if "\0" in text else text
