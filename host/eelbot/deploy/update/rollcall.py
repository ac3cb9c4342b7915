"""Find which boards of a running robot are present, and which firmware version each has."""

import itertools
import math
from collections.abc import Collection
from dataclasses import dataclass, field

from eelbot.common.errors import EelError
from eelbot.protocol import frames
from eelbot.protocol.choices import MOVING, STATE
from eelbot.protocol.pilot import has_valid_crc
from eelbot.protocol.wire import OPERATOR_IDENTS

from .client import ArmedError, UpdateClient, setting_request

_WAIT_S = 0.02
_LINGER_S = 1.0  # Any other operator, any node too many and any early crash has shown by then.


@dataclass
class RollCall:
    # Of each board that is there, as reported in Identity; None if a slow link has dropped that.
    digests: dict[int, int | None] = field(default_factory=dict)
    has_operator: bool = False
    is_moving: bool = False  # Then the nodes do not report their digests.

    def check(self) -> None:
        """Raise unless the robot is there, and free to be updated."""
        if self.is_moving:
            raise ArmedError
        if 0 not in self.digests:
            raise EelError("heard nothing from the head; check its power, the cable and the rate")
        if self.has_operator:
            raise EelError("refused: another operator is piloting this robot")


def find_boards(client: UpdateClient, boards: Collection[int], timeout_s: float) -> RollCall:
    """Wait for those boards.

    These requests keep no updater alive, so one left by an earlier run times out meanwhile.
    """
    roll, last = RollCall(), dict[int, int]()

    def is_repeated(ident: int, value: int) -> bool:
        """These frames have no CRC, and a serial line may garble them."""
        before, last[ident] = last.get(ident), value
        return before == value

    end_s, ask_s = client.now_s + timeout_s, math.inf
    turns = itertools.cycle(range(max(boards) + 2))  # one more, in case the robot has it
    while client.now_s < end_s:
        # A slow link drops reports, but not replies.
        is_asked = client.now_s >= ask_s and (board := next(turns)) not in roll.digests
        requests = [setting_request("read", board)] if is_asked else []
        for ident, data in client.exchange(requests, _WAIT_S):
            node = ident - frames.IDENTITY.ident
            if 0 <= node <= frames.MAX_VERTEBRAE and len(data) == frames.IDENTITY.length:
                digest = int(frames.IDENTITY.decode(data)["firmware"])
                if is_repeated(ident, digest):
                    roll.digests[node] = digest
            elif frames.HEAD_STATUS.matches(ident, data):
                state = int(frames.HEAD_STATUS.decode(data)["state"])
                roll.is_moving |= is_repeated(ident, state) and STATE.name_of(state) in MOVING
                ask_s = min(ask_s, client.now_s + _LINGER_S)
            elif ident & ~63 == frames.SETTING_REPLY.ident and has_valid_crc(ident, data):
                roll.digests.setdefault(ident & 63, None)
            elif ident in OPERATOR_IDENTS and has_valid_crc(ident, data):
                roll.has_operator = True
        if roll.is_moving or roll.digests.keys() >= set(boards):
            end_s = min(end_s, client.now_s + _LINGER_S)
    return roll
