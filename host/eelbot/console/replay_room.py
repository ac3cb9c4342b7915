"""The console of a log. Each page has its own place in it, and nothing is sent anywhere."""

import math
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..analysis.capture import Capture
from ..analysis.layout import fitting_robot, wrong_file
from ..analysis.story import read_journal
from ..logs import Frames
from ..logs.notes import notes_beside
from ..logs.reading import Log
from ..protocol.schema import Reason
from ..robot import Robot
from ..trace import Event, most_needed
from .health import alert, in_plain_words
from .logbook import MOST_EVENTS
from .messages import Look, Message
from .page import Page
from .picture import Picture
from .room import Room
from .tape import Tape
from .tether import LOST_S

_STICK_MOVE = re.compile(r"(broadcast, )?\w+ = ")
_YEAR_2000_S = 946_684_800  # An earlier timestamp is no date.

Span = tuple[float | None, float | None]  # The page's times count from its start.


class ReplayRoom(Room):
    def __init__(
        self,
        log: Log,
        given: Robot | None,
        hello: dict[str, Any],
        span_s: Span,
        on_progress: Callable[[float], None],
    ) -> None:
        super().__init__(hello | {"source": str(log.path)}, {})

        def parts() -> Iterator[Frames]:
            for frames in log.robot_frames():
                on_progress(log.progress)
                yield frames

        capture = Capture(str(log.path), parts(), *span_s)
        robot, tape = fitting_robot(capture, given), Tape()
        self.doubt = wrong_file(log, capture, robot)
        first_s = float(capture.frames["t_s"][0])
        # By the log's clock, which is that of the notes and of any video.
        t_s = capture.frames["t_s"] - first_s
        tape.add_log(t_s, capture.frames)
        self._path, self._duration_s = log.path, float(t_s.max())
        notes = [Event(note.t_s, "note", note.text) for note in notes_beside(log.path)]
        told = read_journal(capture, robot).events
        # The sticks have their own display, and would bury the rest.
        story = [in_plain_words(one) for one in told if not _STICK_MOVE.match(one.text)]
        events = [replace(one, t_s=round(one.t_s - capture.start_s, 3)) for one in story + notes]
        # A note may come long after the last frame, to say why the link died.
        last_s = math.inf if span_s[1] is None else self._duration_s + LOST_S
        within = [one for one in events if 0 <= one.t_s <= last_s]
        self._story = most_needed(within, MOST_EVENTS)
        picture = Picture(tape, robot)
        picture.track.extend(self._duration_s)
        start_utc_s = first_s if first_s > _YEAR_2000_S else None
        self._begin(
            picture, {"folder": None, "start_utc_s": start_utc_s, "duration_s": self._duration_s}
        )

    async def step(self) -> None:
        pass

    def log_path(self) -> Path:
        return self._path

    def _obey(self, page: Page, message: Message) -> None:
        if isinstance(message, Look):
            page.ask("view", lambda: self._view(self._time_s(message.t_s)))
        else:
            page.tell("refused", "This is a replay: there is no robot to command.")

    def _view(self, t_s: float) -> dict[str, Any]:
        assert self.picture
        robot = self.picture.at(t_s)
        if self.doubt:
            robot["alerts"].append(alert("warning", Reason("robot_file", self.doubt, "")))
        is_lost = (t_s if robot["age_s"] is None else robot["age_s"]) > LOST_S
        cause = "The log holds nothing from the head here." if is_lost else None
        return {
            "type": "view",
            "clock_s": time.monotonic(),
            "t_s": t_s,
            "pages": len(self.pages),
            "events": len(self._story),
            "link": {"state": "lost" if is_lost else "up", "cause": cause},
            "helm": None,
            "recording": False,
            "robot": robot,
        }

    def _time_s(self, asked_s: float | None) -> float:
        return min(asked_s or 0.0, self._duration_s)

    def _events(self) -> list[Event]:
        return self._story
