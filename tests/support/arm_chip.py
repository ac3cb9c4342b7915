"""Runs on MicroPython for `arm_board.py`: thin `machine`, `pyb` and `time`, fed by a tape.

The tape moves on only while the firmware waits. All that the firmware puts out goes into files.
Each driver sets a mark, by which `arm_load.py` counts the real driver's time in place of its own.
The virtual board is a stricter model, but would hide the firmware's heap under its own.
"""

import builtins
import gc
import sys
from array import array
from time import ticks_diff  # noqa: F401

import micropython
from micropython import const

# A mark is one of these, plus 16 times a count of bytes or microseconds. See `arm_load.Mark`.
_DRIVER, _ADC, _CAN_FRAME, _UART_READ = const(1), const(2), const(3), const(4)
_IDLE, _SLEEP, _UART_WRITE, _I2C, _RESUME = const(5), const(6), const(7), const(8), const(9)
_TICK, _CAN_INTERRUPT, _RETURN = const(10), const(11), const(12)
_NOW_US, _FRAMES, _LINK_BYTES, _LEVELS = const(0), const(1), const(2), const(3)  # of a record
_FIFO_FRAMES = const(3)

names, reset_name, code_bytes = sys.argv[1].split(), sys.argv[2], int(sys.argv[3])
record = array("i", bytes(4 * (_LEVELS + len(names))))
arrival = array("i", bytes(16))  # bus, stamp, identifier and length
outputs = array("i", bytes(4 * 13))  # six pulse widths, six directions, and the enable pin
header = array("i", bytes(16))  # of a frame or of link bytes: tick, bus, identifier and length
scratch = bytearray(320)
buses = {}
mark = open("/dev/null", "rb").seek  # noqa: SIM115
tape, flash, sensors = open("tape", "rb"), open("flash.bin", "r+b"), open("sensors", "rb")  # noqa: SIM115
drive_log, traffic_log = open("drive", "wb"), open("traffic", "wb")  # noqa: SIM115


class Run:
    tick = uart = code = None
    now_us = ticks = waited_us = channels = pins = 0


def wait(kind, span_us):
    mark(kind + 16 * span_us, 1)
    Run.waited_us += span_us
    while Run.tick and Run.waited_us >= 1000:
        Run.waited_us -= 1000
        play_millisecond()
    mark(_RESUME, 1)


def idle():
    Run.waited_us = 1000
    wait(_IDLE, 0)


def sleep_ms(span_ms):
    if span_ms > 10:  # The board has crashed, and waits for its watchdog.
        sys.exit(1)
    wait(_SLEEP, 1000 * span_ms)


def play_millisecond():
    if not tape.readinto(record):
        gc.collect()
        print("played", Run.ticks, "free", gc.mem_free())
        Run.tick = None
        raise KeyboardInterrupt
    if record[_LINK_BYTES]:
        Run.uart.write(scratch, tape.readinto(scratch, record[_LINK_BYTES]))
    for _ in range(record[_FRAMES]):
        tape.readinto(arrival)
        buses[arrival[0]].arrive()
    Run.now_us = record[_NOW_US]
    interrupt(_TICK, Run.tick)
    drive_log.write(outputs)
    Run.ticks += 1


def interrupt(kind, handler):
    if code_bytes:  # Interpreted, the firmware allocates.
        micropython.heap_lock()
    call(kind, handler)
    if code_bytes:
        micropython.heap_unlock()


def call(kind, handler):
    mark(kind, 1)
    handler(None)
    mark(_RETURN, 1)


def log(bus, ident, data, length):
    header[0], header[1] = Run.ticks, bus  # Four at once would allocate a tuple.
    header[2], header[3] = ident, length
    traffic_log.write(header)
    traffic_log.write(data, length)


def ticks_us():
    mark(_DRIVER, 1)
    return Run.now_us


def ticks_ms():
    mark(_DRIVER, 1)
    return Run.ticks


def reset():
    print("reset")
    sys.exit()


def reset_cause():
    return PWRON_RESET if reset_name == "power" else SOFT_RESET


def mem_backup():
    return array("I", bytes(128))


class Input:
    def __init__(self, name, kind=_DRIVER):
        self._word, self._kind = _LEVELS + names.index(name), kind

    def __call__(self, value=None):
        mark(self._kind, 1)
        return record[self._word]


class Output:
    def __init__(self, word):
        self._word = word

    def __call__(self, value):
        mark(_DRIVER, 1)
        outputs[self._word] = value


class Pin:
    IN, OUT, ALT, PULL_UP, PULL_DOWN, IRQ_RISING = range(6)

    class Names:
        def __getattr__(self, name):
            return name

    cpu = Names()

    def __new__(cls, name, mode, pull=None, value=0, alt=0):
        if mode == Pin.OUT:  # The enable pin is the first, and each channel's direction follows.
            Run.pins += 1
            return Output(12 if Run.pins == 1 else 4 + Run.pins)
        return Input(name) if name in names else object.__new__(cls)

    def irq(self, handler, trigger, hard):
        pass


class ADC:
    def __init__(self, name):
        self.read_u16 = Input(name, _ADC)


class Timer:
    PWM, ENC_AB = range(2)

    def __init__(self, number, prescaler, period):
        self._name = str(number)

    def channel(self, number, mode, pin=None, pulse_width=0):
        if mode == Timer.ENC_AB:
            self.counter = Input(self._name)
        else:
            self.pulse_width = Output(Run.channels)
            Run.channels += 1
        return self

    def callback(self, tick):
        Run.tick = tick


class WDT:
    def __init__(self, number=0, timeout=0):
        pass

    def feed(self):
        mark(_DRIVER, 1)


class Fifo:
    """Its interrupt stays masked from one request until a frame is taken, or `irq` is called."""

    def __init__(self):
        self.idents, self.lengths = [0] * _FIFO_FRAMES, [0] * _FIFO_FRAMES
        self.data = [bytearray(8) for _ in range(_FIFO_FRAMES)]
        self.first = self.count = 0
        self.is_masked = self.has_news = False


class CAN:
    IRQ_RX = 1

    def __init__(self, number, bits_per_s):
        buses[number] = self
        self._number, self._fifos, self._overruns = number, (Fifo(), Fifo()), 0
        self._payload = bytearray(8)
        self._views = [memoryview(self._payload)[:length] for length in range(9)]
        self._handler = self._filters = self._target = None
        self.state = Input(f"bus{number}")

    def set_filters(self, filters):
        self._filters = array("H", [word for ident, mask, _ in filters for word in (ident, mask)])

    def irq(self, handler, trigger, hard):
        mark(_DRIVER, 1)
        self._handler = handler
        for fifo in self._fifos:
            fifo.is_masked = False

    def arrive(self):
        tape.readinto(self._payload)
        for at in range(0, len(self._filters), 2):
            if not (arrival[2] ^ self._filters[at]) & self._filters[at + 1]:
                self._store(self._fifos[at // 2 % 2])
                break
        Run.now_us = arrival[1]
        for fifo in self._fifos:
            while fifo.has_news and not fifo.is_masked:
                fifo.has_news, fifo.is_masked = False, True
                interrupt(_CAN_INTERRUPT, self._handler)

    def _store(self, fifo):
        if fifo.count == _FIFO_FRAMES:
            self._overruns += 1
            return
        place = (fifo.first + fifo.count) % _FIFO_FRAMES
        fifo.idents[place], fifo.lengths[place] = arrival[2], arrival[3]
        _copy(self._payload, fifo.data[place])
        fifo.count += 1
        fifo.has_news = True

    def recv(self, items):
        fifo = self._fifos[0 if self._fifos[0].count else 1]
        mark(_CAN_FRAME if fifo.count else _DRIVER, 1)
        if not fifo.count:
            return None
        # The port sets the length of the caller's view. Python cannot, so it puts another there.
        self._target = self._target or items[1]
        _copy(fifo.data[fifo.first], self._target)
        items[0], items[1] = fifo.idents[fifo.first], self._views[fifo.lengths[fifo.first]]
        fifo.first, fifo.count = (fifo.first + 1) % _FIFO_FRAMES, fifo.count - 1
        fifo.is_masked = False
        return items

    def send(self, ident, data):
        mark(_CAN_FRAME, 1)
        log(self._number, ident, data, len(data))
        return 0

    def get_counters(self, counters):
        mark(_DRIVER, 1)
        counters[7] = self._overruns

    def restart(self):
        mark(_DRIVER, 1)

    cancel_send = None  # Here every frame leaves at once.


def _copy(source, target):
    for at in range(8):
        target[at] = source[at]


class UART:
    def __init__(self, number, baud, timeout, rxbuf):
        Run.uart, self._baud = micropython.RingIO(rxbuf), baud

    def any(self):
        mark(_DRIVER, 1)
        return Run.uart.any()

    def readinto(self, data, count):
        mark(_UART_READ + 16 * count, 1)
        return Run.uart.readinto(data, count)

    def write(self, data, count):
        log(0, 0, data, count)
        wait(_UART_WRITE, count * 100_000 // (self._baud // 100))


class SoftI2C:
    """The file holds 32 bytes for each register, in two versions, which take turns as noise."""

    BYTE_US, STRETCH_US = map(int, sys.argv[4:6])

    def __init__(self, clock, data, freq, timeout):
        self._register = self._turn = 0

    def writeto(self, address, data, stops):
        if data[0] or address == 0x28:  # The depth sensor's register 0 is its last result.
            self._register = data[0]
        wait(_I2C, (1 + len(data)) * self.BYTE_US)
        return len(data)

    def readfrom_into(self, address, data):
        self._turn += 1
        sensors.seek(64 * self._register + 8 * (self._turn & 4))
        sensors.readinto(data)
        wait(_I2C, (1 + len(data)) * self.BYTE_US + self.STRETCH_US * (address == 0x28))


class Flash:
    def __init__(self, start):
        self._start = start

    def readblocks(self, block, data):
        flash.seek(self._start + 512 * block)
        flash.readinto(data)

    def writeblocks(self, block, data):
        flash.seek(self._start + 512 * block)
        flash.write(data)

    def ioctl(self, operation, argument):
        return 320


class Registers:
    def __getitem__(self, address):
        return 0

    def __setitem__(self, address, value):
        pass


def import_module(name, *arguments, real=builtins.__import__):
    """An stm32 keeps machine code in its heap, in one piece, and the unix port does not."""
    if name.endswith("_code"):
        Run.code = bytearray(code_bytes)
    return real(name, *arguments)


builtins.__import__ = import_module
mem32 = Registers()
PWRON_RESET, WDT_RESET, SOFT_RESET = range(1, 4)
kbd_intr, alloc_emergency_exception_buf = micropython.kbd_intr, bytearray
for _name in ("machine", "pyb", "time", "micropython"):
    sys.modules[_name] = sys.modules[__name__]
