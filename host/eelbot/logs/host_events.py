"""A run folder's events.jsonl: what the host did or saw that no frame shows."""

import json
import math
from collections.abc import Iterator

from eelbot.common.errors import InputError

from .reading import Log
from .trace import Event

EVENTS_FILE = "events.jsonl"
_KINDS = ("command", "gap", "refusal", "warning")


def to_line(event: Event) -> bytes:
    """Its time is after the log's first frame, by the log's clock."""
    return json.dumps({"t_s": event.t_s, "kind": event.kind, "text": event.text}).encode() + b"\n"


def events_beside(log: Log) -> Iterator[Event]:
    """Only a run folder's log has any. A line that a kill cut short must not cost the report."""
    path = log.path.with_name(EVENTS_FILE)
    if log.path.name not in ("can.log", "can.log.gz") or not path.exists():
        return
    try:
        lines = path.read_bytes().splitlines()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    damaged = []
    for number, line in enumerate(lines, 1):
        try:
            told = json.loads(line)
            event = Event(float(told["t_s"]), told["kind"], told["text"])
            if not (0 <= event.t_s < math.inf and event.kind in _KINDS and event.text.strip()):
                raise ValueError
            yield event
        except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError):
            damaged += [number] * bool(line.strip())
    if damaged:
        more = f", like {len(damaged) - 1} more" if damaged[1:] else ""
        log.notes.append(f"{EVENTS_FILE}, line {damaged[0]}: is no event, and was left out{more}.")
