"""Keep a live dive's timeline up to date, with the console's own events and the pilot's notes."""

import time
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from eelbot.logs.annotations import Note, append_note
from eelbot.logs.arrays import records_of, robot_frames_of
from eelbot.logs.timeline import Observations, Timeline
from eelbot.logs.timeline.silences import timeline_version
from eelbot.logs.trace import Event
from eelbot.protocol.frames import HEAD_STATUS

from .reconnect import RobotConnection

_REST_FACTOR = 4  # It then waits so many times as long as a rebuild took.
_MOST_NOTES = 1000  # so that the file stays under the size that is read back


class EventLog:
    def __init__(self, connection: RobotConnection) -> None:
        self.count = 0  # It rises whenever the timeline changes.
        self._timeline: Timeline | None = None
        self._connection = connection
        self._seen = Observations(keeps_sticks=False)
        self._version: object = None
        self._rest_until_s = 0.0
        self._was_up = True
        self._events_followed = 0  # These are older than any frame that has not been taken yet.
        self._notes = self._marks = 0
        self._writer = ThreadPoolExecutor(1)  # A stalled disk must not delay the pilot.

    def add(self, kind: str, text: str) -> None:
        """Record an event of the console itself, here and in the run folder."""
        self._seen.events.append(Event(round(self._connection.t_s() or 0, 3), kind, text))
        if self._connection.folder:
            self._connection.folder.add_event(kind, text)

    def follow(self, t_s: float) -> Timeline:
        """Take in the new frames, and rebuild the timeline if it changed. Call it often."""
        connection, seen = self._connection, self._seen
        assert connection.robot
        arrivals = [connection.arrivals.popleft() for _ in range(len(connection.arrivals))]
        records = records_of([one for _, one in arrivals])
        records["t_s"] = [at_s for at_s, _ in arrivals]
        seen.add(robot_frames_of(records))
        # A stalled robot's clock stood still, so date the events of the stall by its next status.
        beats_s = (at_s for at_s, one in arrivals if one.arbitration_id == HEAD_STATUS.ident)
        back_s = next(beats_s, round(connection.t_s() or t_s, 3))
        for row in range(self._events_followed - 1, -1, -1):
            if seen.events[row].t_s <= back_s:
                break
            seen.events[row] = replace(seen.events[row], t_s=back_s)
        if connection.is_up != self._was_up:
            self._was_up = not self._was_up
            self.add("gap", "Link back" if self._was_up else "Link lost")
        self._events_followed = len(seen.events)
        version, start_s = timeline_version(seen, t_s), time.monotonic()
        if not self._timeline or (version != self._version and start_s > self._rest_until_s):
            self._timeline, self._version = Timeline(seen, connection.robot, t_s), version
            self._rest_until_s = start_s + _REST_FACTOR * (time.monotonic() - start_s)
            self.count += 1
        return self._timeline

    def write(self, t_s: float, text: str | None) -> "Future[dict[str, Any]]":
        """A note, or with no text the next mark. The result is the reply to the page."""
        assert self._connection.folder
        return self._writer.submit(self._write, t_s, self._connection.folder.log_s(), text)

    def _write(self, t_s: float, log_s: float, text: str | None) -> dict[str, Any]:
        folder, start_utc_s = self._connection.folder, self._connection.start_utc_s
        assert folder and start_utc_s
        if self._notes == _MOST_NOTES:
            return _refusal(f"A dive holds {_MOST_NOTES:,} notes and marks at the most.")
        t_s, words = round(t_s, 3), text or f"Mark {self._marks + 1}"
        utc = datetime.fromtimestamp(round(start_utc_s + log_s, 3), UTC)
        try:
            append_note(folder.path, Note(t_s=log_s, utc=utc, text=words))
        except OSError as error:
            return _refusal(f"The note was not saved in {folder.path}: {error.strerror}.")
        self._notes += 1
        self._marks += text is None
        self._seen.events.append(Event(t_s, "note", words))
        return {"type": "noted", "t_s": t_s, "utc_s": utc.timestamp(), "text": words}


def _refusal(text: str) -> dict[str, Any]:
    return {"type": "notice", "level": "refused", "text": text}
