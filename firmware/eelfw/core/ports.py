"""The core's whole interface to hardware. A real board and the simulator both implement it.

Once a millisecond, in the timer interrupt, a board does this, in this order:

1. For each CAN port: if `cancel` is set, drop the controller's unsent frames, and reset the flag.
   Then hand over every frame in `tx`, dropping any that finds no free mailbox. Sending first,
   before any work of varying length, makes the broadcast a good clock.
2. Fill the inputs, and restart a CAN controller whose `restart` is set. A port's health may be a
   few milliseconds old.
3. Call the firmware's `tick` with the time in microseconds, modulo 2^30, and feed the watchdog.
4. Apply `duty_q12` and `enabled`.

Its main loop calls `Service.serve` whenever `wants_service` is set.
"""

from array import array

from .can.codes import BUS_ACTIVE, RESET_POWER_ON
from .can.queue import FrameQueue
from .can.readings import Readings

CHANNELS = 6
FULL_DUTY = 4096
ADC_SPAN = 65536
SERIAL_BYTES = 320  # More than the fastest link carries in a millisecond.
WATCHDOG_MS = 46  # A hung board may drive for 50 ms at most, and a write to flash takes 43.
EXACT = 0x7FF  # The mask of a filter for one identifier.
_FILTERS = 5


def _zeros(count: int) -> "array[int]":
    return array("i", [0] * count)


class MotorPort:
    """The motor channels, as wired. The firmware applies each motor's channel and signs."""

    def __init__(self) -> None:
        self.counts = _zeros(CHANNELS)  # in: the encoder timers, 0 to 65535, from 0 at boot
        self.current_adc = array("i", [ADC_SPAN // 2] * CHANNELS)  # in: zero is near mid-scale
        self.supply_adc = 0  # in
        self.faults = 0  # in: a bit for each channel whose driver signals a fault
        self.duty_q12 = _zeros(CHANNELS)  # out: within FULL_DUTY either way; 0 shorts the windings
        self.enabled = False  # out: the drivers' enable pin; while off, the windings are open


class CanPort:
    """The first filter has a receive FIFO to itself, so no flood can crowd its frames out."""

    def __init__(self) -> None:
        self.rx = FrameQueue(7)  # in: standard data frames that pass a filter
        self.tx = FrameQueue(3)  # out
        self.filter_idents = _zeros(_FILTERS)  # out, set once as the firmware starts
        self.filter_masks = _zeros(_FILTERS)
        self.filter_count = 0
        self.restart = False  # out
        self.cancel = False  # out
        self.pending = 0  # in: frames that the controller still held before step 1
        self.state = BUS_ACTIVE  # in
        self.errors = 0  # in: the larger of the transmit and receive error counters
        self.overruns = 0  # in: frames lost to a full FIFO or a full `rx`, modulo 65536

    def accept(self, ident: int, mask: int = EXACT) -> None:
        self.filter_idents[self.filter_count] = ident
        self.filter_masks[self.filter_count] = mask
        self.filter_count += 1


class SerialPort:
    """The operator's link. The board fills `rx` before each tick.

    Writing blocks, so the main loop does that: it calls `Link.transmit`, and writes out `tx`.
    """

    def __init__(self, rx_bytes: int = SERIAL_BYTES, tx_bytes: int = SERIAL_BYTES) -> None:
        self.rx = bytearray(rx_bytes)
        self.rx_length = 0  # in
        self.tx = bytearray(tx_bytes)
        self.tx_length = 0  # out


class Sensors(Readings):
    """The head's latest readings, which its drivers may refresh at their own pace.

    Those here take part in control. `Readings` has those that are only reported.
    Depth and heading must keep their noise: a reading that stays the same counts as stuck.
    """

    def __init__(self) -> None:
        super().__init__()
        self.roll_udeg = 0
        self.pitch_udeg = 0
        self.heading_udeg = 0  # 0 to 360 degrees
        self.yaw_rate_mdeg_s = 0
        self.depth_mm = 0  # against standard air; the firmware takes its stored zero off
        self.speed_mm_s = 0  # negative astern
        self.hull_pa = 0  # inside less outside
        self.has_hull_sensor = True  # Without one, `hull_pa` stops nothing.
        self.battery_adc = 0  # the current drawn


class Io:
    """What every board has."""

    def __init__(self) -> None:
        self.motors = MotorPort()
        self.bus1 = CanPort()
        self.bus2 = CanPort()
        self.is_wet = False  # in: the leak probe
        self.reset_cause = RESET_POWER_ON  # in, before the firmware starts
        self.firmware_digest = 0  # likewise: 16 bits that differ if any of its files does
        self.longest_tick_us = 0  # in; 0 if not measured. The firmware may set it back to 0.
        self.wants_service = False  # out
        self.wants_updater = False  # out: once the reply has left, restart into the updater
