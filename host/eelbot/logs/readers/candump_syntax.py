"""The syntax of the lines that candump writes, to a file or to the screen.

A line's shape is the line with every hexadecimal digit replaced by 0. A log has few shapes, so
the pattern is matched once for each, and gives the columns of each part in all lines of that shape.
"""

import re
from dataclasses import dataclass
from functools import lru_cache

from .stream import MAX_LINE_CHARACTERS

_TO_SHAPE = bytes.maketrans(b"123456789ABCDEFabcdef", b"0" * 21)


def shape_of(text: bytes) -> bytes:
    return text.translate(_TO_SHAPE)


_FRAME = re.compile(
    rb"""\s*+
    (?: \(\s*+ (?: (?P<date>0000-00-00\ 00:00:00) (?P<fraction>\.0++)?     # -tA
                 | (?P<seconds>0{1,12} (?:\.0++)?) ) \)\s*+ )?             # -L, -ta, -tz, -td
    (?: (?P<channel>[^\s(\0][^\s\0]*+) \s++ )??
    (?: [RT]X \s++ (?: (?P<switched>0) | - ) \ (?: (?P<passive>0) | - ) \s++ )?   # -x
    (?P<id>0{8}|000)
    (?: \# (?: (?P<remote>[Rr]) (?P<asked>0)? | (?:\#(?P<fd_flags>0))? (?P<packed>(?:00)*+) )
        (?:_0)? (?:\s++[RT])?                                              # -8, -x
      | \s++ \[(?P<count>00?)\]                                            # on the screen
        (?: \s++ (?P<request>%b) | (?P<spaced>(?:\s++00\b)*+) (?:\s++%b)? )
    )\s*+"""
    % (re.escape(shape_of(b"remote request")), shape_of(b"ERRORFRAME")),
    re.VERBOSE,
)
# Blank lines, comments, and what `candump -e` says under an error frame.
_REMARK = re.compile(rb"\s*+(?:(?:#|//).*)?|\s++[0g-z]++(?:-[0g-z]++)++(?:\{.*\})?\s*+")
# The colours of -c, and the column of characters of -a, which would give each line its own shape.
_DECORATION = re.compile(r"\x1b\[[0-9;]*m| '.{0,8}'(?=(?:\x1b\[0m)? *$)", re.MULTILINE)


@dataclass(frozen=True)
class LineLayout:
    """Columns of the parts that a shape has."""

    spans: dict[str, slice]
    digits: list[int]  # of the payload, two a byte


def undecorated(text: str) -> str:
    return _DECORATION.sub("", text) if "'" in text or "\x1b" in text else text


@lru_cache(maxsize=1024)
def _layout(shape: bytes) -> LineLayout | None:
    match = _FRAME.fullmatch(shape)
    if not match:
        return None
    found = (name for name, part in match.groupdict().items() if part is not None)
    spans = {name: slice(*match.span(name)) for name in found}
    payload = range(len(shape))[spans.get("packed") or spans.get("spaced") or slice(0)]
    return LineLayout(spans, [column for column in payload if shape[column] == ord("0")])


def layout_of(shape: bytes) -> LineLayout | None:
    return _layout(shape) if len(shape) <= MAX_LINE_CHARACTERS else None


def is_remark(shape: bytes) -> bool:
    return _REMARK.fullmatch(shape) is not None


def why_no_frame(shape: bytes) -> str:
    is_odd = re.search(rb"(?:000#|##0)(?:00)*+0\s*+$", shape[: MAX_LINE_CHARACTERS + 1])
    return "cut short inside a byte" if is_odd else "not a frame"
