"""Learn which robot a recording is of, with no session and without losing a frame."""

import time
from collections.abc import Sequence

from eelbot.logs import OPERATOR_BUS
from eelbot.model.robot import Robot
from eelbot.protocol.frames import IDENTITY
from eelbot.protocol.pilot import RawFrame
from eelbot.protocol.wire import Message, Wire, is_ours, message

from .survey import Identified, identify, told_digest
from .watch import Watch

_LISTEN_S = 0.1  # by the head's clock, which no other machine's frames would move


class Introduction:
    """It sends nothing unless a head that carries its robot file is heard."""

    def __init__(self, wire: Wire, given: Robot | None) -> None:
        self.identified: Identified | None = None
        self._wire, self._given = wire, given
        self._watch = Watch()
        self._passed: list[Message] = []

    def hear(self, messages: Sequence[Message]) -> list[Message]:
        """If it asks the head, return all that passed meanwhile."""
        if self.identified:
            return []
        watch = self._watch
        for heard in filter(is_ours, messages):
            watch.hear(heard)
        if told_digest(watch) and watch.values(IDENTITY) and watch.clock_s >= _LISTEN_S:
            self.identified = identify(watch, self, self._given)
        return self._passed

    def exchange(self, frames: Sequence[RawFrame], wait_s: float) -> list[RawFrame]:
        for frame in frames:
            self._wire.send(sent := message(OPERATOR_BUS, *frame))
            self._passed.append(sent)
        time.sleep(wait_s)
        self._passed += (heard := self._wire.receive(0))
        return [(one.arbitration_id, bytes(one.data)) for one in filter(is_ours, heard)]
