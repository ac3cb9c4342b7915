"""The independent watchdog. Once it runs, only a reset stops it."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

PATIENT_MS = 500  # under 512, so that the watchdog's prescaler stays as it is
FLASH_WATCHDOG_MS = 4000  # enough to hash a slot and write several pages
SETTLE_MS = 2  # A new timeout takes a few of the watchdog's slow cycles to reach it.


class Watchdog:
    def __init__(self, timeout_ms: int) -> None:
        self.timeout_ms = timeout_ms
        self.wdt_class: Any = None
        self.feed: Any = None  # stays None until it is started
        self.sleep_ms: Any = None

    def be_patient(self) -> None:
        """Lengthen the timeout. The main loop calls this before it stops the tick for a while."""
        self._set(PATIENT_MS)

    def be_strict(self) -> None:
        self._set(self.timeout_ms)

    def _set(self, timeout_ms: int) -> None:
        if self.feed is not None and self.timeout_ms < PATIENT_MS:
            self.wdt_class(0, timeout_ms)
            self.sleep_ms(SETTLE_MS)
            self.feed()
