"""What every board does before and after its firmware's tick, and what its main loop waits for."""

from ..core.ports import Io
from ..core.timebase import TICKS_WRAP_US
from .bus import Bus
from .motors import Drivers
from .watchdog import Watchdog

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

FIN_CHANNELS = 2
FRAMES_PER_TICK = 4  # from each bus. A robot's own traffic is one or two.
NOTHING, SERVE, HALTED, RESTART, START_UPDATER = range(5)  # From HALTED on, the main loop ends.
_DRAIN_MS = 3
_PATIENCE_MS = 500  # for the main loop, after which the tick stops feeding the watchdog
_REPLY_MS = 150  # for a reply to pass the firmware's queues, and the bus or the link


class Board:
    def __init__(self, io: Io, channels: int, watchdog_ms: int, frames_per_tick: int) -> None:
        self.io = io
        self.drivers = Drivers(io.motors, channels)
        self.bus1 = Bus(io.bus1, frames_per_tick)
        self.bus2 = Bus(io.bus2, frames_per_tick)
        self.watchdog = Watchdog(watchdog_ms)
        self.trial_ms = 0  # If it is not 0, the board restarts after this long.
        self._age_ms = 0
        self._is_halted = False
        self._began_us = 0
        self._ms_since_loop = 0
        self._ms_since_update_request = 0
        self.ticks_us: Any = None
        self.idle: Any = None
        self.sleep_ms: Any = None
        self.leak_pin: Any = None  # stays None if no probe is fitted

    def begin_tick(self) -> int:
        """Send, and fill the inputs. Return the time."""
        self._began_us = int(self.ticks_us())
        self.bus1.exchange()
        self.bus2.exchange()
        self.drivers.sense()
        if self.leak_pin is not None:
            self.io.is_wet = bool(self.leak_pin())
        return self._began_us

    def end_tick(self) -> None:
        self.drivers.drive()
        self.note_tick()
        if self.io.wants_updater:
            self._ms_since_update_request += 1
        elif self._age_ms < self.trial_ms:
            self._age_ms += 1
        if not self.drivers.are_held_off():
            took_us = (int(self.ticks_us()) - self._began_us) % TICKS_WRAP_US
            self.io.longest_tick_us = max(self.io.longest_tick_us, took_us)

    def note_tick(self) -> None:
        """Wake the main loop, and feed the watchdog unless that loop has stopped."""
        if self._ms_since_loop < _PATIENCE_MS:
            self._ms_since_loop += 1
            self.watchdog.feed()

    def halt(self) -> None:
        """Switch the motors off for good, and wake the main loop."""
        self._is_halted = True
        self.drivers.lock()

    def begin_write(self) -> None:
        """A write to flash stops every interrupt, so it has the motors off and the buses quiet."""
        self.drivers.is_writing = True
        self.drivers.switch_off()
        self.watchdog.be_patient()
        self.drain_buses()

    def end_write(self) -> None:
        self.watchdog.be_strict()
        self.drivers.is_writing = False

    def drain_buses(self) -> None:
        """Give the frames in the controllers a moment to leave."""
        for _ in range(_DRAIN_MS):
            if self.bus1.count_unsent() or self.bus2.count_unsent():
                self.sleep_ms(1)

    def wait_for_tick(self) -> int:
        """The main loop sleeps here, so that other interrupts do not cost it a turn each."""
        while not (self._ms_since_loop or self._is_halted):
            self.idle()
        self._ms_since_loop = 0
        if self._is_halted:
            return HALTED
        if self._ms_since_update_request > _REPLY_MS:
            return START_UPDATER
        if 0 < self.trial_ms == self._age_ms:
            return RESTART
        return SERVE if self.io.wants_service else NOTHING
