"""A CAN controller like the STM32G4's, between a bus and the firmware's port."""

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


class Controller:
    def __init__(self, port: CanPort, crystal: Crystal) -> None:
        self.ident = np.full(MAILBOXES, EMPTY)
        self.length = np.zeros(MAILBOXES, np.int64)
        self.ready_ns = np.zeros(MAILBOXES)
        self.data = np.zeros((MAILBOXES, 8), np.uint8)
        self.waiting = 0  # mailboxes in use
        self.sending = EMPTY  # the mailbox that is on the wire
        self.is_cancelling = False  # that one gets no second try
        self._port = port
        self._crystal = crystal
        self._errors = 0
        self._in_fifo = 0

    def serve(self, ready_ns: float) -> None:
        """The board's work on this port as a tick begins. Its frames may leave at `ready_ns`."""
        port, queue = self._port, self._port.tx
        port.pending = self.waiting
        if port.cancel:
            port.cancel = False
            self.is_cancelling = self.sending != EMPTY
            for box in range(MAILBOXES):
                if self.ident[box] != EMPTY and box != self.sending:
                    self.free(box)
        while queue.first != queue.end:
            self._load(queue.first, ready_ns)
            queue.pop()
        self._in_fifo = 0  # The worst case: a FIFO that is read only once a tick.
        port.health[health.ERRORS] = self._errors
        port.health[health.STATE] = self._state()

    def free(self, box: int) -> None:
        self.ident[box] = EMPTY
        self.waiting -= 1

    def count_success(self) -> None:
        self._errors = max(self._errors - 1, 0)

    def count_unheard(self, attempts: int) -> None:
        """A sender that nobody acknowledges goes error passive, but never bus-off."""
        self._errors = min(self._errors + 8 * attempts, _PASSIVE_ERRORS)

    def accepts(self, ident: int) -> bool:
        filters = self._port.filters
        for i in range(0, len(filters), 2):  # noqa: SIM110 (compiled code has no generators)
            if (ident ^ filters[i]) & filters[i + 1] == 0:
                return True
        return False

    def receive(self, ident: int, length: int, data: NDArray[np.uint8], stamp_ns: float) -> None:
        port, queue = self._port, self._port.rx
        for i in range(length):
            queue.data[8 * queue.end + i] = data[i]
        queue.stamp_us[queue.end] = self._crystal.ticks_us(stamp_ns)
        self._in_fifo += 1
        if self._in_fifo > _FIFO_FRAMES or not queue.push(ident, length):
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
        if self._errors >= _PASSIVE_ERRORS:
            return frames.BUS_PASSIVE
        return frames.BUS_WARNING if self._errors >= _WARNING_ERRORS else frames.BUS_ACTIVE
