"""A log's frames to physical values, a chunk at a time, with an account of those that give none."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .database import EXTENDED, Database, Definition, Node
from .reading import Log
from .records import KEPT, Damage, Records
from .signals import Field, Payloads, Values

Rows = NDArray[np.intp]  # of a chunk, rising
_LISTED_IDS = 100


@dataclass(frozen=True)
class Series:
    field: Field
    rows: Rows  # all of its message's, unless it is multiplexed
    values: Values


@dataclass(frozen=True)
class Decoded:
    """All of one message's frames in a chunk."""

    definition: Definition
    rows: Rows
    series: list[Series]


class Decoder:
    def __init__(self, log: Log, database: Database) -> None:
        self._log = log
        self._database = database
        self._counts = dict.fromkeys(("decoded", "unknown", "remote", "short", "values"), 0)
        self._short: list[Damage] = []
        self._unknown: dict[tuple[int, str], dict[str, Any]] = {}

    def chunks(self) -> Iterator[tuple[Records, list[Decoded]]]:
        for records in self._log.chunks():
            is_remote = records["is_remote"] & ~records["is_error"]
            self._counts["remote"] += int(is_remote.sum())
            rows = np.flatnonzero(~is_remote & ~records["is_error"])
            keys = (records["id"] + np.uint32(EXTENDED) * records["is_extended"])[rows]
            found = (self._decode(records, key, rows[own]) for key, own in _grouped(keys))
            yield records, [decoded for decoded in found if decoded]

    def summary(self) -> dict[str, Any]:
        """frames = decoded + unknown + error_frames + remote_frames + short_frames."""
        log, counts = self._log, self._counts
        damage = sorted(log.damage + self._short)
        return {
            "frames": log.counts.frames,
            "decoded": counts["decoded"],
            "unknown": counts["unknown"],
            "error_frames": log.counts.error_frames,
            "malformed": log.counts.malformed + counts["short"],
            "remote_frames": counts["remote"],
            "short_frames": counts["short"],
            "values": counts["values"],
            "format": log.format,
            "channels": sorted(log.channels),
            "malformed_at": [{log.place_name: d.place, "cause": d.cause} for d in damage],
            "unknown_at": sorted(self._unknown.values(), key=lambda entry: entry[log.place_name]),
            "error_frames_at": [{log.place_name: place} for place in log.error_places],
            "notes": log.notes,
        }

    def _decode(self, records: Records, key: int, rows: Rows) -> Decoded | None:
        if not (definition := self._database.get(key)):
            self._note_unknown(records, key, rows, "not in the database")
            return None
        lengths, fd_lengths = records["length"][rows], definition.fd_lengths
        takes_fd = (lengths >= fd_lengths.start) & (lengths < fd_lengths.stop)
        is_alien = records["is_fd"][rows] & ~takes_fd
        self._note_unknown(records, key, rows[is_alien], f"FD, which {definition.name} is not")
        is_short = ~is_alien & (lengths < definition.length)
        self._note_short(records, rows[is_short], definition)
        rows = rows[~is_alien & ~is_short]

        payloads = records["data"][:, : definition.length]
        series, lost = _walk(definition.nodes, payloads[rows], rows)
        if len(lost):  # As with cantools, such a frame gives no value at all.
            self._note_unknown(records, key, lost, f"a multiplexer that {definition.name} lacks")
            rows = np.setdiff1d(rows, lost)
            series, _ = _walk(definition.nodes, payloads[rows], rows)
        self._counts["decoded"] += len(rows)
        self._counts["values"] += sum(len(one.rows) for one in series)
        return Decoded(definition, rows, series) if len(rows) else None

    def _note_short(self, records: Records, rows: Rows, definition: Definition) -> None:
        self._counts["short"] += len(rows)
        for place, length in records[["place", "length"]][rows[:KEPT]].tolist():
            cause = f"{definition.name} has {length} of its {definition.length} bytes"
            self._short = sorted([*self._short, Damage(place, cause, self._log.place_name)])[:KEPT]

    def _note_unknown(self, records: Records, key: int, rows: Rows, cause: str) -> None:
        if not len(rows):
            return
        self._counts["unknown"] += len(rows)
        if (key, cause) in self._unknown:
            self._unknown[key, cause]["frames"] += len(rows)
        elif len(self._unknown) < _LISTED_IDS:
            self._unknown[key, cause] = {
                self._log.place_name: int(records["place"][rows[0]]),
                "id": f"0x{key - EXTENDED:08X}" if key >= EXTENDED else f"0x{key:03X}",
                "frames": len(rows),
                "cause": cause,
            }


def _grouped(keys: Values) -> Iterator[tuple[Any, Rows]]:
    """Each key with where it is, in order of first appearance."""
    order = keys.argsort(kind="stable")
    ordered = keys[order]
    groups = np.split(order, np.flatnonzero(ordered[1:] != ordered[:-1]) + 1) if len(keys) else []
    for group in sorted(groups, key=lambda group: group[0]):
        yield keys.item(group[0]), group


def _walk(nodes: list[Node], payloads: Payloads, rows: Rows) -> tuple[list[Series], Rows]:
    """The signals that these frames hold, and the rows where a multiplexer selects nothing."""
    series, lost = [], rows[:0]
    for node in nodes:
        values = node.field.values(payloads)
        series.append(Series(node.field, rows, values))
        if not node.branches:
            continue
        for value, own in _grouped(values):
            branch = node.branches.get(value // 1)
            found, more = (
                ([], rows[own]) if branch is None else _walk(branch, payloads[own], rows[own])
            )
            series += found
            lost = np.union1d(lost, more)
    return series, lost
