"""Stay connected to one robot, reconnect when the link is lost, and record it all in one folder."""

import math
import threading
from collections import deque
from collections.abc import Callable
from typing import Any

from eelbot.common.errors import EelError, InputError
from eelbot.live.connected_robot import ConnectedRobot
from eelbot.live.identity import reported_digest
from eelbot.live.recording import LiveRecording
from eelbot.live.session import Session
from eelbot.logs.clock import LiveClock
from eelbot.logs.history import FrameHistory
from eelbot.logs.writers.run_folder import Destination
from eelbot.model.robot import Robot
from eelbot.protocol.frames import HEAD_STATUS, IDENTITY
from eelbot.protocol.wire import Message, Wire, is_robot_frame, now_s

from .messages import LONGEST_PLOT_S

LOST_S = 0.7  # of silence from the head
_RETRY_S = 0.25
_POLL_S = 0.05


class RobotConnection:
    """A thread connects and reconnects. The constructor opens the wire once, and may raise."""

    def __init__(
        self,
        open_wire: Callable[[], Wire],
        given: Robot | None,
        destination: Destination,
        facts: dict[str, Any],
    ) -> None:
        self.history = FrameHistory(LONGEST_PLOT_S)
        self.clock = LiveClock()
        self.arrivals: deque[tuple[float, Message]] = deque()  # for the event log to take
        self._recording = threading.Lock()
        self.session: Session | None = None  # whenever a wire is open
        self.robot: Robot | None = None  # Like the next two, known from the first contact on.
        self.folder: LiveRecording | None = None
        self.start_utc_s: float | None = None  # of the log's first frame
        self.failure: EelError | None = None  # The dive could not begin.
        self.lost_frames = 0
        self.was_heard_last = False  # as the console closed
        self.robot_file_warnings: list[str] = []  # how the robot differs from the given file
        self._digests: tuple[object, ...] = ()  # of its robot file, to recognise it again
        self._open_wire, self._given = open_wire, given
        self._built: Robot | None = None  # without its stored settings
        self._destination, self._facts = destination, facts
        self._cause: str | None = None
        self._is_identified = False  # Our robot is at the end of this wire.
        self._is_closing = threading.Event()
        wire = open_wire()
        self.name = wire.name
        self._thread = threading.Thread(target=self._run, args=(wire,), daemon=True)
        self._thread.start()

    @property
    def is_up(self) -> bool:
        session = self.session
        if not (session and self._is_identified) or session.failure:
            return False
        return (session.monitor.age_s(HEAD_STATUS) or 0) < LOST_S

    def t_s(self) -> float | None:
        """On the run's clock, as the history and the timeline are."""
        return self.clock.at_s(now_s())

    def shown(self) -> dict[str, Any]:
        if self.is_up:
            return {"state": "up", "cause": None}
        if not self.folder:
            return {"state": "waiting", "cause": self._cause}
        return {"state": "lost", "cause": self._cause or f"{self.name}: the head has fallen silent"}

    def close(self) -> None:
        """Disarm, see the motors off, and close the log."""
        self._is_closing.set()
        self._thread.join()
        if self.folder:
            self.folder.recorder.close()

    def _run(self, first: Wire) -> None:
        wire: Wire | None = first
        while True:
            try:
                self._follow(Session(wire or self._open_wire()))
            except EelError as error:
                self._cause = str(error)
            wire = None
            if self.failure or self._is_closing.wait(_RETRY_S):
                return

    def _follow(self, session: Session) -> None:
        session.lease_s, self.session = -math.inf, session
        early: list[Message] = []  # kept back until the robot is identified
        session.on_messages = early.extend
        try:
            session.wait_for(lambda: session.monitor.state or self._is_closing.is_set())
            if self._is_closing.is_set():
                return
            live = self._identify(session)
            with session.changed:
                session.on_messages = self._record
                self._record(early)
                early.clear()
            self._is_identified, self._cause = True, None
            while not self._is_closing.wait(_POLL_S):
                session.check()
            session.lease_s = math.inf  # for our own disarm
            live.disarm_and_wait()
            self.was_heard_last = self.is_up
        finally:
            self._is_identified, self.session = False, None
            session.close()
            self.lost_frames += session.lost_frames

    def _identify(self, session: Session) -> ConnectedRobot:
        live = ConnectedRobot(session, self._built or self._given)
        digests = session.monitor.values(IDENTITY).get("robot"), reported_digest(session.monitor)
        pairs = zip(digests, self._digests, strict=True)
        if not self.folder:
            try:
                live.identified.check(self.robot_file_warnings.append)
            except InputError as error:
                self.failure = error
                raise
            self._digests, self._built = digests, live.robot
            self._start_recording(live)
        elif any(None not in (now, first) and now != first for now, first in pairs):
            raise EelError(f"{self.name}: another robot is there now; restart the console")
        return live

    def _start_recording(self, live: ConnectedRobot) -> None:
        facts = self._facts | {"boards": live.versions()}
        try:
            facts["settings"] = live.read_settings()
        except EelError as error:  # A faulty robot is the one that most needs a pilot.
            facts |= {"settings": None, "settings_error": str(error)}
        try:
            live.check_record(self._destination)
            self.folder = LiveRecording(
                self._destination, {"robot.toml": live.robot}, facts | live.origin()
            )
        except EelError as error:
            self.failure = error
            raise
        self.robot = live.robot

    def _record(self, messages: list[Message]) -> None:
        assert self.folder
        with self._recording:  # What is sent comes from any thread.
            self.folder.recorder.add(messages)
            for one in filter(is_robot_frame, messages):
                t_s = self.clock.stamp(one)
                self.start_utc_s = self.start_utc_s or one.timestamp
                self.history.add(t_s, one.arbitration_id, one.data)
                self.arrivals.append((t_s, one))
