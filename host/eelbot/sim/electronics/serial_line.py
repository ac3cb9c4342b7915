"""The serial link between the operator and the head's UART, timed byte by byte."""

import math

import numpy as np
from numpy.typing import NDArray

from eelfw.core.ports import SerialPort

_BUFFER_BYTES = 1 << 16


class SerialLine:
    def __init__(self, port: SerialPort, baud: int) -> None:
        self.is_cut = False
        self._port = port
        self._byte_ns = 10 * 1e9 / baud
        self._down = np.zeros(_BUFFER_BYTES, np.uint8)  # a ring, toward the head
        self._down_written_ns = np.zeros(_BUFFER_BYTES)  # when the operator writes each byte
        self._down_first = 0
        self._down_count = 0
        self._down_done_ns = -math.inf  # when the byte before the first arrived
        self._up = np.zeros(_BUFFER_BYTES, np.uint8)
        self._up_count = 0
        self._up_done_ns = -math.inf

    def write(self, data: bytes, at_ns: float | NDArray[np.float64]) -> None:
        """The operator's end. What a cut or a full buffer cannot carry is lost.

        `at_ns` is one time for all, or one for each byte. It may lie in the future.
        """
        count = 0 if self.is_cut else min(len(data), _BUFFER_BYTES - self._down_count)
        places = self._down_first + self._down_count + np.arange(count)
        self._down.put(places, np.frombuffer(data, np.uint8), mode="wrap")
        self._down_written_ns.put(places, at_ns, mode="wrap")
        self._down_count += count

    def read(self) -> bytes:
        """The operator's end."""
        data = self._up[: self._up_count].tobytes()
        self._up_count = 0
        return data

    def lose_input(self, now_ns: float) -> None:
        """What was written while the head could not listen is gone."""
        while self._down_count and self._down_written_ns[self._down_first] <= now_ns:
            self._drop_first()

    def is_idle(self, now_ns: float) -> bool:
        """False while the head's main loop is held up in a write."""
        return now_ns >= self._up_done_ns

    def deliver(self, now_ns: float) -> None:
        """Give the head what has arrived."""
        port = self._port
        port.rx_length = 0
        while self._down_count and port.rx_length < len(port.rx):
            start_ns = max(self._down_done_ns, self._down_written_ns[self._down_first])
            if start_ns + self._byte_ns > now_ns:
                return
            self._down_done_ns = start_ns + self._byte_ns
            port.rx[port.rx_length] = self._down[self._down_first]
            port.rx_length += 1
            self._drop_first()

    def transmit(self, now_ns: float) -> None:
        """Take what the head has written."""
        port = self._port
        self._up_done_ns = now_ns + port.tx_length * self._byte_ns
        for i in range(0 if self.is_cut else min(port.tx_length, _BUFFER_BYTES - self._up_count)):
            self._up[self._up_count] = port.tx[i]
            self._up_count += 1

    def _drop_first(self) -> None:
        self._down_first = (self._down_first + 1) % _BUFFER_BYTES
        self._down_count -= 1
