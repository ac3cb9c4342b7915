"""The watchdog, and the flash whose writes would otherwise outlast it."""

from time import sleep_ms

from machine import WDT

from ..service.flash import Flash

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .board import Board

PATIENT_MS = 500  # under 512, so that the watchdog's prescaler stays as it is
_SETTLE_MS = 2  # A new timeout takes a few of the watchdog's slow cycles to reach it.
_DRAIN_MS = 3


def set_watchdog(timeout_ms: int) -> WDT:
    """Start it, or change its timeout. Only a reset stops it."""
    watchdog = WDT(timeout=timeout_ms)
    sleep_ms(_SETTLE_MS)
    watchdog.feed()
    return watchdog


def drain_buses(board: "Board") -> None:
    """Give the frames in the controllers a moment to leave."""
    for _ in range(_DRAIN_MS):
        if board.bus1.count_unsent() or board.bus2.count_unsent():
            sleep_ms(1)


class GuardedFlash(Flash):
    """A write stops every interrupt, so it has the motors off and the watchdog patient."""

    def __init__(self, flash: Flash, board: "Board", watchdog_ms: int) -> None:
        self._flash = flash
        self._board = board
        self._watchdog_ms = watchdog_ms
        self._is_tight = False

    def start_watchdog(self) -> WDT:
        self._is_tight = self._watchdog_ms < PATIENT_MS
        return set_watchdog(self._watchdog_ms)

    def read(self, page: int) -> bytes:
        return self._flash.read(page)

    def write(self, page: int, data: bytes) -> None:
        drivers = self._board.drivers
        drivers.is_writing = True
        drivers.switch_off()
        if self._is_tight:
            set_watchdog(PATIENT_MS)
        drain_buses(self._board)
        try:
            self._flash.write(page, data)
        finally:
            if self._is_tight:
                set_watchdog(self._watchdog_ms)
            drivers.is_writing = False
