"""One browser's WebSocket connection.

A slow browser delays nobody else: a newer message replaces an older one that has not been sent yet.
"""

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
_MOST_REQUESTS = 32
_ROUND_S = 1 / 30

Reply = Callable[[], dict[str, Any]]  # computes the reply to a request


def to_json(message: dict[str, Any]) -> str:
    return json.dumps(message, allow_nan=False, separators=(",", ":"))


class Client:
    def __init__(
        self,
        number: int,
        socket: web.WebSocketResponse,
        compute: Callable[[Reply], Awaitable[str]],
    ) -> None:
        self.number = number
        self.wants_view = False
        self._socket, self._compute = socket, compute
        self._outbox: dict[Hashable, str] = {}
        self._requests: dict[Hashable, Reply] = {}
        self._has_output, self._has_requests = asyncio.Event(), asyncio.Event()

    def send(self, key: Hashable, text: str) -> None:
        """Queue a message. It replaces an unsent one with the same key."""
        self._outbox[key] = text
        self._has_output.set()

    def notify(self, level: str, text: str) -> None:
        self.send("notice", to_json({"type": "notice", "level": level, "text": text}))

    def ask(self, key: Hashable, answer: Reply) -> None:
        """Queue a request. It replaces an unanswered one with the same key."""
        if len(self._requests) + len(self._outbox) >= _MOST_REQUESTS:
            self.notify("refused", "The console is too busy for that. Try again.")
            return
        self._requests[key] = answer
        self._has_requests.set()

    async def serve(self, handle: Callable[[Message], None]) -> tuple[int, str]:
        """Handle messages until the socket closes or breaks a rule. Returns why to close it."""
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
                handle(message)
                await asyncio.sleep(0)  # One page's backlog must not keep the others waiting.
            return WSCloseCode.OK, ""
        finally:
            for task in tasks:
                task.cancel()

    async def _write(self) -> None:
        while await self._has_output.wait():
            self._has_output.clear()
            while self._outbox:
                try:
                    await self._socket.send_str(self._outbox.pop(next(iter(self._outbox))))
                except ConnectionError:
                    return

    async def _answer(self) -> None:
        while await self._has_requests.wait():
            self._has_requests.clear()
            requests, self._requests = self._requests, {}
            for key, answer in requests.items():
                self.send(key, await self._compute(answer))
            await asyncio.sleep(_ROUND_S)
