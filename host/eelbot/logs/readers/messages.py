"""python-can's messages as records."""

import math

import can
import numpy as np

from ..arrays import MAX_EXTENDED_ID, MAX_PAYLOAD, MAX_STANDARD_ID, RECORD_DTYPE, Records
from .stats import ReadStats

Placed = tuple[int, can.Message | None]  # None: that line was no frame


class MalformedError(ValueError):
    """Why a line is no frame."""


def flag(cell: str) -> bool:
    word = cell.lower().removesuffix(".0")
    if word not in ("0", "1", "false", "true"):
        raise MalformedError("a flag is neither 0 nor 1")
    return word in ("1", "true")


def check(message: can.Message) -> None:
    is_long = message.is_extended_id or message.is_error_frame
    if not 0 <= message.arbitration_id <= (MAX_EXTENDED_ID if is_long else MAX_STANDARD_ID):
        raise MalformedError("identifier out of range")
    if len(message.data) > (MAX_PAYLOAD if message.is_fd else 8) or message.dlc < 0:
        raise MalformedError("more bytes than a frame holds")
    if not math.isfinite(message.timestamp):
        raise MalformedError("not a time")


def to_records(placed: list[tuple[int, can.Message]], stats: ReadStats) -> Records:
    messages = [message for _, message in placed]
    records = np.zeros(len(placed), RECORD_DTYPE)
    records["place"] = [place for place, _ in placed]
    records["t_s"] = [m.timestamp for m in messages]
    records["id"] = [m.arbitration_id & MAX_EXTENDED_ID for m in messages]
    names = ("" if m.channel is None else str(m.channel) for m in messages)
    records["channel"] = [stats.channel(name) for name in names]
    records["length"] = [min(m.dlc, 8) if m.is_remote_frame else len(m.data) for m in messages]
    records["is_extended"] = [m.is_extended_id and not m.is_error_frame for m in messages]
    records["is_remote"] = [m.is_remote_frame for m in messages]
    records["is_fd"] = [m.is_fd for m in messages]
    records["is_bitrate_switched"] = [m.bitrate_switch for m in messages]
    records["is_error_passive"] = [m.error_state_indicator for m in messages]
    records["is_error"] = [m.is_error_frame for m in messages]
    payloads = b"".join(m.data.ljust(MAX_PAYLOAD, b"\0") for m in messages)
    records["data"] = np.frombuffer(payloads, np.uint8).reshape(-1, MAX_PAYLOAD)
    return records
