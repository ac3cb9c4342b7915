"""`machine.SoftI2C`. The processor makes every edge itself, so interrupts lengthen a transfer."""

from . import costs, host
from .bno055 import Bno055Model
from .core import core
from .hints import Any
from .host import inputs
from .layout import I2C_REFUSING, LEVEL, MATE, WIRE
from .ms5837 import Ms5837Model
from .pin import Pin, find

_ENODEV, _ETIMEDOUT = 19, 110
_START_STEPS, _BYTE_STEPS, _STOP_STEPS = 3, 20, 4  # the port's delays in each
_STANDARD_HZ = 100_000
_STANDARD_RISE_NS, _FAST_RISE_NS = 1000, 300  # the most that the I2C specification allows
_DEVICES: "dict[int, Any]" = {0x28: Bno055Model(), 0x76: Ms5837Model()}


class SoftI2C:
    def __init__(
        self, scl: "Pin | str", sda: "Pin | str", *, freq: int = 400_000, timeout: int = 50_000
    ) -> None:
        self._clock = find(scl).take(self, Pin.OPEN_DRAIN)
        self._data = find(sda).take(self, Pin.OPEN_DRAIN)
        self._clock.value(1)
        self._data.value(1)
        self._step_ns = 1000 * max(500_000 // freq, 1) + costs.I2C_STEP_NS
        self._most_rise_ns = _FAST_RISE_NS if freq > _STANDARD_HZ else _STANDARD_RISE_NS
        self._timeout_us = timeout
        self._bytes = bytearray(64)
        self._address = self._plugged()
        core.step_hooks.append(self._notice_plug)

    def scan(self) -> "list[int]":
        return [self._address] if self._address and _DEVICES[self._address].answers() else []

    def writeto(self, address: int, data: object, stop: bool = True) -> int:
        """Returns how many bytes were acknowledged. One that is not raises nothing."""
        count: int = host.scratch.readinto(self._bytes, host.size_of(data))
        return self._write(address, count, stop)

    def readfrom_into(self, address: int, buffer: object, stop: bool = True) -> None:
        device = self._select(address)
        core.spend(min(device.stretch_us, self._timeout_us))
        if device.stretch_us > self._timeout_us:
            raise OSError(_ETIMEDOUT)
        count = host.size_of(buffer)
        device.read(self._bytes, count)
        host.size_of(self._bytes)
        host.scratch.readinto(buffer)
        self._clock_out(count * _BYTE_STEPS + stop * _STOP_STEPS)

    def writeto_mem(self, address: int, register: int, data: object) -> None:
        count = 1 + host.size_of(data)
        host.scratch.write(b"\0")
        host.scratch.write(data)
        host.scratch.seek(0)
        host.scratch.readinto(self._bytes, count)
        self._bytes[0] = register
        self._write(address, count, True)

    def readfrom_mem_into(self, address: int, register: int, buffer: object) -> None:
        """If the register's byte is not acknowledged, the buffer silently keeps its old bytes."""
        self._bytes[0] = register
        if self._write(address, 1, False):
            self.readfrom_into(address, buffer)
        else:
            self._write(address, 0, True)

    def readfrom_mem(self, address: int, register: int, count: int) -> bytes:
        buffer = bytearray(count)
        self.readfrom_mem_into(address, register, buffer)
        return bytes(buffer)

    def _write(self, address: int, count: int, stop: bool) -> int:
        device = self._select(address)
        is_refused = count > 0 and inputs[I2C_REFUSING] == address
        self._clock_out((1 if is_refused else count) * _BYTE_STEPS + stop * _STOP_STEPS)
        if is_refused:
            return 0
        if count:
            device.write(self._bytes, count)
        return count

    def _clock_out(self, steps: int) -> None:
        core.work(steps * self._step_ns)
        core.settle()

    def _plugged(self) -> int:
        """The address of the device on these pins, or 0."""
        clock = self._clock.number
        return inputs[LEVEL + clock] if inputs[WIRE + clock] == MATE + self._data.number else 0

    def _notice_plug(self) -> None:
        address = self._plugged()
        if address and address != self._address:
            _DEVICES[address].power_up(core.now_us)
        self._address = address

    def _select(self, address: int) -> Any:
        is_wired = self._clock.check_user(self) and self._data.check_user(self)
        self._clock_out(_START_STEPS + _BYTE_STEPS)
        if not (is_wired and address and address == self._address and _DEVICES[address].answers()):
            self._clock_out(_STOP_STEPS)
            raise OSError(_ENODEV)
        if inputs[LEVEL + self._data.number] > self._most_rise_ns:
            host.violation("I2C on pin {} rises too slowly for its clock", self._clock.label)
        return _DEVICES[address]
