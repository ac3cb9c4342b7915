"""Reads candump text. It is fast because numpy parses all the lines of one shape at once."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ..arrays import (
    ERROR_FLAG,
    MAX_EXTENDED_ID,
    MAX_PAYLOAD,
    MAX_STANDARD_ID,
    RECORD_DTYPE,
    Records,
)
from .candump_syntax import LineLayout, is_remark, layout_of, shape_of, undecorated, why_no_frame
from .stats import ReadStats
from .stream import LogStream, text_blocks

Characters = NDArray[np.uint8]  # a row for each line
Flaws = dict[str, NDArray[np.bool_]]  # by cause, the lines that have it

_DIGIT = np.zeros(256, np.uint8)
_DIGIT[list(b"0123456789ABCDEFabcdef")] = [*range(16), *range(10, 16)]
# -ta has ten digits of seconds, and a file of -l or -L never has gaps.
_RELATIVE = re.compile(rb"\s*\(0{1,9}\.0{6,9}\)")
_FEWEST_TIMES = 7  # So many gaps come in rising order once in 5,000 captures.
_MOST_SETBACKS = 0.2  # of a clock's steps


def read_candump(source: LogStream, stats: ReadStats) -> Iterator[Records]:
    has_times: bool | None = None
    has_gaps, elapsed_ns = False, 0
    for first, block in text_blocks(source, stats):
        text = undecorated(block).encode()
        records, causes, is_relative = _parse(text, first, stats)
        is_timed = ~np.isnan(records["t_s"])
        if has_times is None and len(records):
            has_times = bool(is_timed.mean() >= 0.5)
            if has_times and is_relative:
                has_gaps, notes = _are_gaps(records[is_timed])
                stats.notes += notes
        if has_times and not is_timed.all():
            causes |= dict.fromkeys((records["place"][~is_timed] - first).tolist(), "has no time")
            records = records[is_timed]
        elif not has_times:
            records["t_s"] = np.nan
        if has_gaps and len(records):
            times_ns = elapsed_ns + np.rint(records["t_s"] * 1e9).astype(np.int64).cumsum()
            records["t_s"], elapsed_ns = times_ns / 1e9, times_ns[-1]
        lines = block.split("\n") if causes else []
        for row in sorted(causes):
            stats.add_malformed(first + row, causes[row], lines[row])
        yield records


def _parse(text: bytes, first: int, stats: ReadStats) -> tuple[Records, dict[int, str], bool]:
    """Return the frames, why each other row is no frame, and whether times may be -td or -tz."""
    shapes = shape_of(text).split(b"\n")
    numbers: dict[bytes, int] = defaultdict(itertools.count().__next__)
    kinds = np.fromiter(map(numbers.__getitem__, shapes), np.int32, len(shapes))
    sizes = np.array([len(shape) + 1 for shape in numbers])[kinds]
    starts = sizes.cumsum() - sizes
    groups = np.split(kinds.argsort(kind="stable"), np.bincount(kinds).cumsum()[:-1])

    records = np.zeros(len(shapes), RECORD_DTYPE)
    is_frame = np.zeros(len(shapes), bool)
    causes: dict[int, str] = {}
    is_relative = False
    for shape, rows in zip(numbers, groups, strict=True):
        if is_remark(shape):
            continue
        if not (layout := layout_of(shape)):
            causes |= dict.fromkeys(rows.tolist(), why_no_frame(shape))
            continue
        lines = sliding_window_view(np.frombuffer(text, np.uint8), len(shape))[starts[rows]]
        is_frame[rows] = True
        is_relative |= _RELATIVE.match(shape) is not None and "count" in layout.spans
        for cause, is_flawed in _fill(records, rows, lines, layout, stats).items():
            is_frame[rows[is_flawed]] = False
            causes |= dict.fromkeys(rows[is_flawed].tolist(), cause)
    records["place"] = first + np.arange(len(shapes))
    return records.compress(is_frame), causes, is_relative


def _fill(
    records: Records,
    rows: NDArray[np.intp],
    lines: Characters,
    layout: LineLayout,
    stats: ReadStats,
) -> Flaws:
    parts = {name: lines[:, span] for name, span in layout.spans.items()}
    records["t_s"][rows], is_untimely = _times_s(parts, len(rows))
    records["channel"][rows] = _channels(parts.get("channel"), stats)

    ident, is_long = _number(parts["id"], 16), parts["id"].shape[1] == 8
    is_error = ident & ERROR_FLAG != 0
    records["id"][rows] = ident & MAX_EXTENDED_ID
    if is_long:
        records["is_error"][rows], records["is_extended"][rows] = is_error, ~is_error

    is_remote = "remote" in parts or "request" in parts
    is_fd = "fd_flags" in parts or ("count" in parts and parts["count"].shape[1] == 2)
    records["is_remote"][rows], records["is_fd"][rows] = is_remote, is_fd
    if "fd_flags" in parts:
        flags = _number(parts["fd_flags"], 16)
        records["is_bitrate_switched"][rows] = flags & 1
        records["is_error_passive"][rows] = flags & 2
    elif is_fd:
        records["is_bitrate_switched"][rows] = "switched" in parts
        records["is_error_passive"][rows] = "passive" in parts

    digits = _DIGIT.take(lines[:, layout.digits[: 2 * MAX_PAYLOAD]])
    records["data"][rows, : digits.shape[1] // 2] = digits[:, ::2] << 4 | digits[:, 1::2]
    given = len(layout.digits) // 2
    stated = parts.get("count", parts.get("asked"))
    length = np.full(len(rows), given) if stated is None else _number(stated, 10)
    records["length"][rows] = length
    return {
        "not a time": is_untimely,
        "identifier out of range": ident > (2 * ERROR_FLAG - 1 if is_long else MAX_STANDARD_ID),
        "more bytes than a frame holds": length > (MAX_PAYLOAD if is_fd else 8),
        "not as many bytes as it states": (length != given) & (not is_remote),
    }


def _times_s(
    parts: dict[str, Characters], count: int
) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """The times, and which of them are invalid."""
    times_s = np.full(count, 0.0 if "date" in parts else np.nan)
    is_wrong = np.zeros(count, bool)
    if (digits := parts.get("seconds", parts.get("fraction"))) is not None:
        is_wrong = digits.max(axis=1) > ord("9")
        times_s = _decimal(np.minimum(digits, ord("9")))
    if "date" in parts:
        dates, which = np.unique(_strings(parts["date"]), return_inverse=True)
        times_s += np.array([_epoch_s(date) for date in dates])[which]
        is_wrong |= np.isnan(times_s)
    return times_s, is_wrong


def _decimal(text: Characters) -> NDArray[np.float64]:
    whole, _, fraction = text[0].tobytes().partition(b".")
    if len(whole) <= 10 and len(fraction) <= 6:  # Two exact floats, so the quotient rounds once.
        digits = text[:, text[0] != ord(".")]
        return _number(digits, 10) / 10.0 ** len(fraction)
    return _strings(text).astype(float)


def _epoch_s(date: bytes) -> float:
    """Seconds since 1970. candump names no time zone, so the date is taken as UTC."""
    try:
        return datetime.fromisoformat(date.decode()).replace(tzinfo=UTC).timestamp()
    except ValueError:
        return np.nan


def _channels(names: Characters | None, stats: ReadStats) -> NDArray[np.intp] | int:
    if names is None:
        return stats.channel("")
    strings = _strings(names)
    numbers = np.full(len(strings), -1)
    while numbers[row := numbers.argmin()] < 0:  # A few names: this beats sorting them.
        numbers[strings == strings[row]] = stats.channel(strings[row].decode())
    return numbers


def _number(digits: Characters, base: int) -> NDArray[np.int64]:
    return _DIGIT.take(digits) @ base ** np.arange(digits.shape[1], dtype=np.int64)[::-1]


def _strings(characters: Characters) -> NDArray[np.bytes_]:
    return np.ascontiguousarray(characters).view(f"S{characters.shape[1]}")[:, 0]


def _are_gaps(records: Records) -> tuple[bool, list[str]]:
    """Whether these times are gaps (-td), which print just like -tz; and notes for the user.

    A clock rises, from one frame to the next and over a long stretch. Frames of one burst may
    share a time, or a clock be set back, but either fails only one of the two. Gaps fail both.
    """
    if not records["t_s"].any():
        return False, []
    # candump takes its channels in turn, so only within one are the frames in order.
    rest = records[1:] if records["t_s"][0] == 0 else records
    times_s = rest["t_s"][rest["channel"] == np.bincount(rest["channel"]).argmax()]
    lags = (1, max(len(times_s) // 4, 1))
    if len(times_s) > 1 and all(
        np.mean(times_s[lag:] <= times_s[:-lag]) > _MOST_SETBACKS for lag in lags
    ):
        note = "its times are gaps (candump -td), and were added up"
        if records["t_s"][0]:
            note += "; it does not begin at 0, and the time of lines that were taken out is lost"
        return True, [note]
    if len(records) > 2 and len(times_s) < _FEWEST_TIMES:
        return False, ["has too few frames to tell candump -tz from -td; its times stay as written"]
    return False, []
