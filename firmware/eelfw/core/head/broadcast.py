"""Send the Gait frame on bus 1 every 10 ms: the gait, the time, and the phase at that time."""

from ..can import codes
from ..can.frame import in_steps
from ..can.messages import Gait, OperatorGait
from ..fixed import TURN_UDEG, clamp
from ..ports import CanPort
from ..timebase import SILENCE_MS, WRAP_MS
from .link import Link

_FREQUENCY_STEP = 4500  # The most that it changes from one frame to the next: 1.25 Hz/s.
# A node starts only when it sees rest change to run, so it must not be able to miss every rest.
_REST_FRAMES = 10
_STARTED_MS = 250  # By then a node has either started or given up on bus 1.
_LONG_DOWN_FRAMES = 1000


class Broadcast:
    """A frame is packed one tick ahead, since the board sends it as the next tick begins."""

    def __init__(self, port: CanPort, link: Link) -> None:
        self.gait = Gait()  # as last sent
        self.moving_ms = 0  # how long the mode has been run or home, until `is_started`
        self.cancelled = 0  # frames, modulo 256
        self._port = port
        self._link = link
        self._rests = 0
        self._cancelled_in_a_row = 0
        self._age_ms = 0  # of the last regular frame

    def is_down(self) -> bool:
        """True once sending has failed for so long that the nodes have timed out too."""
        return (self._cancelled_in_a_row + 1) * codes.GAIT_CYCLE_MS > SILENCE_MS

    def is_bus_off(self) -> bool:
        return self._port.state == codes.BUS_OFF

    def is_started(self) -> bool:
        return self.moving_ms == _STARTED_MS

    def delay_start(self) -> None:
        """Send rest for another 200 ms, in which orders can reach the nodes."""
        self._rests = -_REST_FRAMES

    def step(self, uptime_ms: int, mode: int, wanted: OperatorGait) -> None:
        """Call every tick."""
        self._age_ms += 1
        self._port.cancel = True  # A frame has one tick to leave: later, its time would be wrong.
        if self._age_ms == 2:
            self._count(self._port.pending > 0)
        if is_broadcast_due(uptime_ms):
            self.gait.mode = self._allow(mode)
            self.gait.time_ms = (uptime_ms + 1) % WRAP_MS
            self._advance_wave(wanted.frequency_udeg_per_ms)
            self._take_shape(wanted)
            self._age_ms = 0
            self._send()

    def stop_now(self) -> None:
        """Repeat the last frame as a stop, unless a regular one leaves with the next tick."""
        if self._age_ms:
            self.gait.mode = codes.MODE_STOP
            self._rests = 0
            self._send()

    def _count(self, was_cancelled: bool) -> None:
        if not was_cancelled:
            self._cancelled_in_a_row = 0
            return
        self.cancelled = (self.cancelled + 1) % 256
        self._cancelled_in_a_row = min(self._cancelled_in_a_row + 1, _LONG_DOWN_FRAMES)
        if self.is_down():
            self._rests = 0

    def _allow(self, mode: int) -> int:
        """The mode to send: run and home wait until enough rests have gone before them."""
        is_moving = mode in (codes.MODE_RUN, codes.MODE_HOME)
        if is_moving and (mode == self.gait.mode or self._rests >= _REST_FRAMES):
            self.moving_ms = min(self.moving_ms + codes.GAIT_CYCLE_MS, _STARTED_MS)
            self._rests = 0
            return mode
        self.moving_ms = 0
        if mode == codes.MODE_STOP:
            self._rests = 0
            return mode
        self._rests = min(self._rests + 1, _REST_FRAMES)
        return codes.MODE_REST

    def _advance_wave(self, wanted_udeg_per_ms: int) -> None:
        gait, frequency = self.gait, self.gait.frequency_udeg_per_ms
        gait.phase_udeg = (gait.phase_udeg + frequency * codes.GAIT_CYCLE_MS) % TURN_UDEG
        # The frequency changes by whole steps, so that the phase stays exact.
        steps = in_steps(wanted_udeg_per_ms - frequency, _FREQUENCY_STEP)
        if self.moving_ms > codes.GAIT_CYCLE_MS:  # Until the nodes move, nothing feels a jump.
            steps = clamp(steps, 1)
        gait.frequency_udeg_per_ms += steps * _FREQUENCY_STEP

    def _take_shape(self, wanted: OperatorGait) -> None:
        gait = self.gait
        gait.amplitude_udeg = wanted.amplitude_udeg
        gait.taper_q20 = wanted.taper_q20
        gait.lag_udeg = wanted.lag_udeg
        gait.yaw_bend_udeg = wanted.yaw_bend_udeg
        gait.pitch_bend_udeg = wanted.pitch_bend_udeg
        gait.twist_udeg = wanted.twist_udeg

    def _send(self) -> None:
        frame = self._port.tx.spare()
        if self.gait.send(self._port.tx):
            self._link.pass_up(frame, is_urgent=False)


def is_broadcast_due(uptime_ms: int) -> bool:
    return (uptime_ms + 1) % codes.GAIT_CYCLE_MS == 0
