"""A script that hangs, or sits at a breakpoint, is no pilot."""

import contextlib
import logging
import threading
import time
from collections.abc import Callable, Iterator

from eelbot.common.errors import EelError

from .session import MOVING, Session

_DISARM_S = 1.0
_log = logging.getLogger(__name__)


class ScriptTimeout:
    """Disarms the robot once no call has been in progress for that long."""

    def __init__(
        self, session: Session, timeout_s: float, on_event: Callable[[str, str], None]
    ) -> None:
        self._on_event = on_event
        self._session, self._timeout_s = session, timeout_s
        self._lock = threading.RLock()  # No call begins halfway through the disarm.
        self._calls = 0
        self._last_s = time.monotonic()
        self._news: EelError | None = None

    @contextlib.contextmanager
    def call(self, tells: bool = True) -> Iterator[None]:
        """With `tells`, the first call after a timeout raises instead."""
        with self._lock:
            if tells and (news := self._news):
                self._news, self._last_s = None, time.monotonic()
                raise news
            self._calls += 1
        try:
            yield
        finally:
            with self._lock:
                self._calls -= 1
                self._last_s = time.monotonic()

    def watch(self) -> None:
        """Call many times a second, from a thread of its own."""
        session = self._session
        with self._lock:
            is_due = not self._calls and time.monotonic() - self._last_s > self._timeout_s
            if not (is_due and session.is_piloting and session.monitor.state in MOVING):
                return
            cause = f"the script made no call for {self._timeout_s:g} s"
            self._news = EelError(f"the robot was disarmed: {cause}; pause with wait(), not sleep")
            self._on_event("warning", f"{cause.capitalize()}: disarming")
            self._disarm()
        _log.warning(f"{cause}, so the robot was disarmed")

    def _disarm(self) -> None:
        session, answers = self._session, self._session.pilot.answers
        answers.clear()
        session.post({}, "disarm")
        with contextlib.suppress(EelError):
            if session.wait_for(lambda: answers and session.monitor.state not in MOVING, _DISARM_S):
                return
        session.is_piloting = False  # Then the silence stops it.
