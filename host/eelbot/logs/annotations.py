"""Reads and writes the two files beside a run's log: host events, and the pilot's notes."""

import json
import math
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Literal

import tomli_w
from pydantic import Field

from eelbot.common.errors import naming_file
from eelbot.common.output import replace_whole
from eelbot.common.toml_file import Table, load

from .readers.log import Log
from .trace import Event

EVENTS_FILE = "events.jsonl"
_KINDS = ("command", "gap", "refusal", "warning")
_NOTES_FILE = "notes.toml"


class Note(Table):
    t_s: float = Field(ge=0)  # after the log's first frame
    utc: datetime | None = None
    text: str

    @classmethod
    def _tidy_text(cls, key: str, text: str) -> str:
        return text  # It may have several lines.


class _Notes(Table):
    format: Literal[1] = 1
    note: tuple[Note, ...] = ()


def notes_beside(log: Log) -> tuple[Note, ...]:
    """The pilot's notes, if this is a run folder's log."""
    path = log.run_file(_NOTES_FILE)
    return load(_Notes, path, "notes").note if path else ()


def append_note(folder: Path, note: Note) -> None:
    """Add a note to notes.toml. If that raises `OSError`, the file stays as it was."""
    path = folder / _NOTES_FILE
    before = path.read_bytes() if path.exists() else b"format = 1\n"
    added = f"\n[[note]]\n{tomli_w.dumps(note.model_dump(exclude_none=True))}"
    replace_whole(path, [before, added.encode()])


def event_line(event: Event) -> str:
    """A line of events.jsonl. Its time counts from the log's first frame, by the log's clock."""
    return json.dumps({"t_s": event.t_s, "kind": event.kind, "text": event.text}) + "\n"


def events_beside(log: Log) -> Iterator[Event]:
    """The events of a run folder's log. A line that a kill has cut short is only noted."""
    if not (path := log.run_file(EVENTS_FILE)):
        return
    with naming_file(path):
        lines = path.read_bytes().splitlines()
    damaged = []
    for number, line in enumerate(lines, 1):
        try:
            fields = json.loads(line)
            event = Event(float(fields["t_s"]), fields["kind"], fields["text"])
            if not (0 <= event.t_s < math.inf and event.kind in _KINDS and event.text.strip()):
                raise ValueError
            yield event
        except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError):
            damaged += [number] * bool(line.strip())
    if damaged:
        more = f", like {len(damaged) - 1} more" if damaged[1:] else ""
        log.stats.notes.append(
            f"{EVENTS_FILE}, line {damaged[0]}: is no event, and was left out{more}."
        )
