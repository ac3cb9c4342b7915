"""The node's copy of the head's clock, locked to the broadcast."""

from ..fixed import clamp
from ..frames import GAIT_CYCLE_MS
from ..timebase import SILENCE_MS, WRAP_MS
from ..viper import const

_TICKS_MASK = const((1 << 30) - 1)
_WRAP_US = const(2_560_000)
_WRAP_Q8 = const(_WRAP_US << 8)
_LONGEST_TICK_US = const(1_000_000)
# From the head's tick to our stamp: 113 us of frame, and an assumed 45 us in two interrupts.
_LATENCY_US = const(158)
_TRUSTED_US = const(100)  # a frame that was sent twice comes 130 us late
_ADRIFT_US = const(500)
_ADRIFT_FRAMES = const(3)
_MOST_TRIM_Q8 = const(25 << 8)  # 2.5 %: enough for two RC oscillators


class Clock:
    """A phase-locked loop on offset and rate. Between frames, and without them, it runs on."""

    def __init__(self) -> None:
        self.shared_us = 0  # the head's uptime at this tick, modulo the broadcast's wrap
        self.elapsed_us = 0  # since the tick before
        self.locked = False
        self.missed = 0  # broadcasts, modulo 256
        self._local_us = 0
        self._shared_q8 = 0
        self._trim_q8 = 0  # added each tick
        self._frame_ms = -1
        self._left_us = 0  # until the bus counts as silent
        self._adrift = 0

    def advance(self, now_us: int) -> None:
        now_us &= _TICKS_MASK
        elapsed_us = (now_us - self._local_us) & _TICKS_MASK
        if elapsed_us > _LONGEST_TICK_US:
            elapsed_us = _LONGEST_TICK_US
        self._local_us = now_us
        self.elapsed_us = elapsed_us
        self._shared_q8 = shared_q8 = (
            self._shared_q8 + (elapsed_us << 8) + self._trim_q8
        ) % _WRAP_Q8
        self.shared_us = shared_q8 >> 8
        if self.locked:
            self._left_us = left_us = self._left_us - elapsed_us
            self.locked = left_us > 0

    def hear(self, frame_ms: int, stamp_us: int) -> int:
        """Follow a broadcast, and return how many microseconds ago its time was.

        Return -1 if its time has not advanced: a head that hangs with its frame repeating, or an
        old frame played back, is silence.
        """
        last_ms = self._frame_ms
        self._frame_ms = frame_ms
        gap_ms = (frame_ms - last_ms) % WRAP_MS
        if last_ms < 0 or gap_ms == 0 or gap_ms > WRAP_MS // 2:
            return -1
        if gap_ms > GAIT_CYCLE_MS:
            self.missed = (self.missed + gap_ms // GAIT_CYCLE_MS - 1) & 0xFF

        # The receive interrupt may have stamped the frame just after this tick began.
        waited_us = (self._local_us - (stamp_us & _TICKS_MASK)) & _TICKS_MASK
        age_us = _LATENCY_US + (waited_us if waited_us < _LONGEST_TICK_US else 0)
        error_us = frame_ms * 1000 + age_us - self.shared_us
        error_us = (error_us + _WRAP_US // 2) % _WRAP_US - _WRAP_US // 2

        self._adrift = 0 if -_ADRIFT_US < error_us < _ADRIFT_US else self._adrift + 1
        if self._adrift >= _ADRIFT_FRAMES or not self.locked:
            self._shared_q8 = (frame_ms * 1000 + age_us) % _WRAP_US << 8
            self._adrift = 0
        else:
            trusted_us = clamp(error_us, _TRUSTED_US)
            self._shared_q8 += trusted_us << 6  # a quarter of the error
            self._trim_q8 = clamp(self._trim_q8 + (trusted_us >> 1), _MOST_TRIM_Q8)
            age_us -= error_us if self._adrift == 0 else 0  # our clock is steadier than the stamp
        self.locked = True
        self._left_us = SILENCE_MS * 1000
        return age_us if age_us > 0 else 0
