"""What has happened in a live dive: the robot's events, the console's, and the pilot's notes."""

from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import UTC, datetime
from typing import Any

from ..journal import Journal
from ..logs.notes import Note, append_note
from ..protocol.choices import FAULT
from ..protocol.frames import HEAD_STATUS, NODE_STATUS
from ..trace import Event
from .health import CONDITIONS, in_plain_words, plain, warning_flags
from .tether import Tether

MOST_EVENTS = 1000
_MOST_NOTES = 1000  # so that the file stays under the size that is read back


class Logbook:
    def __init__(self, tether: Tether) -> None:
        self.count = 0  # of all events so far
        self._tether = tether
        self._events: deque[Event] = deque(maxlen=MOST_EVENTS)
        self._journal: Journal | None = None
        self._was_up = True
        self._present: set[str] = set()
        self._notes = self._marks = 0
        self._pen = ThreadPoolExecutor(1)  # A stalled disk must hold up nobody.

    def events(self) -> list[Event]:
        return sorted(self._events.copy(), key=lambda event: event.t_s)

    def add(self, kind: str, text: str, t_s: float | None = None) -> None:
        self._events.append(Event(round(t_s or self._tether.t_s() or 0, 3), kind, text))
        self.count += 1

    def follow(self, t_s: float) -> None:
        """Call many times a second."""
        tether, tape = self._tether, self._tether.tape
        assert tether.robot
        journal = self._journal = self._journal or Journal(tether.robot)
        if head := tape.latest(HEAD_STATUS, 0, t_s):
            journal.note_fault(t_s, 0, head["fault"], head["fault_node"], head["fault_motor"])
            journal.note_state(t_s, head["state"])
        for node in range(1, tether.robot.nodes + 1):
            if status := tape.latest(NODE_STATUS, node, t_s):
                journal.note_fault(t_s, node, status["fault"], node, status["fault_motor"])
        if flags := warning_flags(tape, t_s):
            journal.note_warnings(t_s, flags)
            present = {name for name in CONDITIONS if flags.get(name)}
            # The head keeps only the first cause, but a leak that follows it is news too.
            for name in sorted(present - self._present - {FAULT.name_of(head.get("fault", 0))}):
                self.add("fault", plain(name), t_s)
            self._present = present
        for event in map(in_plain_words, journal.events):
            self.add(event.kind, event.text, t_s)
        journal.events.clear()
        if tether.is_up != self._was_up:
            self._was_up = not self._was_up
            self.add("gap", "Link back" if self._was_up else "Link lost", t_s)

    def write(self, t_s: float, text: str | None) -> "Future[dict[str, Any]]":
        """A note, or with no text the next mark. The result is what the writer's page is told."""
        return self._pen.submit(self._write, t_s, text)

    def _write(self, t_s: float, text: str | None) -> dict[str, Any]:
        folder, start_utc_s = self._tether.folder, self._tether.start_utc_s
        assert folder and start_utc_s
        if self._notes == _MOST_NOTES:
            return _refusal(f"A dive holds {_MOST_NOTES:,} notes and marks at the most.")
        t_s, words = round(t_s, 3), text or f"Mark {self._marks + 1}"
        utc = datetime.fromtimestamp(round(start_utc_s + t_s, 3), UTC)
        try:
            append_note(folder.path, Note(t_s=t_s, utc=utc, text=words))
        except OSError as error:
            return _refusal(f"The note was not saved in {folder.path}: {error.strerror}.")
        self._notes += 1
        self._marks += text is None
        self.add("note", words, t_s)
        return {"type": "noted", "t_s": t_s, "utc_s": utc.timestamp(), "text": words}


def _refusal(text: str) -> dict[str, Any]:
    return {"type": "notice", "level": "refused", "text": text}
