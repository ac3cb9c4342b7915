"""Turns a file's bytes into text, and repairs text that was pasted or saved by another program."""

import io
from typing import BinaryIO, TextIO

NOT_UTF8 = "not UTF-8 text; save it as UTF-8"


def as_text(file: BinaryIO, errors: str = "strict") -> TextIO:
    """Read UTF-8 with any line ends. Pass what is read through `repaired`."""
    return io.TextIOWrapper(file, "utf-8", errors)


def repaired(text: str) -> str:
    """Drop byte order marks, which joined files keep too, and the no-break spaces of web pages."""
    return text.replace("\ufeff", "").replace("\xa0", " ").replace("\u202f", " ")
