"""The operator's serial line, and the head's UART."""

import math

import numpy as np

from eelfw.core.ports import SerialPort

_BUFFER_BYTES = 1 << 16


class SerialLine:
    def __init__(self, port: SerialPort, baud: int) -> None:
        self.is_cut = False
        self._port = port
        self._byte_ns = 10 * 1e9 / baud
        self._down = np.zeros(_BUFFER_BYTES, np.uint8)  # a ring, toward the head
        self._down_first = 0
        self._down_count = 0
        self._down_done_ns = -math.inf  # when its last byte will have arrived
        self._up = np.zeros(_BUFFER_BYTES, np.uint8)
        self._up_count = 0
        self._up_done_ns = -math.inf

    def write(self, data: bytes, now_ns: float) -> None:
        """The operator's end. What a cut or a full buffer cannot carry is lost."""
        count = 0 if self.is_cut else min(len(data), _BUFFER_BYTES - self._down_count)
        end = (self._down_first + self._down_count) % _BUFFER_BYTES
        before_wrap = min(count, _BUFFER_BYTES - end)
        ring = self._down.data
        ring[end : end + before_wrap] = data[:before_wrap]
        ring[: count - before_wrap] = data[before_wrap:count]
        self._down_count += count
        self._down_done_ns = max(self._down_done_ns, now_ns) + count * self._byte_ns

    def read(self) -> bytes:
        """The operator's end."""
        data = self._up[: self._up_count].tobytes()
        self._up_count = 0
        return data

    def lose_input(self) -> None:
        """What arrived while the head was in reset is gone."""
        self._down_count = 0

    def is_idle(self, now_ns: float) -> bool:
        """False while the head's main loop is held up in a write."""
        return now_ns >= self._up_done_ns

    def deliver(self, now_ns: float) -> None:
        """Give the head what has arrived."""
        under_way = math.ceil(max(self._down_done_ns - now_ns, 0.0) / self._byte_ns)
        count = min(max(self._down_count - under_way, 0), len(self._port.rx))
        for i in range(count):
            self._port.rx[i] = self._down[(self._down_first + i) % _BUFFER_BYTES]
        self._port.rx_length = count
        self._down_first = (self._down_first + count) % _BUFFER_BYTES
        self._down_count -= count

    def transmit(self, now_ns: float) -> None:
        """Take what the head has written."""
        port = self._port
        self._up_done_ns = now_ns + port.tx_length * self._byte_ns
        for i in range(0 if self.is_cut else min(port.tx_length, _BUFFER_BYTES - self._up_count)):
            self._up[self._up_count] = port.tx[i]
            self._up_count += 1
