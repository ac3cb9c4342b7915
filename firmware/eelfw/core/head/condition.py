"""A debounced alarm, such as a leak or a low battery."""

from ..can.codes import FAULT_NONE

STEP_MS = 10  # The sensors give no more than 100 readings a second.


class Condition:
    """It begins, and ends, only once the readings have agreed for `settle_ms` without a break.

    `level` says how bad it is. A degraded swim that overrides it allows `tolerance` more.
    """

    def __init__(self, settle_ms: int, fault: int = FAULT_NONE, tolerance: int = 0) -> None:
        self.is_present = False
        self.fault = fault
        self.level = 0
        self._settle_ms = settle_ms
        self._tolerance = tolerance
        self._contrary_ms = 0
        self._was_present = False
        self._is_overridden = False
        self._best_level = 0  # since it was overridden

    def observe(self, is_so: bool) -> None:
        self._contrary_ms = 0 if is_so == self.is_present else self._contrary_ms + STEP_MS
        if self._contrary_ms == self._settle_ms:
            self._contrary_ms, self.is_present = 0, is_so

    def observe_stuck(self, is_same: bool) -> None:
        if not is_same:  # One change proves a sensor alive.
            self.is_present = False
        self.observe(is_same)

    def should_stop(self, is_degraded: bool) -> bool:
        """Call every step. True as it begins or, in a degraded swim, while it gets worse."""
        has_begun = self.is_present and not self._was_present
        self._was_present = self.is_present
        if not is_degraded:
            self._is_overridden, self._best_level = self.is_present, self.level
        if not (is_degraded and self._is_overridden):
            return has_begun
        self._best_level = min(self._best_level, self.level)
        return self.is_present and self.level > self._best_level + self._tolerance
