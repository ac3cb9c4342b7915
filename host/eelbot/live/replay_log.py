"""Plays a log onto a bus or a link with its original timing, for `eel replay`."""

import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np

from eelbot.common.errors import InputError
from eelbot.logs import OPERATOR_BUS
from eelbot.logs.arrays import FLAGS, Records, is_classic_data
from eelbot.logs.buses import bus_of
from eelbot.logs.clock import RunClock
from eelbot.logs.readers.log import Log
from eelbot.logs.timestamps import Timestamps
from eelbot.protocol import frames
from eelbot.protocol.choices import RESULT
from eelbot.protocol.pilot import untimed
from eelbot.protocol.wire import Message, Wire, is_robot_frame

_COMMANDS = (frames.GAIT.ident, frames.ORDERS.ident)  # besides all that an operator sends
_LONGEST_NAP_S = 0.1
_BATCH_FRAMES = 100  # to turn into objects at a time, so that it never shows in the timing


@dataclass
class Played:
    sent: int = 0
    skipped: int = 0  # error frames, and on the link all but the operator's
    duration_s: float = 0.0
    most_late_ms: float = 0.0
    refusals: list[str] = field(default_factory=list)  # by a head that was listening


class Playback:
    """The frames from `start_s` to `end_s` on the run's clock. Constructing it checks them all."""

    def __init__(self, log: Log, start_s: float = 0.0, end_s: float = math.inf) -> None:
        self._log = log
        self._span_s = start_s, end_s
        is_whole = self._span_s == (0, math.inf)
        self._clock = None if is_whole else RunClock(Timestamps().repaired(log.robot_frames()))
        self.timestamps = Timestamps()
        self._action_number: float | None = None  # the last that a head acknowledged
        self.has_commands = False  # frames that could move a robot, or change it
        first_s, last_s = math.nan, -math.inf
        for records in self._chunks():
            idents = np.unique(records["id"][is_classic_data(records)]).tolist()
            self.has_commands |= any(i in _COMMANDS or bus_of(i) == OPERATOR_BUS for i in idents)
            first_s = float(records["t_s"][0]) if math.isnan(first_s) else first_s
            last_s = max(last_s, float(records["t_s"].max()))
        if math.isnan(first_s):
            raise InputError(f"{log.path}: has no frames from --start to --end")
        self._first_s = first_s
        self.duration_s = last_s - first_s

    def play(self, wire: Wire, speed: float, show_time: Callable[[float], None]) -> Played:
        """Send in the log's order. A frame whose time has passed goes at once."""
        played, origin_s = Played(), None
        for sent in self._messages():
            t_s = sent.timestamp - self._first_s
            origin_s = origin_s or time.perf_counter()
            if sent.is_error_frame or not wire.carries(sent):
                played.skipped += 1
                continue
            while (early_s := origin_s + t_s / speed - time.perf_counter()) > 0:
                time.sleep(min(early_s, _LONGEST_NAP_S))
                show_time((time.perf_counter() - origin_s) * speed)
            if sent.arbitration_id == frames.OPERATOR_ACTION.ident:
                played.refusals += self._refusals(wire)
                if self._action_number is not None:  # A head is listening.
                    sent.data = bytearray(untimed(sent.arbitration_id, bytes(sent.data)))
            wire.send(sent)
            played.sent += 1
            played.most_late_ms = max(played.most_late_ms, round(-1000 * early_s, 3))
            played.duration_s = round(time.perf_counter() - origin_s, 6)
            if played.sent % _BATCH_FRAMES == 0:
                played.refusals += self._refusals(wire)
        played.refusals += self._refusals(wire)
        if not played.sent:
            why = "error frames are never sent, and the link takes only the operator's"
            raise InputError(f"{self._log.path}: nothing to send: {why}")
        return played

    def _refusals(self, wire: Wire) -> Iterator[str]:
        for received in filter(is_robot_frame, wire.receive(0)):
            if frames.HEAD_STATUS.matches(received.arbitration_id, received.data):
                status = frames.HEAD_STATUS.decode(bytes(received.data))
                result = RESULT.name_of(int(status["action_result"]))
                if self._action_number not in (None, status["action_number"]) and result != "done":
                    yield result
                self._action_number = status["action_number"]

    def _chunks(self) -> Iterator[Records]:
        zero_s, (start_s, end_s), self.timestamps = None, self._span_s, Timestamps()
        for records in self.timestamps.repaired(self._log.chunks()):
            zero_s = float(records["t_s"][0]) if zero_s is None else zero_s
            t_s = records["t_s"] - zero_s
            if self._clock and self._clock.has_beats:
                t_s = self._clock.head_s(records["t_s"])
            t_s = t_s.round(6)
            if (is_kept := ((t_s >= start_s) | (start_s == 0)) & (t_s <= end_s)).any():
                yield records[is_kept]

    def _messages(self) -> Iterator[Message]:
        chunks = self._chunks()
        with ThreadPoolExecutor(1) as reader:  # The next chunk is read while this one plays.
            coming = reader.submit(next, chunks, None)
            while (records := coming.result()) is not None:
                coming = reader.submit(next, chunks, None)
                for first in range(0, len(records), _BATCH_FRAMES):
                    yield from _as_messages(records[first : first + _BATCH_FRAMES])


def _as_messages(records: Records) -> Iterator[Message]:
    rows = records[["t_s", "bus", "id", "length"]].tolist(), records[list(FLAGS)].tolist()
    for (t_s, bus, ident, length), flags, data in zip(*rows, records["data"], strict=True):
        named = dict(zip(FLAGS.values(), flags, strict=True))
        sent = Message(t_s, ident, dlc=length, data=bytes(data[:length]), **named)
        sent.bus = bus
        yield sent
