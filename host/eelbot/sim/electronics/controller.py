"""A CAN controller like the STM32G4's, between a bus and the firmware's port."""

import math

import numpy as np
from numpy.typing import NDArray

from eelfw.core.can import codes
from eelfw.core.can.frame import Frame
from eelfw.core.ports import CanPort

from .crystal import Crystal

MAILBOXES = 3
EMPTY = -1
_FIFO_FRAMES = 3
_FRAMES_PER_TICK = 6  # that a board takes from a FIFO, with room left for one from the other
_WARNING_ERRORS = 96
_PASSIVE_ERRORS = 128
_OFF_ERRORS = 255


class CanController:
    def __init__(self, port: CanPort, crystal: Crystal) -> None:
        self.ident = np.full(MAILBOXES, EMPTY)
        self.length = np.zeros(MAILBOXES, np.int64)
        self.ready_ns = np.zeros(MAILBOXES)
        self.data = np.zeros((MAILBOXES, 8), np.uint8)
        self.waiting = 0  # mailboxes in use
        self.sending = EMPTY  # the mailbox that is on the wire
        self.is_cancelling = False  # that one gets no second try
        self.masked_until_ns = -math.inf  # Its interrupt cannot run.
        self.is_off = False  # bus-off
        self._is_broken = False  # It goes bus-off again as soon as it restarts.
        self.rx = port.rx
        self._port = port
        self._crystal = crystal
        self._errors = 0
        self._in_fifo = np.zeros(2, np.int64)

    def serve(self, ready_ns: float) -> None:
        """Exchange data with the port as a tick begins. Its frames may leave at `ready_ns`."""
        port, queue = self._port, self._port.tx
        port.pending = self.waiting
        if port.restart:
            port.restart, self.is_off, self._errors = False, self._is_broken, 0
        if port.cancel:
            port.cancel = False
            self._cancel()
        while not queue.is_empty():
            if not self.is_off:
                self._load(queue.front(), ready_ns)
            queue.pop()
        self._in_fifo[0] = self._in_fifo[1] = 0
        port.errors = _OFF_ERRORS if self.is_off else self._errors
        port.state = self._state()

    def set_broken(self, is_broken: bool) -> None:
        self._is_broken = is_broken
        if is_broken:
            self.is_off = True
            self._cancel()

    def reset(self) -> None:
        """Drop all frames. Nothing is received until the firmware sets its filters again."""
        port = self._port
        self._cancel()
        self.is_off, self._errors = self._is_broken, 0
        port.filter_count = self.rx.first = self.rx.end = port.tx.first = port.tx.end = 0
        port.overruns = 0

    def _cancel(self) -> None:
        self.is_cancelling = self.sending != EMPTY
        for box in range(MAILBOXES):
            if self.ident[box] != EMPTY and box != self.sending:
                self.free(box)

    def free(self, box: int) -> None:
        self.ident[box] = EMPTY
        self.waiting -= 1

    def count_success(self) -> None:
        self._errors = max(self._errors - 1, 0)

    def count_unacknowledged(self, attempts: int) -> None:
        """A sender that nobody acknowledges goes error passive, but never bus-off."""
        self._errors = min(self._errors + 8 * attempts, _PASSIVE_ERRORS)

    def fifo_for(self, ident: int) -> int:
        """0 for the first filter, 1 for any other, or EMPTY if none matches."""
        port = self._port
        for i in range(0 if self.is_off else port.filter_count):
            if (ident ^ port.filter_idents[i]) & port.filter_masks[i] == 0:
                return min(i, 1)
        return EMPTY

    def receive(self, ident: int, length: int, data: NDArray[np.uint8], stamp_ns: float) -> None:
        port, frame, fifo = self._port, self.rx.spare(), self.fifo_for(ident)
        frame.ident, frame.length = ident, length
        for i in range(length):
            frame.data[i] = data[i]
        frame.stamp_us = self._crystal.ticks_us(max(stamp_ns, self.masked_until_ns))
        self._in_fifo[fifo] += 1
        room = _FIFO_FRAMES if stamp_ns < self.masked_until_ns else _FRAMES_PER_TICK
        if self._in_fifo[fifo] > room or not self.rx.push():
            port.overruns = (port.overruns + 1) & 0xFFFF

    def _load(self, frame: Frame, ready_ns: float) -> None:
        """Like `machine.CAN.send`: no room, or the same identifier still waiting, loses it."""
        free = EMPTY
        for box in range(MAILBOXES):
            if self.ident[box] == frame.ident:
                return
            if self.ident[box] == EMPTY:
                free = box
        if free == EMPTY:
            return
        self.ident[free] = frame.ident
        self.length[free] = frame.length
        self.ready_ns[free] = ready_ns
        for i in range(8):
            self.data[free, i] = frame.data[i]
        self.waiting += 1

    def _state(self) -> int:
        if self.is_off:
            return codes.BUS_OFF
        if self._errors >= _PASSIVE_ERRORS:
            return codes.BUS_PASSIVE
        return codes.BUS_WARNING if self._errors >= _WARNING_ERRORS else codes.BUS_ACTIVE
