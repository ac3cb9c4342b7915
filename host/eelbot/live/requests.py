"""Sends requests to the boards, and repeats each one until it is answered."""

import itertools
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from eelbot.logs import OPERATOR_BUS
from eelbot.protocol.frames import numbers_of
from eelbot.protocol.pilot import RawFrame, has_valid_crc, with_crc
from eelbot.protocol.schema import FrameType
from eelbot.protocol.wire import Message, Wire, is_robot_frame, message

Signals = dict[str, Any]


class Connection(Protocol):
    def exchange(self, frames: Sequence[RawFrame], wait_s: float) -> Iterable[RawFrame]:
        """Send these, wait, and return all that has come from the robot."""


class WireConnection:
    """A live robot as a plain `Connection`. Unlike a `Session`, it tolerates a silent head."""

    def __init__(
        self, wire: Wire, on_messages: Callable[[list[Message]], None] = lambda _: None
    ) -> None:
        self._wire = wire
        self._on_messages = on_messages  # sent or received

    def exchange(self, frames: Sequence[RawFrame], wait_s: float) -> list[RawFrame]:
        sent = [message(OPERATOR_BUS, *frame) for frame in frames]
        for one in sent:
            self._wire.send(one)
        time.sleep(wait_s)
        received = self._wire.receive(0)
        self._on_messages(sent + received)
        return [(one.arbitration_id, bytes(one.data)) for one in filter(is_robot_frame, received)]


@dataclass(eq=False)
class Request:
    node: int
    signals: Signals
    subject: str = ""  # for messages
    reply: Signals = field(default_factory=dict)  # the latest
    tries: int = 0
    due_s: float = 0.0


@dataclass
class RequestProtocol:
    """A family of requests with their replies. Its only clock is the time that it has waited."""

    request: FrameType
    reply: FrameType
    echoed: tuple[str, ...]  # Other programs may be asking too, so a reply must repeat these.
    wait_s: float  # after each frame
    retry_s: float
    tries: int
    window: int = 1  # how many requests one board may have unanswered
    is_final: Callable[[Signals], bool] = bool  # After any other reply, it asks again.

    def ask(self, connection: Connection, requests: Iterable[Request]) -> Iterator[Request]:
        """Ask all boards at once. Yield each request when it is answered, or out of tries."""
        queues: dict[int, deque[Request]] = defaultdict(deque)
        for request in requests:
            queues[request.node].append(request)
        now_s = 0.0
        while pending := [r for q in queues.values() for r in itertools.islice(q, self.window)]:
            # Two neighbours' replies can keep colliding at the head, so the rest wait for a repeat.
            repeated = [request for request in pending if request.tries > 1]
            request, frames = min(repeated or pending, key=lambda one: one.due_s), []
            if request.due_s <= now_s + 1e-9:
                if request.tries == self.tries:
                    queues[request.node].remove(request)
                    yield request
                    continue
                request.tries, request.due_s = request.tries + 1, now_s + self.retry_s
                frames.append(with_crc(self.request, request.signals, request.node))
            for node, reply in replies(connection.exchange(frames, self.wait_s), self.reply):
                for one in [one for one in pending if one.node == node and one.tries]:
                    if all(reply[name] == one.signals[name] for name in self.echoed):
                        one.reply = reply
                        if self.is_final(reply):
                            pending.remove(one)
                            queues[node].remove(one)
                            yield one
            now_s += self.wait_s


def replies(received: Iterable[RawFrame], family: FrameType) -> Iterator[tuple[int, Signals]]:
    """Decode the undamaged frames of that family. Each comes with its board's number."""
    for ident, data in received:
        is_member = ident - family.ident in numbers_of(family) and len(data) == family.length
        if is_member and has_valid_crc(ident, data):
            yield ident - family.ident, family.decode(data)
