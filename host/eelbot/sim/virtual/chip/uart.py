"""`machine.UART` 1. It has a buffer to receive into, and none to send from."""

from . import costs, host
from .core import core
from .hints import Any
from .host import inputs, outputs
from .layout import UART_BAUD, UART_BYTES, UART_IN, UART_OUT
from .pin import Pin, pins

_FIFO_BYTES = 8
_FASTEST_BAUD = 1000 * 10 * (UART_BYTES - 2 * _FIFO_BYTES)
_arriving = host.bytes_of(inputs, UART_IN + 1, UART_BYTES)
_leaving = host.bytes_of(outputs, UART_OUT + 1, UART_BYTES)
_opened: "list[UART]" = []


class UART:
    def __init__(
        self, id: int, baudrate: int, *, timeout: int = 0, timeout_char: int = 0, rxbuf: int = 64
    ) -> None:
        if id in (2, 4, 5):
            raise ValueError(f"UART({id}) doesn't exist")
        if id != 1 or baudrate > _FASTEST_BAUD:
            raise NotImplementedError("the virtual board has only UART 1, up to 3 Mbaud")
        self._pins = [pins[name].take(self, Pin.ALT, 7) for name in ("C4", "C5")]
        self._byte_ns = 10_000_000_000 // baudrate
        self._timeout_us = 1000 * timeout
        self._gap_us = 1000 * max(timeout_char, 13000 // baudrate + 2)
        self._ring = bytearray(rxbuf)
        self._first = self._count = self._lag_ns = 0
        outputs[UART_BAUD] = baudrate
        if not _opened:
            core.step_hooks.append(lambda: _opened[-1].begin_step())
        _opened.append(self)

    def any(self) -> int:
        core.work(costs.DRIVER_NS)
        return self._count

    def readinto(self, buffer: bytearray, most: "int | None" = None) -> "int | None":
        """Unless it gets all that it asks for, it waits 2 ms or more for each further byte."""
        most = len(buffer) if most is None else min(most, len(buffer))
        core.work(costs.DRIVER_NS + costs.UART_BYTE_NS * min(most, self._count))
        for i in range(most):
            if not (self._count or self._await_byte(self._gap_us if i else self._timeout_us)):
                return i or None
            buffer[i] = self._ring[self._first]
            self._first = (self._first + 1) % len(self._ring)
            self._count -= 1
        return most

    def read(self, most: int = 4096) -> "bytes | None":
        buffer = bytearray(most)
        count = self.readinto(buffer)
        return None if count is None else bytes(buffer[:count])

    def write(self, data: Any, most: "int | None" = None) -> int:
        """It returns when the last bit is out. The line falls idle during a long interrupt."""
        data = data.encode() if isinstance(data, str) else data
        count = len(data) if most is None else min(most, len(data))
        core.work(costs.DRIVER_NS)
        core.settle()
        is_wired = self._pins[0].check_user(self)
        for first in range(0, count, _FIFO_BYTES):
            size = min(_FIFO_BYTES, count - first)
            self._lag_ns += size * self._byte_ns
            core.spend(self._lag_ns // 1000)
            self._lag_ns %= 1000
            held = outputs[UART_OUT]
            for i in range(size * is_wired):
                _leaving[held + i] = data[first + i]
            outputs[UART_OUT] = held + size * is_wired
        core.wait(0)
        return count

    def begin_step(self) -> None:
        outputs[UART_OUT] = 0
        core.owe(costs.UART_BYTE_NS * inputs[UART_IN])
        for i in range(inputs[UART_IN]):
            if self._count == len(self._ring):
                host.violation("the UART's buffer of {} bytes overflowed", self._count)
            elif self._pins[1].check_user(self):
                self._ring[(self._first + self._count) % len(self._ring)] = _arriving[i]
                self._count += 1

    def _await_byte(self, span_us: int) -> bool:
        end_us = core.now_us + span_us
        while not self._count and core.now_us < end_us:
            core.wait(end_us - core.now_us, True)
        return self._count > 0
