"""What a live console and a replay share: the pages, and the answers to their questions."""

import asyncio
import itertools
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from aiohttp import web

from eelbot.logs.trace import most_needed

from ..client import Client, to_text
from ..messages import GaitSliders, Look, Message, PlotRequest
from ..piloting.presets import gait_controls
from ..telemetry.health import in_plain_words
from ..telemetry.view import Telemetry

_MOST_EVENTS = 1000


class ConsoleSession(ABC):
    _rest_share = 0  # after each answer, of the time that it took

    def __init__(self, hello: dict[str, Any], presets: Mapping[str, GaitSliders]) -> None:
        self.pages: list[Client] = []
        self.is_closing = False
        self.telemetry: Telemetry | None = None
        self._hello, self._presets = hello, presets
        self._numbers = itertools.count(1)
        self._desk = ThreadPoolExecutor(1)
        self._dive = ""

    @abstractmethod
    async def step(self) -> None:
        """Call 25 times a second. An `EelError` ends the console."""

    @abstractmethod
    def log_path(self) -> Path | None: ...

    @abstractmethod
    def _obey(self, page: Client, message: Message) -> None:
        """Any message but the questions that `_hear` answers."""

    @abstractmethod
    def _time_s(self, asked_s: float | None) -> float: ...

    def _on_leaving(self, page: Client) -> None:  # noqa: B027
        pass

    async def attend(self, socket: web.WebSocketResponse) -> None:
        page = Client(next(self._numbers), socket, self._work_out)
        self.pages.append(page)
        page.send("hello", to_text({"type": "hello", "you": page.number, **self._hello}))
        if self._dive:
            page.send("dive", self._dive)
        try:
            code, reason = await page.attend(lambda message: self._hear(page, message))
        finally:
            self.pages.remove(page)
            self._on_leaving(page)
        await socket.close(code=code, message=reason.encode())

    async def _work_out(self, answer: Callable[[], dict[str, Any]]) -> str:
        """On one thread for all pages, away from the pilot's messages."""

        def work() -> str:
            start_s = time.monotonic()
            text = to_text(answer())
            time.sleep(self._rest_share * (time.monotonic() - start_s))
            return text

        return await asyncio.get_running_loop().run_in_executor(self._desk, work)

    def _begin(self, telemetry: Telemetry, facts: dict[str, Any]) -> None:
        controls = gait_controls(telemetry.robot, self._presets)
        self.telemetry = telemetry
        self._dive = to_text({"type": "dive", **telemetry.fixtures(), **controls, **facts})
        for page in self.pages:
            page.send("dive", self._dive)

    def _hear(self, page: Client, message: Message) -> None:
        if isinstance(message, PlotRequest):
            if self.telemetry and message.signal not in self.telemetry.plots:
                page.tell("refused", f"This robot has no signal {message.signal}.")
            else:
                page.ask(("plot", message.signal), lambda: self._plot(message))
        elif isinstance(message, Look) and message.type == "track":
            page.ask("track", lambda: self._track(message))
        elif message.type == "events":
            page.ask("events", self._events)
        else:
            self._obey(page, message)

    def _events(self) -> dict[str, Any]:
        """The sticks have their own display, and would bury the rest."""
        events = most_needed(self.telemetry.timeline.events, _MOST_EVENTS) if self.telemetry else []
        return {"type": "events", "events": [vars(in_plain_words(event)) for event in events]}

    def _plot(self, asked: PlotRequest) -> dict[str, Any]:
        shown = {
            "signal": asked.signal,
            "end_s": 0,
            "span_s": asked.span_s,
            "t_s": [],
            "values": [],
        }
        if self.telemetry and asked.signal in self.telemetry.plots:
            shown = self.telemetry.plots.shown(asked.signal, asked.span_s, self._time_s(asked.t_s))
        return {"type": "plot", **shown}

    def _track(self, asked: Look) -> dict[str, Any]:
        shown = self.telemetry.track.shown(self._time_s(asked.t_s)) if self.telemetry else {}
        return {"type": "track", "points": [], "wake": [], **shown}
