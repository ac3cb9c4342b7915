"""One browser's socket. Nothing waits for it, and nothing piles up for it."""

import asyncio
import json
import time
from collections.abc import Awaitable, Callable, Hashable
from typing import Any

from aiohttp import WSCloseCode, WSMsgType, web
from pydantic import ValidationError

from .messages import MESSAGE, Message

_MOST_PER_S = 300  # messages, on average
_MOST_BURST = 1500  # what a page that keeps to its pace can pile up in a stalled network
_MOST_QUESTIONS = 32
_ROUND_S = 1 / 30

_Answer = Callable[[], dict[str, Any]]


def to_text(message: dict[str, Any]) -> str:
    return json.dumps(message, allow_nan=False, separators=(",", ":"))


class Client:
    def __init__(
        self,
        number: int,
        socket: web.WebSocketResponse,
        work_out: Callable[[_Answer], Awaitable[str]],
    ) -> None:
        self.number = number
        self.wants_view = False
        self._socket, self._work_out = socket, work_out
        self._outbox: dict[Hashable, str] = {}
        self._questions: dict[Hashable, _Answer] = {}
        self._has_mail, self._has_questions = asyncio.Event(), asyncio.Event()

    def send(self, key: Hashable, text: str) -> None:
        """It replaces an earlier text with that key, if that has not left yet."""
        self._outbox[key] = text
        self._has_mail.set()

    def tell(self, level: str, text: str) -> None:
        self.send("notice", to_text({"type": "notice", "level": level, "text": text}))

    def ask(self, key: Hashable, answer: _Answer) -> None:
        """Likewise, a later question replaces an earlier one."""
        if len(self._questions) + len(self._outbox) >= _MOST_QUESTIONS:
            self.tell("refused", "The console is too busy for that. Try again.")
            return
        self._questions[key] = answer
        self._has_questions.set()

    async def attend(self, obey: Callable[[Message], None]) -> tuple[int, str]:
        """Until the socket closes, or should. Returns the code and the reason to close it with."""
        tasks = [asyncio.create_task(work()) for work in (self._write, self._answer)]
        allowance, before_s = float(_MOST_BURST), time.monotonic()
        try:
            async for raw in self._socket:
                earned, before_s = (time.monotonic() - before_s) * _MOST_PER_S, time.monotonic()
                if (allowance := min(allowance + earned, _MOST_BURST) - 1) < 0:
                    return WSCloseCode.POLICY_VIOLATION, f"over {_MOST_PER_S} messages a second"
                if raw.type != WSMsgType.TEXT:
                    return WSCloseCode.UNSUPPORTED_DATA, "only text is taken"
                try:
                    message = MESSAGE.validate_json(raw.data)
                except ValidationError as error:
                    return WSCloseCode.POLICY_VIOLATION, f"malformed: {error.errors()[0]['type']}"
                obey(message)
                await asyncio.sleep(0)  # One page's backlog must not keep the others waiting.
            return WSCloseCode.OK, ""
        finally:
            for task in tasks:
                task.cancel()

    async def _write(self) -> None:
        while await self._has_mail.wait():
            self._has_mail.clear()
            while self._outbox:
                try:
                    await self._socket.send_str(self._outbox.pop(next(iter(self._outbox))))
                except ConnectionError:
                    return

    async def _answer(self) -> None:
        while await self._has_questions.wait():
            self._has_questions.clear()
            questions, self._questions = self._questions, {}
            for key, answer in questions.items():
                self.send(key, await self._work_out(answer))
            await asyncio.sleep(_ROUND_S)
