"""A node for `eel hil`, whose time, encoders and ADCs come over its serial port.

The host starts this from the REPL and sends a line for each tick. CAN goes through the real
controllers. No motor pin is driven, and the settings stored on the board are not touched.
"""

import sys
from time import ticks_diff, ticks_us

from machine import Pin

from ...core.ports import CHANNELS
from ...service.fault_memory import BACKUP_WORDS
from ...service.flash import Flash
from ...service.service import Service
from ..loop import set_filters
from ..wiring import load_program, pin, wire_bus
from .rig_lines import FROM_BOARD, READY, TO_BOARD, pack, unpack

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .program import NodeProgram


def run_rig(boot: "dict[str, Any]") -> None:
    """Until Ctrl-C or a damaged line."""
    runtime, pins, _ = load_program(boot, "robot")
    program = runtime.program
    Pin(pin(pins.ENABLE), Pin.OUT, value=0)
    service = Service(program.firmware, Flash(), [0] * BACKUP_WORDS)
    buses = program.board.bus1, program.board.bus2
    for i, bus in enumerate(buses):
        # With no motor to cut, an interrupt's exception is only shown.
        wire_bus(bus, pins.CAN[i], runtime.guard(bus.on_interrupt, print))
        set_filters(bus)
    try:
        print(READY)
        _serve(program, service)
    finally:
        for bus in buses:
            bus.can.deinit()


def _serve(program: "NodeProgram", service: Service) -> None:
    board, tick = program.board, program.firmware.tick
    io, exchanges = board.io, (board.bus1.exchange, board.bus2.exchange)
    motors, broadcasts = io.motors, list(io.bus1.rx.frames)
    counts, current_adc, duty_q12 = motors.counts, motors.current_adc, motors.duty_q12
    while True:
        values = unpack(TO_BOARD, sys.stdin.readline())
        now_us, stamp_us, motors.supply_adc = values[:3]
        for i in range(CHANNELS):
            counts[i], current_adc[i] = values[3 + i], values[3 + CHANNELS + i]
        for frame in broadcasts:  # The interrupt stamps them by the board's own clock.
            frame.stamp_us = stamp_us

        began_us = ticks_us()
        for exchange in exchanges:
            exchange()
        tick(now_us)
        io.longest_tick_us = max(io.longest_tick_us, ticks_diff(ticks_us(), began_us))

        if io.wants_service:
            service.serve()
        print(pack(FROM_BOARD, now_us, motors.enabled, *duty_q12))
