"""The one frame on bus 1: the gait, the time, and the phase at that time."""

from .. import frames
from ..board import CanPort
from ..fixed import clamp
from ..message import Message
from ..timebase import SILENCE_MS, WRAP_MS
from ..viper import const, ptr32
from .link import Link

_TURN_UDEG = const(360_000_000)
_FREQUENCY_STEP = const(4500)  # the most that it changes from one frame to the next: 1.25 Hz/s
_SHAPE_SIGNALS = const(6)
# A node starts only when it sees rest change to run, so it must not be able to miss every rest.
_REST_FRAMES = const(10)
_STARTED_MS = const(250)  # By then a node has either started or given up on bus 1.


class Broadcast:
    """A frame is packed one tick ahead, since the board sends it as the next tick begins."""

    def __init__(self, port: CanPort, link: Link) -> None:
        self.moving_ms = 0  # how long the mode has been run or home, until `is_started`
        self.cancelled = 0  # frames, modulo 256
        self._port = port
        self._link = link
        self._message = Message(frames.GAIT_LAYOUT)
        self.values = self._message.values
        self._rests = 0
        self._cancelled_in_a_row = 0
        self._age_ms = 0  # of the last regular frame

    def is_down(self) -> bool:
        """True once the nodes, if they are there, have given up on the bus too."""
        return (self._cancelled_in_a_row + 1) * frames.GAIT_CYCLE_MS > SILENCE_MS

    def is_started(self) -> bool:
        return self.moving_ms == _STARTED_MS

    def delay_start(self) -> None:
        """Send rest for another 200 ms, in which orders can reach the nodes."""
        self._rests = -_REST_FRAMES

    def step(self, uptime_ms: int, mode: int, wanted: ptr32) -> None:
        """`wanted` holds a gait, by the slots of the operator's frame."""
        self._age_ms += 1
        self._port.cancel = True  # A frame has one tick to leave: later, its time would be wrong.
        if self._age_ms == 2:
            self._count(self._port.pending > 0)
        if (uptime_ms + 1) % frames.GAIT_CYCLE_MS == 0:
            self._advance((uptime_ms + 1) % WRAP_MS, self._allow(mode), wanted)
            self._age_ms = 0
            self._send()

    def stop_now(self) -> None:
        """Repeat the last frame as a stop, unless a regular one leaves with the next tick."""
        if self._age_ms:
            self._message.values[frames.GAIT_MODE] = frames.MODE_STOP
            self._rests = 0
            self._send()

    def _count(self, was_cancelled: bool) -> None:
        if was_cancelled:
            self.cancelled = (self.cancelled + 1) & 0xFF
            self._cancelled_in_a_row = min(self._cancelled_in_a_row + 1, 1000)
            self._rests = 0 if self.is_down() else self._rests
        else:
            self._cancelled_in_a_row = 0

    def _allow(self, mode: int) -> int:
        """The mode to send: run and home wait until enough rests have gone before them."""
        is_moving = mode == frames.MODE_RUN or mode == frames.MODE_HOME
        goes_on = mode == self._message.values[frames.GAIT_MODE]
        if is_moving and (goes_on or self._rests >= _REST_FRAMES):
            self.moving_ms = min(self.moving_ms + frames.GAIT_CYCLE_MS, _STARTED_MS)
            self._rests = 0
            return mode
        self.moving_ms = 0
        if mode == frames.MODE_STOP:
            self._rests = 0
            return mode
        self._rests = min(self._rests + 1, _REST_FRAMES)
        return frames.MODE_REST

    def _advance(self, time_ms: int, mode: int, wanted: ptr32) -> None:
        values = self._message.values
        frequency = values[frames.GAIT_FREQUENCY_UDEG_PER_MS]
        phase_udeg = values[frames.GAIT_PHASE_UDEG] + frequency * frames.GAIT_CYCLE_MS
        # Whole steps, so that the phase stays exact.
        change = (
            (wanted[frames.OPERATOR_GAIT_FREQUENCY_UDEG_PER_MS] - frequency + _FREQUENCY_STEP // 2)
            // _FREQUENCY_STEP
            * _FREQUENCY_STEP
        )
        if self.moving_ms > frames.GAIT_CYCLE_MS:  # Until the nodes move, nothing feels a step.
            change = clamp(change, _FREQUENCY_STEP)
        values[frames.GAIT_TIME_MS] = time_ms
        values[frames.GAIT_PHASE_UDEG] = phase_udeg % _TURN_UDEG
        values[frames.GAIT_FREQUENCY_UDEG_PER_MS] = frequency + change
        values[frames.GAIT_MODE] = mode
        for i in range(_SHAPE_SIGNALS):
            values[frames.GAIT_AMPLITUDE_UDEG + i] = wanted[frames.OPERATOR_GAIT_AMPLITUDE_UDEG + i]

    def _send(self) -> None:
        queue = self._port.tx
        slot = queue.end
        if self._message.write(queue, frames.GAIT):
            self._link.pass_up(queue, slot, False)
