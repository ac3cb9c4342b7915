"""The host's side of the update protocol: requests with retries, and the stream of image words."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from eelbot.common.errors import EelError
from eelbot.live.requests import Connection, replies
from eelbot.live.settings.client import new_request
from eelbot.model.robot.names import board_name
from eelbot.protocol.choices import ASK, PHASE, REPLY
from eelbot.protocol.frames import SETTING_REPLY, SETTING_REQUEST
from eelbot.protocol.pilot import RawFrame, with_crc
from eelbot.protocol.update_frames import UPDATE_GAPS, UPDATE_REPLY, UPDATE_REQUEST
from eelfw.core.update.image import GROUP_WORDS

_STEP_S = 0.001  # An updater empties its FIFOs this often.
_TURN_S = 0.01  # between frames that are sent blindly: slow enough for any link
_RETRY_S = 0.03
_STALL_S = 0.15  # A batch takes nearly this long on the slowest link.
_TIMEOUT_S = 3.0  # The head may hear nothing until it has written a whole part.
_RESTART_S = 10.0
_LEAVES = 6
_BATCH_FRAMES = 32
_WINDOW_FRAMES = 128  # that the head has not yet passed on


class BoardError(EelError):
    def __init__(self, node: int, cause: str) -> None:
        super().__init__(f"{board_name(node)}: {cause}")
        self.node, self.cause = node, cause


class ArmedError(EelError):
    def __init__(self) -> None:
        super().__init__("refused: the robot is armed, homing or easing; disarm it and let it ease")


@dataclass(frozen=True)
class Reply:
    protocol: int
    phase: str
    value: int  # the version that runs; for "platform", its low half is the .mpy format
    gaps: frozenset[int] = frozenset()


class UpdateClient:
    """Its only clock is the time that it has waited, so it also works on a simulated robot."""

    def __init__(self, connection: Connection) -> None:
        self.now_s = 0.0
        self._connection = connection
        self._numbers = itertools.cycle(range(256))
        # A board's last gap can lose the bus to its reply, and so come during the next request.
        self._gaps: defaultdict[int, set[int]] = defaultdict(set)

    def exchange(self, frames: Sequence[RawFrame], wait_s: float) -> list[RawFrame]:
        self.now_s += wait_s
        received = list(self._connection.exchange(frames, wait_s))
        for node, values in replies(received, UPDATE_GAPS):
            first, lacks = int(values["word"]), int(values["lacks"])
            self._gaps[node].update(first + bit for bit in range(GROUP_WORDS) if lacks >> bit & 1)
        return received

    def enter(self, nodes: Iterable[int]) -> dict[int, Reply]:
        """Restart those boards into their updaters. Any that does not get there is left out."""
        waiting, answers = list(nodes), dict[int, Reply]()
        end_s = self.now_s + _RESTART_S
        while waiting and self.now_s < end_s:
            node = waiting.pop(0)
            received = self.exchange([setting_request("update", node)], _TURN_S)
            received += self.exchange([self._request(node, "status")[1]], _TURN_S)
            for _, values in replies(received, SETTING_REPLY):
                if REPLY.name_of(int(values["reply"])) == "armed":
                    raise ArmedError
            answers |= {n: _reply(values) for n, values in replies(received, UPDATE_REPLY)}
            waiting = [n for n in (*waiting, node) if n not in answers]
        return answers

    def leave(self) -> None:
        """End all updaters. None answers, and one that misses this ends by its timeout."""
        for _ in range(_LEAVES):
            self.exchange([self._request(0, "leave")[1]], _TURN_S)

    def ask(self, node: int, ask: str, value: int = 0) -> Reply:
        number, request = self._request(node, ask, value)
        due_s, end_s = self.now_s, self.now_s + _TIMEOUT_S
        while self.now_s < end_s:
            is_due = self.now_s >= due_s
            received = self.exchange([request] if is_due else [], _STEP_S)
            if is_due or any(ident == UPDATE_GAPS.ident + node for ident, _ in received):
                due_s = self.now_s + _RETRY_S
            for n, values in replies(received, UPDATE_REPLY):
                if (n, values["number"]) == (node, number):
                    return _reply(values, self._gaps.pop(node, ()))
        raise BoardError(node, "its updater has stopped answering")

    def stream(
        self, *streams: Sequence[RawFrame], on_sent: Callable[[float], None] | None = None
    ) -> None:
        """Send a frame of each at a time, and return once the head has passed them all on.

        The head answers in order, so a request among the words tells how far it has come.
        """
        turns = itertools.zip_longest(*streams)
        total, sent, marked, passed = sum(map(len, streams)), 0, 0, 0
        marks: dict[int, int] = {}
        marked_s = passed_s = self.now_s
        while passed < total:
            frames = list(filter(None, next(turns, ()))) if sent - passed < _WINDOW_FRAMES else []
            sent += len(frames)
            is_batch = sent - marked >= _BATCH_FRAMES or marked < sent == total
            if is_batch or self.now_s - marked_s > (_STALL_S if sent < total else _RETRY_S):
                number, request = self._request(0, "status")
                marks[number], marked, marked_s = sent, sent, self.now_s
                frames.append(request)
            for node, values in replies(self.exchange(frames, _STEP_S), UPDATE_REPLY):
                if node == 0 and (count := marks.pop(int(values["number"]), 0)) > passed:
                    if on_sent:
                        on_sent(count / total)
                    passed, passed_s = count, self.now_s
            if self.now_s - passed_s > _TIMEOUT_S:
                raise BoardError(0, "its updater has stopped answering")

    def _request(self, node: int, ask: str, value: int = 0) -> tuple[int, RawFrame]:
        number = next(self._numbers)
        values = {"number": number, "ask": ASK.names.index(ask), "value": value}
        return number, with_crc(UPDATE_REQUEST, values, node)


def setting_request(kind: str, node: int) -> RawFrame:
    return with_crc(SETTING_REQUEST, new_request(node, kind, number=0).signals, node)


def _reply(values: dict[str, float], gaps: Iterable[int] = ()) -> Reply:
    phase, value = PHASE.name_of(int(values["phase"])), int(values["high"]) << 16
    return Reply(int(values["protocol"]), phase, value | int(values["low"]), frozenset(gaps))
