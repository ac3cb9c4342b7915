"""Set up the link and the sensors, and bind them to the compiled `HeadProgram`."""

from time import ticks_ms, ticks_us

from machine import ADC, UART, Pin, SoftI2C

from ..wiring import pin, views_by_length

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..wiring import Guard
    from .i2c import I2cDevice
    from .program import HeadProgram
    from .uart import Uart

_STRETCH_US = 1000  # A sensor that holds the clock for longer has failed.


def wire_uart(uart: "Uart", number: int, baud: int, buffer_bytes: int) -> None:
    port = UART(number, baud, timeout=0, rxbuf=buffer_bytes)
    uart.uart_any, uart.uart_readinto, uart.uart_write = port.any, port.readinto, port.write
    uart.rx_view, uart.tx_view = uart.port.rx, uart.port.tx


def wire_sensors(
    program: "HeadProgram", pins: "Any", hardware: "dict[str, Any]", guard: "Guard"
) -> None:
    sensors, analog = program.i2c_sensors, program.analog
    sensors.ticks_ms = ticks_ms
    _wire_i2c(sensors.imu.device, pins.IMU_I2C)
    _wire_i2c(sensors.depth_sensor.device, pins.DEPTH_I2C)
    analog.read_battery = ADC(pin(pins.BATTERY)).read_u16
    analog.read_hull = ADC(pin(pins.HULL)).read_u16 if hardware["hull_range_kpa"] else None
    if hardware["speed_m_per_pulse"]:
        program.paddle.ticks_us = ticks_us
        wheel = Pin(pin(pins.SPEED), Pin.IN, Pin.PULL_UP)
        wheel.irq(guard(program.paddle.on_pulse), Pin.IRQ_RISING, hard=True)


def _wire_i2c(device: "I2cDevice", names: "tuple[str, str]") -> None:
    i2c = SoftI2C(pin(names[0]), pin(names[1]), freq=400_000, timeout=_STRETCH_US)
    device.i2c_writeto, device.i2c_readfrom_into = i2c.writeto, i2c.readfrom_into
    device.buffer_views = views_by_length(device.buffer)
