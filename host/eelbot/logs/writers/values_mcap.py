"""Writes decoded values as MCAP: for each message, a topic of JSON objects with a JSON Schema."""

import json
from typing import BinaryIO

import numpy as np
from mcap.writer import Writer

from eelbot.common.errors import InputError

from ..arrays import Records
from ..decoding.database import Definition
from ..decoding.decoder import Decoder
from ..readers.log import Log
from ..signals import Values

_LATEST_S = 9e9  # in nanoseconds, just within 63 bits


def write_mcap(file: BinaryIO, decoder: Decoder) -> None:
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
                    bus = log.stats.channels[channel]
                    topics[topic] = _register(writer, message.definition, topic, bus)
                topic_ids[message.rows[channels == channel]] = topics[topic]
            for series in message.series:
                members[series.rows] += _members(series.name, series.values)
        rows = np.flatnonzero(topic_ids)
        columns = (topic_ids[rows], _times_ns(log, records.take(rows)), members[rows])
        for topic_id, time_ns, text in zip(*(column.tolist() for column in columns), strict=True):
            writer.add_message(topic_id, time_ns, f"{{{text[1:]}}}".encode(), time_ns)
    writer.finish()  # type: ignore[no-untyped-call]


def _register(writer: Writer, definition: Definition, topic: str, channel: str) -> int:
    properties = {
        name: {"type": "number", "description": unit} for name, unit in definition.units.items()
    }
    schema = json.dumps({"type": "object", "properties": properties}).encode()
    schema_id = writer.register_schema(definition.name, "jsonschema", schema)
    return writer.register_channel(f"/{topic}", "json", schema_id, {"bus": channel})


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
