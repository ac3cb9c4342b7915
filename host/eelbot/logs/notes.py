"""A run folder's notes.toml: what the pilot wrote down or marked, and when."""

from datetime import datetime
from pathlib import Path
from typing import Literal

import tomli_w
from pydantic import Field

from eelbot.common.output import replace_whole
from eelbot.common.toml_file import Table, load

_FILE = "notes.toml"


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


def notes_beside(log: Path) -> tuple[Note, ...]:
    """Only a run folder's log has any."""
    path = log.with_name(_FILE)
    return load(_Notes, path, "notes").note if log.name == "can.log" and path.exists() else ()


def append_note(folder: Path, note: Note) -> None:
    """It raises `OSError`, and then leaves the file as it was."""
    path = folder / _FILE
    before = path.read_bytes() if path.exists() else b"format = 1\n"
    added = f"\n[[note]]\n{tomli_w.dumps(note.model_dump(exclude_none=True))}"
    replace_whole(path, [before, added.encode()])
