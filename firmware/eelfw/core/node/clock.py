"""The node's copy of the head's clock, locked to the broadcast."""

from ..can.codes import GAIT_CYCLE_MS
from ..fixed import clamp, wrap
from ..timebase import SILENCE_MS, TICKS_WRAP_US, WRAP_MS, WRAP_US

_STEPS_PER_US = 256  # The time has fractions, so that a small difference in rate can add up.
_LONGEST_US = 1_000_000
# From the head's tick to our stamp: 113 us of frame, and an assumed 45 us in two interrupts.
_LATENCY_US = 158
_TRUSTED_US = 100  # A frame that was sent twice comes 130 us late.
_IN_TIME_US = 3000
_MOST_TRIM = 25 * _STEPS_PER_US  # 2.5 %, which is enough for two RC oscillators.


class Clock:
    """A phase-locked loop on offset and rate. Between frames, and without them, it runs on."""

    def __init__(self) -> None:
        self.shared_us = 0  # the head's uptime at this tick, modulo the broadcast's wrap
        self.is_locked = False
        self.error_us = 0  # how far it was behind the head's at the last broadcast
        self.missed = 0  # broadcasts, modulo 256
        self._local_us = 0
        self._fraction = 0  # of a microsecond, in steps
        self._trim = 0  # steps to add in each tick, for the difference in rate
        self._frame_ms = 0  # the time in the last broadcast, and its stamp
        self._stamp_us = 0
        self._silent_us = 0  # since the last one that counted

    def advance(self, now_us: int) -> None:
        """Call every tick."""
        elapsed_us = min((now_us - self._local_us) % TICKS_WRAP_US, _LONGEST_US)
        self._local_us = now_us
        self._silent_us = min(self._silent_us + elapsed_us, _LONGEST_US)
        self._add(elapsed_us * _STEPS_PER_US + self._trim)

    def synchronise(self, frame_ms: int, stamp_us: int) -> bool:
        """Follow a broadcast. False if it is out of time: a repeated or stray frame is silence."""
        gap_ms = (frame_ms - self._frame_ms) % WRAP_MS
        # This is negative if the receive interrupt stamped the frame after the tick began.
        waited_us = wrap(self._local_us - stamp_us, TICKS_WRAP_US)
        if abs(waited_us) > _LONGEST_US:
            return False
        head_us = (1000 * frame_ms + _LATENCY_US + waited_us) % WRAP_US
        if not self.is_locked:  # Two frames that are as far apart as they say give the time.
            error_us = 1000 * gap_ms - (stamp_us - self._stamp_us) % TICKS_WRAP_US
            self._frame_ms, self._stamp_us = frame_ms, stamp_us
        elif self._silent_us - waited_us > 1000 * SILENCE_MS:
            return False  # It is too late: the silence must be acted on first.
        else:
            error_us = wrap(head_us - self.shared_us, WRAP_US)
        if gap_ms == 0 or abs(error_us) > _IN_TIME_US:
            return False

        self._frame_ms, self._stamp_us = frame_ms, stamp_us
        self._silent_us = max(waited_us, 0)
        self.missed = (self.missed + max(gap_ms // GAIT_CYCLE_MS - 1, 0)) % 256
        if self.is_locked:
            self._steer(error_us)
        else:
            self.shared_us, self._fraction, self.is_locked = head_us, 0, True
        return True

    def has_just_lost_lock(self) -> bool:
        if self.is_locked and self._silent_us > 1000 * SILENCE_MS:
            self.is_locked = False
            return True
        return False

    def _steer(self, error_us: int) -> None:
        """Correct offset and rate. One large error is a late frame; two alike are our clock."""
        before_us, self.error_us = self.error_us, error_us
        if abs(before_us) <= _TRUSTED_US or before_us * error_us < 0:
            error_us = clamp(error_us, _TRUSTED_US)
        self._add(error_us * _STEPS_PER_US // 4)
        self._trim = clamp(self._trim + error_us // 2, _MOST_TRIM)

    def _add(self, steps: int) -> None:
        steps += self._fraction
        self.shared_us = (self.shared_us + steps // _STEPS_PER_US) % WRAP_US
        self._fraction = steps % _STEPS_PER_US
