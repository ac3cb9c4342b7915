"""Send requests to the boards, and repeat each until it is answered."""

import time
from collections.abc import Callable, Iterable, Sequence
from typing import Protocol

from eelbot.logs import OPERATOR_BUS
from eelbot.protocol.pilot import RawFrame
from eelbot.protocol.wire import Message, Wire, is_robot_frame, message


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
