"""A node's state machine, which says when its motors may run. The table is the whole policy."""

from ..can.codes import (
    DRIVE_EASING,
    DRIVE_HOMING,
    DRIVE_OFF,
    DRIVE_RUNNING,
    FAULT_NONE,
    MODE_HOME,
    MODE_REST,
    MODE_RUN,
    MODE_STOP,
)
from ..drive.joint_health import JointHealth
from ..state_table import REFUSED, StateTable
from ..timebase import STALE_REST_MS

_RUN = 0  # this node itself saw rest change to run
_HOME = 1  # or to home
_REST = 2  # any other change of mode, or a fault
_EASED = 3
_STOP = 4

_TRANSITIONS = (  # drive, event, next drive
    (DRIVE_RUNNING, _STOP, DRIVE_OFF),
    (DRIVE_EASING, _STOP, DRIVE_OFF),
    (DRIVE_HOMING, _STOP, DRIVE_OFF),
    (DRIVE_RUNNING, _REST, DRIVE_EASING),
    (DRIVE_HOMING, _REST, DRIVE_OFF),  # It may not know where straight is.
    (DRIVE_EASING, _EASED, DRIVE_OFF),
    (DRIVE_OFF, _RUN, DRIVE_RUNNING),
    (DRIVE_EASING, _RUN, DRIVE_RUNNING),
    (DRIVE_OFF, _HOME, DRIVE_HOMING),
    (DRIVE_EASING, _HOME, DRIVE_HOMING),
)
_FRAMES_TO_START = 3  # in a row, so that no stray frame can do it
MODE_UNKNOWN = -1  # a mode from which any other is a change


class NodeSafety:
    def __init__(self, wrists: int) -> None:
        self.drive = DRIVE_OFF
        self.health = JointHealth(wrists)
        self.fault = FAULT_NONE
        self.fault_motor = 0
        self.is_storing = False  # The main loop is at the settings, so a start must wait.
        self.mode = MODE_STOP
        self._table = StateTable(_TRANSITIONS)
        self._starts_in = 0  # frames; 0 unless the mode before this one was rest
        self._stale_ms = 0  # for which a rest is still too soon after a fault
        self._is_rest_fresh = False

    def step(self) -> None:
        """Call every tick."""
        self._stale_ms = max(self._stale_ms - 1, 0)

    def follow_mode(self, mode: int) -> None:
        """Act on the mode of a broadcast that is in time with the node's clock."""
        if mode != self.mode:
            may_start = self.mode == MODE_REST and self._is_rest_fresh and mode != MODE_STOP
            self._starts_in = _FRAMES_TO_START if may_start else 0
            self.mode = mode
            self._apply(_STOP if mode == MODE_STOP else _REST)
        self._is_rest_fresh = mode == MODE_REST and self._stale_ms == 0
        if self._starts_in and not self.is_storing:
            self._starts_in -= 1
            if not self._starts_in:
                self.clear()
                self._apply(_RUN if mode == MODE_RUN else _HOME)

    def stop(self) -> None:
        self.follow_mode(MODE_STOP)

    def trip(self, fault: int, motor: int) -> None:
        """Stop this node. Only the first cause is kept. `motor` counts from 1, or is 0."""
        if self.fault == FAULT_NONE:
            self.fault = fault
            self.fault_motor = motor
        if motor:
            self.health.lose(1 << (motor - 1) // 3, fault)
        if fault != FAULT_NONE:
            self._stale_ms = STALE_REST_MS
        self._starts_in = 0
        if self.mode == MODE_REST:  # It never rejoins by itself: only a fresh rest allows a start.
            self.mode = MODE_UNKNOWN
        self._apply(_REST)

    def lose_bus1(self, fault: int) -> None:
        """Stop for the loss of bus 1. It counts as a fault only if motors were running."""
        if self.drive in (DRIVE_RUNNING, DRIVE_HOMING):
            self.trip(fault, 0)
        self.mode = MODE_UNKNOWN

    def clear(self) -> None:
        self.fault = FAULT_NONE
        self.fault_motor = 0

    def finish_easing(self) -> None:
        self._apply(_EASED)

    def is_quiet(self) -> bool:
        """The motors are off, and as far as this node knows the robot is not armed."""
        return self.drive == DRIVE_OFF and self.mode not in (MODE_RUN, MODE_HOME)

    def _apply(self, event: int) -> None:
        drive = self._table.next_state(self.drive, event)
        if drive != REFUSED:
            self.drive = drive
