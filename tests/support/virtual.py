"""Virtual boards that a test can watch, miswire, unplug, and switch off during a write."""

import contextlib
import math
import os
import struct
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from eelbot.sim.backends.virtual import CONNECTORS, VirtualBackend
from eelbot.sim.virtual import VirtualBoard
from eelbot.sim.virtual.chip import layout as at
from eelbot.sim.virtual.chip.layout import pin_number
from eelbot.sim.virtual.head_wiring import I2C_DEVICES

_KEPT_BYTES = 1 << 20
_DRIVER_FAULT = pin_number("B9")
_WITH_EXTRAS = """
import sys; sys.path.append({folder!r})
from chip_extras import power_cut, timer_registers
power_cut.install({plan!r}); timer_registers.install()
"""


class InstrumentedBoard(VirtualBoard):
    def __init__(self, folder, speed=1.0, is_lenient=False):
        self.is_silent = False  # Its serial port carries nothing either way.
        self.boots = []  # the cause of each: power, hard, watchdog or soft
        self._printed, self._unplugs = bytearray(), False
        self._plan = tempfile.NamedTemporaryFile(buffering=0)  # noqa: SIM115
        self._plan.write(bytes(12))  # as `chip_extras/power_cut.py` has it
        extras = _WITH_EXTRAS.format(folder=str(Path(__file__).parent), plan=self._plan.name)
        self.program = extras + VirtualBoard.program
        super().__init__(folder, speed, is_lenient)

    @property
    def is_powered(self):
        with self._lock:
            return self._process is not None

    @property
    def printed(self):
        """The last megabyte that it sent to its port, over all resets."""
        return self._printed.decode(errors="replace").replace("\r\n", "\n")

    @property
    def page_writes(self):
        return struct.unpack("<i", os.pread(self._plan.fileno(), 4, 0))[0]

    def wait_for(self, text, count=1, timeout_s=20.0):
        """Until it has printed `text` that many times."""
        deadline_s = time.monotonic() + timeout_s
        while self.printed.count(text) < count:
            assert time.monotonic() < deadline_s, f"no {text!r} in {self.printed[-2000:]!r}"
            time.sleep(0.005)

    def power_cycle(self):
        self.reset("power")

    def power_off(self):
        with self._lock:
            self._halt()
            os.pwrite(self._backup.fileno(), bytes(4 * at.BACKUP_WORDS), 0)

    def cut_power_at_write(self, nth, unplug=False, is_readable=False):
        """The `nth` page write from now ends halfway, and the board stays off.

        It leaves a double word that fails its error correction, unless the page `is_readable`.
        With `unplug` its port hangs up too, and then has another name.
        """
        self._unplugs = unplug
        plan = struct.pack("<2i", self.page_writes + nth, not is_readable)
        os.pwrite(self._plan.fileno(), plan, 4)

    def close(self):
        super().close()
        self._plan.close()

    def _start(self, cause, kept):
        super()._start(cause, kept)
        self.boots.append(cause)

    def _read_port(self):
        if not self.is_silent:
            return super()._read_port()
        with contextlib.suppress(BlockingIOError):
            os.read(self._pty, 4096)

    def _output(self, data):
        self._printed += data
        del self._printed[:-_KEPT_BYTES]
        if not self.is_silent:
            super()._output(data)

    def _handle(self, kind, value):
        if kind != "stop" or value[0] != "cut":
            return super()._handle(kind, value)
        self.power_off()
        if self._unplugs:
            unplugged = self._pty, self._tty
            self._open_port()
            for end in unplugged:
                os.close(end)


@dataclass(frozen=True)
class Wiring:
    """Mistakes in one board's wiring, and parts that are off. Encoders go by channel."""

    swapped_encoders: tuple[int, ...] = ()  # A and B change places
    crossed_encoders: tuple[int, int] | None = None  # each in the other's socket
    are_buses_swapped: bool = False
    is_unpowered: bool = False
    reference_v: float = at.SUPPLY_MV / 1000  # the ADC's
    current_offset_v: float = 0.0  # of every motor's current sensor
    i2c_pull_up_ohm: float = 2200.0
    i2c_bus_pf: float = 100.0  # assumed: a sensor, its board and 30 cm of cable

    @property
    def i2c_rise_ns(self):
        """From 30 % to 70 % of the supply, as the I2C specification measures it."""
        return round(math.log(0.7 / 0.3) * self.i2c_pull_up_ohm * self.i2c_bus_pf / 1000)

    def connectors(self):
        pins, crossed = [row.split() for row in CONNECTORS], self.crossed_encoders
        for channel, own in enumerate(pins):
            socket = sum(crossed) - channel if crossed and channel in crossed else channel
            encoder = pins[socket][:2][:: -1 if channel in self.swapped_encoders else 1]
            yield " ".join(encoder + own[2:])


class InstrumentedBackend(VirtualBackend):
    def __init__(self, world, node, board, wiring=None):
        self.wiring = wiring = wiring or Wiring()
        self.has_driver_fault = False  # The drivers pull their fault line low, and do not drive.
        self.unplugged = set()  # of the head's sensors: "imu" or "depth"
        self.refusing = None  # One of those acknowledges no byte after its address.
        self.iron, self.is_tumbled = 0, False  # as in `chip/layout.py`
        self.connectors = tuple(wiring.connectors())
        self.buses = (2, 1) if wiring.are_buses_swapped else (1, 2)
        super().__init__(world, node, board)
        self.inputs[at.REFERENCE_MV] = round(1000 * wiring.reference_v)
        self._offset = round(1000 * wiring.current_offset_v / at.SUPPLY_MV * at.FULL_LEVEL)

    @property
    def ticks(self):
        """How many the board has begun since its last reset."""
        return self.outputs[at.TICKS]

    @property
    def tick_us(self):
        """The longest that ended in the last millisecond, with the interrupts that held it up."""
        return self.outputs[at.TICK_US]

    def drive(self, pin):
        """The share of the time that the board holds a pin high; None if it lets it float."""
        drive = self.outputs[at.DRIVE + pin_number(pin)]
        return (drive - 1) / at.FULL_DRIVE if drive else None

    def hold(self, pin, share):
        """Hold a pin that has no wire at a share of the supply."""
        self.inputs[at.WIRE + pin_number(pin)] = at.DRIVEN
        self.inputs[at.LEVEL + pin_number(pin)] = round(share * at.FULL_LEVEL)

    def boot(self):
        if not self.wiring.is_unpowered:
            super().boot()

    def _write_inputs(self):
        super()._write_inputs()
        inputs = self.inputs
        inputs[at.WIRE + _DRIVER_FAULT] = at.DRIVEN if self.has_driver_fault else 0  # open drain
        for *_, current in self._channels if self._offset else ():
            inputs[current] = min(max(inputs[current] + self._offset, 0), at.FULL_LEVEL)
        if self.node:
            return
        for name, (clock, data, _) in I2C_DEVICES.items():
            mate = 0 if name in self.unplugged else at.MATE + pin_number(data)
            inputs[at.WIRE + pin_number(clock)] = mate
            inputs[at.LEVEL + pin_number(data)] = self.wiring.i2c_rise_ns
        inputs[at.I2C_REFUSING] = I2C_DEVICES[self.refusing][2] if self.refusing else 0
        inputs[at.IRON], inputs[at.IS_TUMBLED] = self.iron, self.is_tumbled

    def _read_outputs(self):
        super()._read_outputs()
        if self.has_driver_fault:
            self._motors.enabled = False


def attach(simulation, boards, wiring=None, version=None):
    """Power-cycle the robot with these boards in it, by node. Return their backends likewise."""
    backends = {
        node: InstrumentedBackend(simulation.world, node, board, (wiring or {}).get(node))
        for node, board in boards.items()
    }
    simulation.swap_in(backends.values(), version)
    return backends
