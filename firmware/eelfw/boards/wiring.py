"""Set up the chip's peripherals as the pin file says, and bind them to the compiled `Board`."""

from time import ticks_us

from machine import ADC, CAN, Pin, idle, mem32
from pyb import Timer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from .board import Board
    from .bus import Bus
    from .motors import Drivers

    Guard = Callable[[Callable[[], None]], Callable[[Any], None]]

_CAN_BITS_PER_S = 1_000_000
_RCC_AHB2ENR, _ADC345_CLOCK_ON = 0x4002104C, 1 << 14
_ADC345_CCR, _DIVIDE_BY_16 = 0x50000708, 7 << 18


def pin(name: str) -> "Any":
    """`Pin("D2")` would be the header's D2, which is the chip's A10."""
    return getattr(Pin.cpu, name)


def views_by_length(buffer: bytearray) -> "list[memoryview]":
    """Slicing allocates, so compiled code picks from these."""
    return [memoryview(buffer)[:length] for length in range(len(buffer) + 1)]


def wire_board(board: "Board", pins: "Any", has_leak_probe: bool) -> None:
    """All but the buses. The drivers are off until the first tick."""
    board.drivers.enable_pin = Pin(pin(pins.ENABLE), Pin.OUT, value=0)
    for address, bits in pins.SET_BITS:
        mem32[address] |= bits
    # MicroPython reads some pins, such as B0 and B1, with ADC3. It slows only ADC1 and ADC2, and
    # would leave that one at 170 MHz against a limit of 60.
    mem32[_RCC_AHB2ENR] |= _ADC345_CLOCK_ON
    mem32[_ADC345_CCR] = _DIVIDE_BY_16
    _wire_drivers(board.drivers, pins)
    board.ticks_us, board.idle = ticks_us, idle
    board.leak_pin = Pin(pin(pins.LEAK), Pin.IN, Pin.PULL_DOWN) if has_leak_probe else None


def _wire_drivers(drivers: "Drivers", pins: "Any") -> None:
    drivers.period_counts = period = pins.TIMER_HZ // pins.PWM_HZ
    timers = {}  # Making a timer again would reset its other channels.
    for i, channel in enumerate(drivers.channels):
        encoder, (number, output, output_pin), direction_pin, current_pin = pins.MOTORS[i]
        if number not in timers:
            timers[number] = Timer(number, prescaler=0, period=period - 1)
        pwm: Any = timers[number].channel(output, Timer.PWM, pin=pin(output_pin), pulse_width=0)
        channel.set_pulse_width = pwm.pulse_width
        channel.direction_pin = Pin(pin(direction_pin), Pin.OUT, value=0)
        for name in encoder[2:]:
            Pin(pin(name), Pin.ALT, Pin.PULL_UP, alt=encoder[1])
        counter = Timer(encoder[0], prescaler=0, period=0xFFFF)
        counter.channel(1, Timer.ENC_AB)
        counter.counter(0)  # It has counted the clock until now.
        channel.read_counter = counter.counter
        channel.read_current = ADC(pin(current_pin)).read_u16
    drivers.read_supply = ADC(pin(pins.SUPPLY)).read_u16
    drivers.fault_pin = Pin(pin(pins.DRIVER_FAULT), Pin.IN, Pin.PULL_UP)


def wire_bus(bus: "Bus", number: int, guard: "Guard") -> CAN:
    """Frames begin to arrive at once. `guard` makes an interrupt handler of a method."""
    can = CAN(number, _CAN_BITS_PER_S)
    bus.can_send, bus.can_recv, bus.can_cancel_send = can.send, can.recv, can.cancel_send
    bus.can_restart, bus.can_state, bus.can_irq = can.restart, can.state, can.irq
    bus.can_get_counters, bus.counters = can.get_counters, [0] * 8
    bus.ticks_us = ticks_us
    bus.payload_views = views_by_length(bus.payload)
    # `recv` does not check the buffer's size, and a CAN FD frame has up to 64 bytes.
    bus.recv_items = [0, memoryview(bytearray(64)), 0, 0]
    bus.irq_handler, bus.irq_trigger = guard(bus.on_interrupt), CAN.IRQ_RX
    can.irq(bus.irq_handler, CAN.IRQ_RX, True)
    # MicroPython deals the filters to the two FIFOs in turn, and reads FIFO 0 first. Repeating the
    # port's first filter leaves that FIFO to it alone, so no flood crowds out an emergency stop.
    idents, masks, filters = bus.port.filter_idents, bus.port.filter_masks, []
    for i in range(bus.port.filter_count):
        filters += [(idents[0], masks[0], 0), (idents[i], masks[i], 0)]
    can.set_filters(filters)
    return can


def make_tick_timer(pins: "Any") -> Timer:
    counts_per_us = pins.TICK_TIMER_HZ // 1_000_000
    return Timer(pins.TICK_TIMER, prescaler=counts_per_us - 1, period=999)
