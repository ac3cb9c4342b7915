"""A live robot as a plain connection. Unlike a session, it bears with a head that restarts."""

import time
from collections.abc import Sequence

from eelbot.logs import OPERATOR_BUS
from eelbot.protocol.pilot import RawFrame
from eelbot.protocol.wire import Wire, is_ours, message


class WireConnection:
    def __init__(self, wire: Wire) -> None:
        self._wire = wire

    def exchange(self, frames: Sequence[RawFrame], wait_s: float) -> list[RawFrame]:
        for frame in frames:
            self._wire.send(message(OPERATOR_BUS, *frame))
        time.sleep(wait_s)
        heard = filter(is_ours, self._wire.receive(0))
        return [(one.arbitration_id, bytes(one.data)) for one in heard]
