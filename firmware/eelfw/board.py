"""All that the firmware knows of its hardware. A real board and the simulator both serve it.

Once a millisecond, in the timer interrupt, a board does this, in this order:

1. For each CAN port: if `cancel` is set, drop the controller's unsent frames and reset it; then
   hand over every frame in `tx`, dropping any that finds no free slot. Sending first, before
   any work of varying length, is what makes the broadcast a good clock.
2. Fill the inputs. Each port's `rx` may also be filled from its receive interrupt.
3. Call `tick(ticks_us)`. Only the low 30 bits of a time count.
4. Apply `duty_q12` and `enabled`.

The head's board also calls `poll()` from its main loop: see `SerialPort`.
"""

from array import array

from .fixed import zeros
from .frames import BUS_ACTIVE
from .queue import FrameQueue
from .viper import const

CHANNELS = const(6)
SERIAL_BYTES = const(256)
EXACT_ID = const(0x7FF)


class MotorPort:
    """The motor channels, as wired. The firmware applies each motor's channel and signs."""

    def __init__(self) -> None:
        self.counts = zeros(CHANNELS)  # in: the encoder timers, 0 to 65535, from 0 at boot
        self.current_adc = array("i", [0x8000] * CHANNELS)  # in: 0 to 65535, zero at mid-scale
        self.supply_adc = 0  # in: 0 to 65535
        self.duty_q12 = zeros(CHANNELS)  # out: -4096 to 4096; 0 shorts the windings
        self.enabled = False  # out: the drivers' enable pin; while off, the windings are open


class CanPort:
    def __init__(self) -> None:
        self.rx = FrameQueue(7)  # in: standard data frames that pass `filters`
        self.tx = FrameQueue(3)  # out
        self.filters = array("i")  # out, once: (identifier, mask) pairs
        self.cancel = False  # out
        self.pending = 0  # in: frames that the controller still held before step 1
        self.health = array("i", (BUS_ACTIVE, 0, 0))  # in: see `health.py`

    def accept(self, ident: int, mask: int) -> None:
        self.filters.append(ident)
        self.filters.append(mask)


class SerialPort:
    """The operator's link. The main loop fills `rx`, calls `poll()`, and writes out `tx`."""

    def __init__(self) -> None:
        self.rx = bytearray(SERIAL_BYTES)
        self.rx_length = 0  # in
        self.tx = bytearray(SERIAL_BYTES)
        self.tx_length = 0  # out


class Sensors:
    """The head's latest readings, which its drivers may refresh at their own pace."""

    def __init__(self) -> None:
        self.roll_udeg = 0
        self.pitch_udeg = 0
        self.heading_udeg = 0  # 0 to 360 degrees
        self.yaw_rate_mdeg_s = 0
        self.acceleration_mm_s2 = zeros(3)  # forward, starboard, down
        self.depth_mm = 0
        self.speed_mm_s = 0  # negative astern
        self.battery_adc = 0  # the current drawn, 0 to 65535


class Io:
    """What every board has."""

    def __init__(self) -> None:
        self.motors = MotorPort()
        self.bus1 = CanPort()
        self.bus2 = CanPort()
