"""Writes a log's decoded values as CSV or as MCAP, for `eel decode`."""

import json
import math
from functools import lru_cache
from typing import BinaryIO

import numpy as np

from eelbot.common.errors import InputError

from ..arrays import Records
from ..decoding.database import Definition
from ..decoding.decoder import Decoded, Decoder
from ..readers.log import Log
from ..signals import Values

HEADER = "t_s,bus,message,signal,value,unit\n"
_ROWS_AT_ONCE = 50_000
_LATEST_S = 9e9  # in nanoseconds, just within 63 bits


def write_csv(file: BinaryIO, decoder: Decoder) -> None:
    """Write a row for each value, in the log's order."""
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
    """Format times to the microsecond, as logs have them, or finer where that would round one."""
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


def write_mcap(file: BinaryIO, decoder: Decoder) -> None:
    """Write a topic of JSON objects for each message, with a JSON Schema."""
    from mcap.writer import Writer

    writer = Writer(file)
    writer.start()
    log, topics = decoder.log, dict[str, int]()
    for records, messages in decoder.chunks():
        topic_ids = np.zeros(len(records), int)  # MCAP counts them from 1.
        members = np.full(len(records), "", object)
        for message in messages:
            channels = records["channel"][message.rows]
            for channel, topic in decoder.topics(message, records["channel"]):
                if topic not in topics:
                    name, schema = message.definition.name, _json_schema(message.definition)
                    schema_id = writer.register_schema(name, "jsonschema", schema)
                    bus = {"bus": log.stats.channels[channel]}
                    topics[topic] = writer.register_channel(f"/{topic}", "json", schema_id, bus)
                topic_ids[message.rows[channels == channel]] = topics[topic]
            for series in message.series:
                members[series.rows] += _members(series.name, series.values)
        rows = np.flatnonzero(topic_ids)
        columns = (topic_ids[rows], _times_ns(log, records.take(rows)), members[rows])
        for topic_id, time_ns, text in zip(*(column.tolist() for column in columns), strict=True):
            writer.add_message(topic_id, time_ns, f"{{{text[1:]}}}".encode(), time_ns)
    writer.finish()  # type: ignore[no-untyped-call]


def _json_schema(definition: Definition) -> bytes:
    units = definition.units.items()
    properties = {name: {"type": "number", "description": unit} for name, unit in units}
    return json.dumps({"type": "object", "properties": properties}).encode()


def _members(name: str, values: Values) -> Values:
    """`,"name":value` for each; nothing for an infinity or a NaN, which JSON lacks."""
    distinct, which = np.unique(values, return_inverse=True)
    before = f",{json.dumps(name)}:"
    texts = np.array([f"{before}{value}" for value in distinct.tolist()], object)
    texts[~np.isfinite(distinct.astype(float))] = ""
    return texts[which]


def _times_ns(log: Log, records: Records) -> Values:
    times_s = records["t_s"]
    if len(wrong := np.flatnonzero((times_s < 0) | (times_s > _LATEST_S))):
        place, t_s = records[["place", "t_s"]][wrong[0]]
        raise InputError(f"{log.path}, {log.place_name} {place}: MCAP cannot hold the time {t_s} s")
    fraction_s, whole_s = np.modf(times_s)
    # A float holds a date to a quarter of a microsecond: finer digits than that are noise.
    fraction_ns = np.where(
        whole_s < 1e6, np.rint(fraction_s * 1e9), np.rint(fraction_s * 1e6) * 1e3
    )
    return np.asarray(whole_s.astype(np.int64) * 10**9 + fraction_ns.astype(np.int64))
