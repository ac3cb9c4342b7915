"""The operator's link, serving a `SerialPort`."""

from ...core.head.link import most_tx_bytes
from ...core.ports import SERIAL_BYTES, SerialPort

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Uart:
    def __init__(self, baud: int) -> None:
        # A tenth over the line's rate, so that a backlog is spread over several ticks.
        rx_bytes = min(baud // 9000 + 1, SERIAL_BYTES)
        self.port = SerialPort(rx_bytes, most_tx_bytes(baud))
        self.uart_any: Any = None
        self.uart_readinto: Any = None
        self.uart_write: Any = None
        self.rx_view: Any = None  # of the port's buffers
        self.tx_view: Any = None

    def receive(self) -> None:
        """For the tick. Asked for more than has come, `readinto` would wait 2 ms for each byte."""
        count = min(int(self.uart_any()), len(self.port.rx))
        if count:
            count = int(self.uart_readinto(self.rx_view, count))
        self.port.rx_length = count

    def transmit(self) -> None:
        """For the main loop, since it blocks until the last bit is out."""
        if self.port.tx_length:
            self.uart_write(self.tx_view, self.port.tx_length)
            self.port.tx_length = 0
