"""A CAN controller like the STM32G4's, between a bus and the firmware's port."""

import math

import numpy as np
from numpy.typing import NDArray

from eelfw import frames, health
from eelfw.board import CanPort

from .crystal import Crystal

MAILBOXES = 3
EMPTY = -1
_FIFO_FRAMES = 3
_WARNING_ERRORS = 96
_PASSIVE_ERRORS = 128
_OFF_ERRORS = 255


class Controller:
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
        self._port = port
        self._crystal = crystal
        self._errors = 0
        self._in_fifo = np.zeros(2, np.int64)

    def serve(self, ready_ns: float) -> None:
        """The board's work on this port as a tick begins. Its frames may leave at `ready_ns`."""
        port, queue = self._port, self._port.tx
        port.pending = self.waiting
        if port.restart:
            port.restart, self.is_off, self._errors = False, self._is_broken, 0
        if port.cancel:
            port.cancel = False
            self._cancel()
        while queue.first != queue.end:
            if not self.is_off:
                self._load(queue.first, ready_ns)
            queue.pop()
        self._in_fifo[:] = 0  # The worst case: FIFOs that are read only once a tick.
        port.health[health.ERRORS] = _OFF_ERRORS if self.is_off else self._errors
        port.health[health.STATE] = self._state()

    def set_broken(self, is_broken: bool) -> None:
        self._is_broken = is_broken
        if is_broken:
            self.is_off = True
            self._cancel()

    def reset(self) -> None:
        """Deaf and mute, until a firmware sets filters again."""
        port = self._port
        self._cancel()
        self.is_off, self._errors = self._is_broken, 0
        port.filter_count = port.rx.first = port.rx.end = port.tx.first = port.tx.end = 0
        port.health[health.OVERRUNS] = 0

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

    def count_unheard(self, attempts: int) -> None:
        """A sender that nobody acknowledges goes error passive, but never bus-off."""
        self._errors = min(self._errors + 8 * attempts, _PASSIVE_ERRORS)

    def fifo_for(self, ident: int) -> int:
        """The FIFO that the first matching filter feeds, or EMPTY."""
        port = self._port
        for i in range(0 if self.is_off else port.filter_count):
            if (ident ^ port.filters[2 * i]) & port.filters[2 * i + 1] == 0:
                return i % 2
        return EMPTY

    def receive(self, ident: int, length: int, data: NDArray[np.uint8], stamp_ns: float) -> None:
        port, queue, fifo = self._port, self._port.rx, self.fifo_for(ident)
        for i in range(length):
            queue.data[8 * queue.end + i] = data[i]
        queue.stamp_us[queue.end] = self._crystal.ticks_us(max(stamp_ns, self.masked_until_ns))
        self._in_fifo[fifo] += 1
        if self._in_fifo[fifo] > _FIFO_FRAMES or not queue.push(ident, length):
            port.health[health.OVERRUNS] = (port.health[health.OVERRUNS] + 1) & 0xFFFF

    def _load(self, slot: int, ready_ns: float) -> None:
        """Like `machine.CAN.send`: no room, or the same identifier still waiting, loses it."""
        queue = self._port.tx
        free = EMPTY
        for box in range(MAILBOXES):
            if self.ident[box] == queue.ident[slot]:
                return
            if self.ident[box] == EMPTY:
                free = box
        if free == EMPTY:
            return
        self.ident[free] = queue.ident[slot]
        self.length[free] = queue.length[slot]
        self.ready_ns[free] = ready_ns
        for i in range(8):
            self.data[free, i] = queue.data[8 * slot + i]
        self.waiting += 1

    def _state(self) -> int:
        if self.is_off:
            return frames.BUS_OFF
        if self._errors >= _PASSIVE_ERRORS:
            return frames.BUS_PASSIVE
        return frames.BUS_WARNING if self._errors >= _WARNING_ERRORS else frames.BUS_ACTIVE
