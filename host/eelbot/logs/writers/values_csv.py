"""Writes decoded values as CSV, a row for each value, in the log's order."""

import math
from functools import lru_cache
from typing import BinaryIO

import numpy as np

from ..arrays import Records
from ..decoding.decoder import Decoded, Decoder
from ..signals import Values

HEADER = "t_s,bus,message,signal,value,unit\n"
_ROWS_AT_ONCE = 50_000


def write_csv(file: BinaryIO, decoder: Decoder) -> None:
    file.write(HEADER.encode())
    for records, messages in decoder.chunks():
        starts, ends = _rows(records, messages, decoder.log.stats.channels)
        for first in range(0, len(ends), _ROWS_AT_ONCE):
            some = slice(first, first + _ROWS_AT_ONCE)
            pieces = [""] * (2 * len(ends[some]))
            pieces[::2], pieces[1::2] = starts[some].tolist(), ends[some].tolist()
            file.write("".join(pieces).encode())


def _rows(records: Records, messages: list[Decoded], channels: list[str]) -> tuple[Values, Values]:
    """Each row in two pieces. Formatting is what costs, so a piece is made once and shared."""
    sizes = np.zeros(len(records), np.intp)
    for message in messages:
        for series in message.series:
            sizes[series.rows] += 1
    free = sizes.cumsum() - sizes  # by frame, where its next row goes
    ends = np.empty(sizes.sum(), object)
    for message in messages:
        for series in message.series:
            before = f"{_cell(message.definition.name)},{_cell(series.name)},"
            after = f",{_cell(series.unit)}\n"
            values, which = np.unique(series.values, return_inverse=True)
            texts = [f"{before}{value}{after}" for value in values.tolist()]
            ends[free[series.rows]] = np.array(texts, object)[which]
            free[series.rows] += 1
    buses = [f",{_cell(name)}," for name in channels]
    pairs = zip(_times(records["t_s"]), records["channel"].tolist(), strict=True)
    starts = np.array([time + buses[channel] for time, channel in pairs], object)
    return starts.repeat(sizes), ends


def _times(times_s: Values) -> list[str]:
    """To the microsecond, as logs have them, unless that would change one."""
    texts = [f"{t_s:.6f}" for t_s in times_s.tolist()]
    with np.errstate(over="ignore"):
        others = np.flatnonzero(times_s.round(6) != times_s)
    for row in others:
        t_s = times_s[row]
        texts[row] = "" if math.isnan(t_s) else np.format_float_positional(t_s, min_digits=6)
    return texts


@lru_cache(maxsize=4096)
def _cell(text: str) -> str:
    if len(text) > 1 and text.lstrip().startswith(("=", "+", "-", "@")):
        text = "'" + text  # A spreadsheet would run it as a formula.
    is_plain = not any(character in text for character in ',;"\t\r\n')
    return text if is_plain else '"' + text.replace('"', '""') + '"'
