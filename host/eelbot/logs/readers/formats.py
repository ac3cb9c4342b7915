"""Detects a log's format from its content, and refuses a suffix that contradicts it."""

import io
import re
from pathlib import Path

from eelbot.common.text import as_text, repaired

from .candump_syntax import layout_of, shape_of, undecorated
from .stats import UnreadableError
from .stream import LogStream

CANDUMP, ASC, BLF, TRC, CSV, MF4 = "candump", "ASC", "BLF", "TRC", "CSV", "MF4"
BINARY = {BLF: (b"LOGG",), MF4: (b"MDF     ", b"UnFinMF ")}  # with how each begins
_HEAD_BYTES = 1 << 16
_SUFFIXES = {".asc": ASC, ".blf": BLF, ".trc": TRC, ".csv": CSV, ".mf4": MF4}
_SIGNS = {
    ASC: r"^base\s+(hex|dec)\b|^begin triggerblock|^ *\d+\.\d+ +(\d+ +\w+|CANFD +\d+) +[RT]x ",
    TRC: r"^;\$FILEVERSION|^ *\d+\) +\d[\d.]* +\w+ ",
    CSV: r"^.{0,200}(arbitration.id|time.stamp\W+id\W+extended)",
}
_CONVERT = "convert it first: python -m can.logconvert FILE out.blf"
_REFUSED = {
    (b"SQLite format",): f"is an SQLite database, which is not read; {_CONVERT}",
    (b"\x89MCAP",): "is an MCAP file, not a log of CAN frames",
    (b"PK\x03\x04",): "is a zip archive or a workbook; unpack it, or save it as CSV",
    (b"\xfd7zXZ", b"BZh", b"\x28\xb5\x2f\xfd"): "is compressed, and not by gzip; unpack it first",
    (b"\xff\xfe", b"\xfe\xff"): "is UTF-16 text; save it as UTF-8",
    (b"t_s,bus,message,",): "holds decoded values, not CAN frames",
}


def format_of(path: Path) -> str:
    with io.BufferedReader(source := LogStream(path)) as file:
        head = file.read(_HEAD_BYTES)
    if not head:
        raise UnreadableError(
            "is a gzip file cut short before its first line" if source.is_cut else "is empty"
        )
    for magic, cause in _REFUSED.items():
        if head.startswith(magic):
            raise UnreadableError(cause)
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    named, shown = _SUFFIXES.get(suffix), _format_shown(head)
    if named and shown and named != shown:
        right = ".log" if shown == CANDUMP else f".{shown.lower()}"
        what = "candump text" if shown == CANDUMP else shown
        raise UnreadableError(f"is {what}, not {named}; rename it from {suffix} to {right}")
    if named in BINARY and not shown:
        word = BINARY[named][0].decode().strip()
        raise UnreadableError(f"is not a valid {named} file: it does not begin with {word}")
    return shown or named or CANDUMP


def _format_shown(head: bytes) -> str | None:
    for name, magic in BINARY.items():
        if head.startswith(magic):
            return name
    text = repaired(as_text(io.BytesIO(head), "replace").read())
    if any(map(layout_of, shape_of(undecorated(text).encode()).split(b"\n"))):
        return CANDUMP
    flags = re.MULTILINE | re.IGNORECASE
    return next((name for name, sign in _SIGNS.items() if re.search(sign, text, flags)), None)
