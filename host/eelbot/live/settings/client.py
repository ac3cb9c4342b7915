"""Ask the boards, each one request at a time and all of them at once."""

from collections import defaultdict, deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from eelbot.common.errors import EelError
from eelbot.protocol.choices import REPLY, REQUEST
from eelbot.protocol.frames import SETTING_REPLY, SETTING_REQUEST
from eelbot.protocol.pilot import RawFrame, has_valid_crc, with_crc
from eelfw.core.settings_table import IMU_KEY

from ..requests import Connection
from .names import Setting

_WAIT_S = 0.002  # between frames, so that the head can always pass one on
_RETRY_S = 0.2
_TRIES = 10
_CRASH_KEYS, _CRASH_KEY_BYTES = 32, 3
_CAUSES = {
    "unknown": "it does not know this setting; is the robot file the right one?",
    "out_of_range": "out of range: keep current_limit_a within current_range_a, cell_flat_v "
    "below cell_warn_v, and hull_low_kpa below hull_high_kpa",
    "armed": "the robot is armed, still easing or being jogged; disarm it and let it ease",
    "not_stored": "its flash did not keep what was written",
}


@dataclass
class _Request:
    node: int
    kind: str
    setting: Setting | None = None
    value: int = 0
    key: int = 0  # if it is not about a setting
    number: int = 0
    tries: int = 0
    due_s: float = 0.0

    @property
    def echo(self) -> dict[str, int]:
        """What its reply repeats. Another program may be asking too, with the same numbers."""
        key, motor = (self.setting.key, self.setting.motor) if self.setting else (self.key, 0)
        return {"number": self.number, "key": key, "motor": motor}

    def frame(self) -> RawFrame:
        values = {"request": REQUEST.names.index(self.kind), "value": self.value}
        return with_crc(SETTING_REQUEST, values | self.echo, self.node)

    def failure(self, cause: str) -> EelError:
        board = f"node {self.node}" if self.node else "head"
        return EelError(
            f"{self.setting.name} ({board}): {cause}" if self.setting else f"{board}: {cause}"
        )


class SettingsClient:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._numbers: dict[int, int] = defaultdict(int)

    def read(self, settings: Sequence[Setting]) -> dict[str, float]:
        requests = [_Request(setting.node, "read", setting) for setting in settings]
        self._ask(requests)
        return {s.name: r.value / s.scale for s, r in zip(settings, requests, strict=True)}

    def read_crash(self, node: int) -> str:
        """Where and why that board's firmware crashed; empty if it keeps no crash."""
        text = b""
        for key in range(_CRASH_KEYS):
            self._ask([request := _Request(node, "read_crash", key=key)])
            text += request.value.to_bytes(_CRASH_KEY_BYTES, "little", signed=True)
            if 0 in text:
                break
        # The text comes from a device, and must not be able to command the terminal.
        return "".join(chr(c) if 32 <= c < 127 else "?" for c in text.partition(b"\0")[0])

    def has_imu_calibration(self) -> bool:
        self._ask([request := _Request(0, "read", key=IMU_KEY)])
        return bool(request.value)

    def forget_imu_calibration(self) -> None:
        self._ask([_Request(0, "discard", key=IMU_KEY)])

    def write(self, raw_values: Mapping[Setting, int], to_defaults: Iterable[int] = ()) -> None:
        """Stage everything first, so that one refused value changes no board.

        The boards in `to_defaults` first go back to the robot file that they were flashed with.
        """
        to_defaults = set(to_defaults)
        nodes = sorted(to_defaults | {setting.node for setting in raw_values})
        staging = [_Request(n, "stage_defaults" if n in to_defaults else "discard") for n in nodes]
        staging += [_Request(s.node, "stage", s, value) for s, value in raw_values.items()]
        self._ask(staging)
        for done, node in enumerate(nodes):  # The head first: only it can refuse a set as a whole.
            try:
                self._ask([_Request(node, "commit")])
            except EelError as error:
                changed = f"; boards {nodes[:done]} were changed" if done else ""
                raise EelError(f"{error}{changed}") from None

    def _ask(self, requests: Iterable[_Request]) -> None:
        """Leave each reply's value in its request."""
        queues: dict[int, deque[_Request]] = defaultdict(deque)
        for request in requests:
            request.number = self._numbers[request.node] = (self._numbers[request.node] + 1) % 64
            queues[request.node].append(request)
        now_s = 0.0
        while waiting := [queue[0] for queue in queues.values() if queue]:
            # Two neighbours' replies can keep meeting at the head, so the rest wait for a repeat.
            repeated = [request for request in waiting if request.tries > 1]
            request = min(repeated or waiting, key=lambda candidate: candidate.due_s)
            frames = []
            if request.due_s <= now_s:
                if request.tries == _TRIES:
                    raise request.failure("no answer on bus 2")
                request.tries, request.due_s = request.tries + 1, now_s + _RETRY_S
                frames.append(request.frame())
            for ident, data in self._connection.exchange(frames, _WAIT_S):
                if queue := queues.get(ident - SETTING_REPLY.ident):
                    self._take_reply(queue, ident, data)
            now_s += _WAIT_S

    @staticmethod
    def _take_reply(queue: deque[_Request], ident: int, data: bytes) -> None:
        if len(data) != SETTING_REPLY.length or not has_valid_crc(ident, data):
            return
        reply, request = SETTING_REPLY.decode(data), queue[0]
        if request.echo.items() <= reply.items() and request.tries:
            if (name := REPLY.name_of(int(reply["reply"]))) != "done":
                raise request.failure(_CAUSES.get(name, name))
            queue.popleft().value = int(reply["value"])
