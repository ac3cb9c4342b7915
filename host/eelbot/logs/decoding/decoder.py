"""Decodes a log a chunk at a time, and counts and locates the frames that give no values."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from eelbot.common.errors import InputError

from ..arrays import Records, robot_frames_of
from ..readers.log import Log
from ..readers.stats import KEPT, Damage
from ..signals import Values, grouped
from .database import EXTENDED, Database, Definition, Rows, keys_of, robot_database
from .recognition import looks_foreign, shows_the_heads_clock

_LISTED_IDS = 100
_WARNED_IDS = 10
_FOREIGN = "is not this robot's log; give its own database with --dbc FILE"
_SHARED = "most frames are not this robot's; any that has one of its identifiers is taken for it"


class SignalValues(NamedTuple):
    name: str
    unit: str
    rows: Rows  # of the chunk: all of its message's, unless it is multiplexed
    values: Values


class Decoded(NamedTuple):
    """All of one message's frames in a chunk."""

    definition: Definition
    rows: Rows
    series: list[SignalValues]


class Decoder:
    """Decodes one log. Another vehicle's log without a `dbc` is refused if `needs_values`."""

    def __init__(self, log: Log, dbc: Path | None, needs_values: bool) -> None:
        self.log = log
        self._has_dbc = dbc is not None
        self._database: Database = {}
        self._flaws: list[str] = []  # of the database
        if dbc:
            from .dbc import load_database  # cantools is slow to import.

            self._database, self._flaws = load_database(dbc)
        elif not _is_foreign(log):
            self._database = robot_database()
        elif needs_values:
            raise InputError(f"{log.path}: {_FOREIGN}")
        self._first_channels: dict[Definition, int] = {}
        self._counts = dict.fromkeys(("decoded", "unknown", "remote", "short", "values"), 0)
        self._short: list[Damage] = []
        self._unknown: dict[tuple[int, str], dict[str, Any]] = {}

    def chunks(self) -> Iterator[tuple[Records, list[Decoded]]]:
        for records in self.log.chunks():
            is_remote = records["is_remote"] & ~records["is_error"]
            self._counts["remote"] += int(is_remote.sum())
            rows = np.flatnonzero(~is_remote & ~records["is_error"])
            keys = keys_of(records)[rows]
            found = (self._decode(records, key, rows[own]) for key, own in grouped(keys))
            yield records, [decoded for decoded in found if decoded]

    def topics(self, message: Decoded, channels: Values) -> Iterator[tuple[int, str]]:
        """Each channel that has the message, with a name that differs from other channels'."""
        name = message.definition.name
        for channel, _ in grouped(channels[message.rows]):
            is_first = self._first_channels.setdefault(message.definition, channel) == channel
            yield channel, name if is_first else f"{name}_{self.log.stats.channels[channel]}"

    def warnings(self) -> Iterator[str]:
        """What a user should be told once all is decoded."""
        summary, path, place = self.summary(), self.log.path, self.log.place_name
        malformed, unknown = summary["malformed_at"], summary["unknown_at"][:_WARNED_IDS]
        errors = summary["error_frames_at"]
        located = [
            *((entry[place], f"malformed: {entry['cause']}") for entry in malformed),
            *((entry[place], _unknown(entry)) for entry in unknown),
            *((entry[place], "error frame") for entry in errors),
        ]
        yield from (f"{path}, {place} {number}: {what}" for number, what in sorted(located))
        unlisted = {
            "malformed": summary["malformed"] - len(malformed),
            "unknown": summary["unknown"] - sum(entry["frames"] for entry in unknown),
            "error frames": summary["error_frames"] - len(errors),
        }
        yield from (f"{path}: {count:,} more {kind}" for kind, count in unlisted.items() if count)
        yield from (f"{path}: {note}" for note in self._notes())
        yield from self._flaws

    def summary(self) -> dict[str, Any]:
        """frames = decoded + unknown + error_frames + remote_frames + short_frames."""
        log, counts = self.log, self._counts
        damage = sorted(log.stats.damage + self._short)
        return {
            "frames": log.stats.frames,
            "decoded": counts["decoded"],
            "unknown": counts["unknown"],
            "error_frames": log.stats.error_frames,
            "malformed": log.stats.malformed + counts["short"],
            "remote_frames": counts["remote"],
            "short_frames": counts["short"],
            "values": counts["values"],
            "format": log.format,
            "channels": sorted(log.stats.channels),
            "malformed_at": [{log.place_name: d.place, "cause": d.cause} for d in damage],
            "unknown_at": sorted(self._unknown.values(), key=lambda entry: entry[log.place_name]),
            "error_frames_at": [{log.place_name: place} for place in log.stats.error_places],
            "notes": [*self._notes(), *self._flaws],
        }

    def _notes(self) -> Iterator[str]:
        yield from self.log.stats.notes
        decoded, unknown = self._counts["decoded"], self._counts["unknown"]
        if not (self._has_dbc or self._database):
            yield _FOREIGN
        elif unknown and not decoded:
            yield "no frame could be decoded; --dbc FILE chooses the database"
        elif unknown > decoded and not self._has_dbc:
            yield _SHARED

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

        kept, columns = definition.decode(records["data"][:, : definition.length][rows])
        series = [
            SignalValues(name, unit, rows[columns[name][0]], columns[name][1])
            for name, unit in definition.units.items()
            if name in columns
        ]
        if len(kept) < len(rows):
            cause = f"a multiplexer that {definition.name} lacks"
            self._note_unknown(records, key, np.delete(rows, kept), cause)
            rows = rows[kept]
        self._counts["decoded"] += len(rows)
        self._counts["values"] += sum(len(one.rows) for one in series)
        return Decoded(definition, rows, series) if len(rows) else None

    def _note_short(self, records: Records, rows: Rows, definition: Definition) -> None:
        self._counts["short"] += len(rows)
        for place, length in records[["place", "length"]][rows[:KEPT]].tolist():
            cause = f"{definition.name} has {length} of its {definition.length} bytes"
            self._short = sorted([*self._short, Damage(place, cause, self.log.place_name)])[:KEPT]

    def _note_unknown(self, records: Records, key: int, rows: Rows, cause: str) -> None:
        if not len(rows):
            return
        self._counts["unknown"] += len(rows)
        if (key, cause) in self._unknown:
            self._unknown[key, cause]["frames"] += len(rows)
        elif len(self._unknown) < _LISTED_IDS:
            self._unknown[key, cause] = {
                self.log.place_name: int(records["place"][rows[0]]),
                "id": f"0x{key - EXTENDED:08X}" if key >= EXTENDED else f"0x{key:03X}",
                "frames": len(rows),
                "cause": cause,
            }


def _is_foreign(log: Log) -> bool:
    """Whether no part of the log is this robot's, which may join a shared bus late."""
    if shows_the_heads_clock(robot_frames_of(log.first_chunk)):
        return False
    is_foreign = looks_foreign(log.first_chunk)
    return is_foreign and not any(map(shows_the_heads_clock, log.robot_frames()))


def _unknown(entry: dict[str, Any]) -> str:
    more = f", and {entry['frames'] - 1:,} more like it" * (entry["frames"] > 1)
    return f"unknown: {entry['id']} ({entry['cause']}){more}"
