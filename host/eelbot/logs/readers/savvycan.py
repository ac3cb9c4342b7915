"""A row of SavvyCAN's CSV, which is also GVRET's. python-can has no reader for it."""

import re
from collections.abc import Mapping

import can

from ..arrays import MAX_STANDARD_ID
from .messages import MalformedError, flag

COLUMNS = ("time_stamp", "id", "extended", "bus", "len", *(f"d{n}" for n in range(1, 9)))


def message_of(row: Mapping[str, str]) -> can.Message:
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
        flag(row["extended"]) or int(ident, 16) > MAX_STANDARD_ID,  # as SavvyCAN takes it
        channel=bus,
        data=[int(byte, 16) for byte in data],
        is_fd=len(data) > 8,
    )
