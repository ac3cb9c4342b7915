"""One CAN bus at 1 Mbit/s: arbitration, frame timing, and the faults of loss, cut and babble."""

import math

import numpy as np

from eelbot.protocol.frame_bits import BIT_NS, GAP_BITS, frame_bits

from .controller import EMPTY, MAILBOXES, CanController
from .external_device import BABBLE_IDENT, ExternalDevice
from .noise import Noise
from .sniffer import Sniffer

_NOBODY = -1
_STAMP_NS = (5000.0, 25000.0)  # assumed: from a frame's end to the stamp in its interrupt


class CanBus:
    def __init__(
        self,
        number: int,
        controllers: tuple[CanController, ...],
        sniffer: Sniffer,
        seeds: np.random.Generator,
    ) -> None:
        self.is_cut = False  # No frame reaches any receiver.
        self.loss = 0.0  # the chance that a receiver misses a frame
        self.busy_ns = 0.0  # total time with a frame on the wire
        self._number = number
        self._external = ExternalDevice(seeds)
        self._controllers = (*controllers, self._external.controller)
        self._sniffer = sniffer
        self._noise = Noise(seeds)
        self._sender = _NOBODY
        self._end_ns = -math.inf  # of the frame on the wire, or of the last one
        self._bits = 0
        self._is_quiet = True  # no mailbox is in use

    def wake(self) -> None:
        """Call after a controller has been given a frame."""
        self._is_quiet = False

    def has_room_for(self, ident: int) -> bool:
        waiting = self._external.controller.ident
        return EMPTY in waiting and ident not in waiting

    def inject(self, ident: int, data: bytes, now_ns: float) -> None:
        """Send a frame from outside the robot. Three can wait at a time."""
        self._external.send(ident, data, now_ns)
        self.wake()

    def set_babbling(self, is_babbling: bool, now_ns: float) -> None:
        self._external.is_babbling = is_babbling
        if is_babbling:
            self.inject(BABBLE_IDENT, bytes(8), now_ns)

    def advance(self, now_ns: float) -> None:
        while not self._is_quiet:
            if self._sender == _NOBODY and not self._arbitrate(now_ns):
                return
            if self._end_ns > now_ns:
                return
            self._finish()

    def _arbitrate(self, now_ns: float) -> bool:
        """Start the lowest identifier among the frames that are ready when the wire falls free."""
        free_ns = self._end_ns + GAP_BITS * BIT_NS
        start_ns, ident, sender, mailbox = math.inf, 0, _NOBODY, EMPTY
        for i in range(len(self._controllers)):
            controller = self._controllers[i]
            for box in range(MAILBOXES if controller.waiting else 0):
                bid = max(controller.ready_ns[box], free_ns), controller.ident[box]
                if bid[1] != EMPTY and bid < (start_ns, ident):
                    start_ns, ident, sender, mailbox = bid[0], bid[1], i, box
        self._is_quiet = sender == _NOBODY
        if start_ns > now_ns:
            return False
        winner = self._controllers[sender]
        self._sender, winner.sending = sender, mailbox
        self._bits = frame_bits(ident, winner.length[mailbox], winner.data[mailbox])
        self._end_ns = start_ns + self._bits * BIT_NS
        return True

    def _finish(self) -> None:
        sender = self._controllers[self._sender]
        box = sender.sending
        if self.is_cut:
            # Cut off, every sender is alone on its stub, and tries again and again.
            for i in range(len(self._controllers)):
                self._controllers[i].count_unacknowledged(min(self._controllers[i].waiting, 1))
        else:
            self._deliver(sender, box)
            sender.count_success()
        if sender.is_cancelling or not self.is_cut:
            sender.free(box)
        self._sender, sender.sending, sender.is_cancelling = _NOBODY, EMPTY, False
        if self._external.is_babbling:
            self._external.babble(self._end_ns)

    def _deliver(self, sender: CanController, box: int) -> None:
        ident, length, data = sender.ident[box], sender.length[box], sender.data[box]
        self.busy_ns += (self._bits + GAP_BITS) * BIT_NS
        self._sniffer.add(self._end_ns, self._number, ident, length, data)
        for i in range(len(self._controllers)):
            receiver = self._controllers[i]
            is_wanted = i != self._sender and receiver.fifo_for(ident) != EMPTY
            if is_wanted and self._noise.uniform() >= self.loss:
                delay_ns = _STAMP_NS[0] + (_STAMP_NS[1] - _STAMP_NS[0]) * self._noise.uniform()
                receiver.receive(ident, length, data, self._end_ns + delay_ns)
