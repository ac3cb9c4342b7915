"""When a node's motors may run. The whole policy is the table."""

from ..frames import (
    DRIVE_EASING,
    DRIVE_OFF,
    DRIVE_RUNNING,
    DRIVE_UNHOMED,
    FAULT_BUS1_LOST,
    FAULT_NONE,
    MODE_REST,
    MODE_RUN,
    MODE_STOP,
)
from ..policy import REFUSED, next_state
from ..viper import const

_ZEROED = const(0)
_START = const(1)  # this node itself saw rest change to run
_REST = const(2)  # any other mode but stop, or silence
_STRAIGHT = const(3)
_STOP = const(4)

_TRANSITIONS = (
    (DRIVE_RUNNING, _STOP, DRIVE_OFF),
    (DRIVE_EASING, _STOP, DRIVE_OFF),
    (DRIVE_RUNNING, _REST, DRIVE_EASING),
    (DRIVE_EASING, _STRAIGHT, DRIVE_OFF),
    (DRIVE_OFF, _START, DRIVE_RUNNING),
    (DRIVE_EASING, _START, DRIVE_RUNNING),
    (DRIVE_UNHOMED, _ZEROED, DRIVE_OFF),
)


class Safety:
    def __init__(self) -> None:
        self.drive = DRIVE_UNHOMED
        self.fault = FAULT_NONE
        # Anything that stops a node also forgets the rest that it saw, so it never rejoins alone.
        self.mode = MODE_STOP

    def hear(self, mode: int) -> None:
        """The mode of a broadcast whose time has advanced."""
        before = self.mode
        self.mode = mode
        if mode == MODE_STOP:
            self._apply(_STOP)
        elif mode != MODE_RUN:
            self._apply(_REST)
        elif before == MODE_REST:
            self._apply(_START)
        if mode == MODE_REST:
            self.fault = FAULT_NONE  # The head has stopped too, and keeps the cause.

    def stop(self) -> None:
        self.mode = MODE_STOP
        self._apply(_STOP)

    def lose_bus1(self) -> None:
        if self.drive == DRIVE_RUNNING:
            self.fault = FAULT_BUS1_LOST
        self.mode = MODE_STOP
        self._apply(_REST)

    def finish_easing(self) -> None:
        self._apply(_STRAIGHT)

    def finish_zeroing(self) -> None:
        self._apply(_ZEROED)

    def _apply(self, event: int) -> None:
        drive = next_state(_TRANSITIONS, self.drive, event)
        if drive != REFUSED:
            self.drive = drive
