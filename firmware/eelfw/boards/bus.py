"""One CAN controller, serving a `CanPort`."""

from ..core.can.codes import BUS_OFF
from ..core.ports import CanPort

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MAILBOXES = 3
_IDENT, _DATA, _FLAGS = range(3)  # items of the list that `CAN.recv` fills
_TEC, _REC, _TX_PENDING, _RX_OVERRUNS = 0, 1, 5, 7  # and of the one that `CAN.get_counters` fills


class Bus:
    """The controller has two FIFOs of three frames, so an interrupt moves them into `rx`.

    When `rx` is full, the frames stay in the FIFOs and the interrupt stays masked until the next
    tick. So a flood costs no more time than one full `rx` for each tick.
    """

    def __init__(self, port: CanPort) -> None:
        self.port = port
        self.payload = bytearray(8)  # of the frame being sent
        self._has_backlog = False
        self._is_tick_receiving = False
        self._earlier_overruns = 0  # A restart zeroes the controller's count.
        self.can: Any = None
        self.can_send: Any = None
        self.can_recv: Any = None
        self.can_cancel_send: Any = None
        self.can_restart: Any = None
        self.can_state: Any = None
        self.can_get_counters: Any = None
        self.can_irq: Any = None
        self.irq_handler: Any = None
        self.irq_trigger = 0
        self.ticks_us: Any = None
        self.payload_views: Any = None  # a view of `payload` for each length
        self.recv_items: Any = None
        self.counters: Any = None

    def exchange(self) -> None:
        """The tick's work: step 1 of `ports.py`, and the frames that found `rx` full."""
        port = self.port
        if port.restart:
            port.restart = False
            self._restart()
        self._read_health()
        if port.cancel and port.pending:
            for mailbox in range(_MAILBOXES):
                self.can_cancel_send(mailbox)
        port.cancel = False
        while not port.tx.is_empty():
            self._send_front()
            port.tx.pop()
        if self._has_backlog:
            self._is_tick_receiving = True
            self._has_backlog = False
            self._receive()
            self._is_tick_receiving = False

    def on_interrupt(self) -> None:
        if self._is_tick_receiving:  # The queue allows one writer at a time.
            self._has_backlog = True
        else:
            self._receive()

    def count_unsent(self) -> int:
        self.can_get_counters(self.counters)
        return int(self.counters[_TX_PENDING])

    def _receive(self) -> None:
        queue, now_us = self.port.rx, int(self.ticks_us())
        for _ in range(len(queue.frames)):  # Frames that are thrown away count too.
            if queue.is_full():
                break
            if self.can_recv(self.recv_items) is None:
                # An interrupt whose frame an earlier call has taken would stay masked.
                self.can_irq(self.irq_handler, self.irq_trigger, True)
                return
            data = self.recv_items[_DATA]
            length = len(data)
            if not int(self.recv_items[_FLAGS]) and length <= 8:  # not remote, extended or CAN FD
                frame = queue.spare()
                frame.ident = int(self.recv_items[_IDENT])
                frame.length = length
                frame.stamp_us = now_us
                for i in range(length):
                    frame.data[i] = int(data[i])
                queue.push()
        self._has_backlog = True

    def _send_front(self) -> None:
        """A frame that finds no free mailbox is dropped."""
        frame = self.port.tx.front()
        for i in range(frame.length):
            self.payload[i] = frame.data[i]
        view = self.payload_views[frame.length]
        if self.can_send(frame.ident, view) is not None:
            return
        # The driver frees one mailbox for each interrupt, so it loses one when two frames leave
        # while interrupts are masked. It then refuses with nothing pending, until a restart.
        is_idle = not self.count_unsent() and int(self.can_state()) != BUS_OFF
        if is_idle and self.can_send(frame.ident, view) is None:
            self._restart()
            self.can_send(frame.ident, view)

    def _read_health(self) -> None:
        port = self.port
        port.pending = self.count_unsent()
        port.state = int(self.can_state())  # The BUS_ values are MicroPython's own.
        port.errors = max(int(self.counters[_TEC]), int(self.counters[_REC]))
        port.overruns = self._overruns()

    def _overruns(self) -> int:
        return (self._earlier_overruns + int(self.counters[_RX_OVERRUNS])) & 0xFFFF

    def _restart(self) -> None:
        self._earlier_overruns = self._overruns()
        self.can_restart()
