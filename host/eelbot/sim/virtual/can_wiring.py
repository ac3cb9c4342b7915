"""Connect one of a virtual board's CAN controllers to a simulated bus.

The simulator's controller supplies the mailboxes and the error counts. The FIFOs are the chip's.
"""

from collections.abc import Callable

from eelbot.compiler import State
from eelfw.core.can.queue import FrameQueue

from ..electronics.board import BoardModel
from ..electronics.controller import EMPTY
from ..jit import buffer_of, rebind
from ..world import World
from .chip import layout as at

_BITRATE = 1_000_000
_TICKS_MASK = (1 << 30) - 1


def _number(owner: object, name: str) -> memoryview:
    """Direct access to a shared number, which is faster than its property."""
    return buffer_of(owner, name).cast("q")


class CanWiring:
    def __init__(
        self,
        board: BoardModel,
        world: World,
        bus: int,
        unit: int,
        inputs: memoryview,
        outputs: memoryview,
        on_sent: Callable[[int, bytes], None],
    ) -> None:
        self._bus = world.bus1 if bus == 1 else world.bus2
        self._port = board.io.bus1 if bus == 1 else board.io.bus2
        self._controller = controller = board.can1 if bus == 1 else board.can2
        self._queue = queue = FrameQueue(at.MOST_FRAMES)
        State(queue)
        rebind(controller, "rx", queue)
        self._on_sent = on_sent
        self._in = inputs[at.CAN_IN + unit * at.CAN_IN_WORDS :]
        self._out = outputs[at.CAN_OUT + unit * at.CAN_OUT_WORDS :]
        self._payloads = [memoryview(frame.data).cast("i") for frame in queue.frames]
        self._box_payloads = buffer_of(controller, "data").cast("i")
        self._idents = _number(controller, "ident")
        self._in_fifo = _number(controller, "_in_fifo")
        self._waiting = _number(controller, "waiting")
        self._sending = _number(controller, "sending")
        self._is_off = _number(controller, "is_off")
        self._errors = _number(controller, "_errors")
        self._now_us = _number(board, "now_us")
        self._due_ns = buffer_of(world, "due_ns").cast("d")
        self._setup = b""

    def reset(self) -> None:
        self._setup = b""

    def before_step(self) -> None:
        words, queue, idents = self._in, self._queue, self._idents
        busy = 0
        if self._waiting[0]:
            busy = (idents[0] != EMPTY) | (idents[1] != EMPTY) << 1 | (idents[2] != EMPTY) << 2
        words[at.BUSY], words[at.ON_WIRE] = busy, 1 << self._sending[0] + 1 >> 1
        words[at.IS_OFF] = self._is_off[0]
        words[at.ERRORS] = 255 if self._is_off[0] else self._errors[0]
        words[at.ARRIVALS] = arrivals = queue.end
        for slot in range(arrivals):
            frame, arrival = at.FRAMES + slot * at.FRAME_WORDS, queue.frames[slot]
            age_us = (self._now_us[0] - arrival.stamp_us + at.STEP_US & _TICKS_MASK) - at.STEP_US
            words[frame + at.IDENT], words[frame + at.LENGTH] = (arrival.ident, arrival.length)
            words[frame + at.DATA : frame + at.DATA + 2] = self._payloads[slot]
            words[frame + at.AT_US] = min(max(at.STEP_US - age_us, 0), at.STEP_US - 1)
        queue.end = 0
        self._in_fifo[0] = self._in_fifo[1] = -at.MOST_FRAMES

    def after_step(self, violations: list[str]) -> None:
        words = self._out
        if (setup := words[at.BITRATE : at.BOXES].tobytes()) != self._setup:
            self._setup = setup
            self._set_up(violations)
        if words[at.RESTARTED]:
            self._port.restart = True
        if words[at.CANCELLED]:
            self._cancel(words[at.CANCELLED])
        if words[at.LOADED] and words[at.BITRATE] == _BITRATE:
            for box in range(at.MAILBOXES):
                if words[at.LOADED] >> box & 1 and self._idents[box] == EMPTY:
                    self._load(box)

    def _set_up(self, violations: list[str]) -> None:
        words, port = self._out, self._port
        bitrate = words[at.BITRATE]
        if bitrate not in (0, _BITRATE):
            violations.append(f"CAN runs at {bitrate} bit/s, on a bus of {_BITRATE}")
        port.filter_count = words[at.FILTER_COUNT] if bitrate == _BITRATE else 0
        for i in range(port.filter_count):
            port.filter_idents[i], port.filter_masks[i] = words[at.FILTERS + 2 * i :][:2]
        if not bitrate:
            self._cancel((1 << at.MAILBOXES) - 1)

    def _cancel(self, boxes: int) -> None:
        for box in range(at.MAILBOXES):
            if boxes >> box & 1 and self._idents[box] != EMPTY:
                if box == self._sending[0]:
                    self._controller.is_cancelling = True
                else:
                    self._controller.free(box)

    def _load(self, box: int) -> None:
        controller, frame = self._controller, self._out[at.BOXES + box * at.FRAME_WORDS :]
        payload = frame[at.DATA : at.DATA + 2]
        self._idents[box], controller.length[box] = frame[at.IDENT], frame[at.LENGTH]
        self._box_payloads[2 * box : 2 * box + 2] = payload
        controller.ready_ns[box] = self._due_ns[0] + 1000 * max(frame[at.AT_US], 0)
        self._waiting[0] += 1
        self._bus.wake()
        self._on_sent(frame[at.IDENT], payload.tobytes()[: frame[at.LENGTH]])
