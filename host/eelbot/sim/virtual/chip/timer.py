"""`pyb.Timer`: its interrupt, PWM and the encoder mode."""

from . import costs, host
from .core import FLASH, NEVER, TIMER, Interrupt, Peripheral, core
from .hints import Any
from .host import inputs, outputs
from .layout import DRIVE, FULL_DRIVE, LEVEL, MATE, STEP_US, TICK_US, TICKS, WIRE
from .pin import Pin, pins, watchers

_CHANNELS = {1: 4, 2: 4, 3: 4, 4: 4, 5: 4, 6: 0, 7: 0, 8: 4, 15: 2, 16: 1, 17: 1, 20: 4}
_ON_FAST_BUS = (1, 8, 15, 16, 17, 20)
_MISJUDGED = (15, 16, 17)  # The port takes these to be on the slow bus.
_FAST_HZ, _SLOW_HZ = 170_000_000, 85_000_000
_WIDE = (2, 5)
_DECODERS = (1, 2, 3, 4, 5, 8)
timers: "dict[int, Timer]" = {}


class TickInterrupt(Interrupt):
    source: "Timer"
    period_us = 0
    _is_excused = False  # by a write to flash, which stops the processor

    def request(self) -> None:
        if core.level == FLASH:
            self._is_excused = True
        elif self.is_pending and self.handler and not self._is_excused:
            host.violation("timer {} lost a tick", self.source.id)
        Interrupt.request(self)

    def run(self) -> None:
        start_us, self._is_excused = core.now_us, False
        outputs[TICKS] += 1
        Interrupt.run(self)
        core.spend(0)
        span_us = core.now_us - start_us
        outputs[TICK_US] = max(outputs[TICK_US], span_us)
        if span_us > self.period_us and self.handler and not self._is_excused:
            host.violation("the callback of timer {} took longer than its period", self.source.id)


class TimerChannel:
    def __init__(self, timer: "Timer", number: int, mode: int) -> None:
        self.timer, self.number, self.mode = timer, number, mode
        self.width = 0
        self.pins: list[Pin] = []

    def pulse_width(self, width: "int | None" = None) -> "int | None":
        core.work(costs.DRIVER_NS)
        if width is None:
            return self.width
        if not isinstance(width, int):
            raise TypeError("can't convert to int")
        self.set_width(width)
        return None

    def set_width(self, width: int) -> None:
        self.width = width & self.timer.mask
        if self.width != width:
            host.violation("a pulse width of {} wraps round", width)
        if width and not self.pins:
            host.violation("the PWM of timer {} reaches no pin", self.timer.id)
        self.drive_pins()

    def drive_pins(self) -> None:
        share = min(self.width * FULL_DRIVE // (self.timer.top + 1), FULL_DRIVE)
        for pin in self.pins:
            is_inverted = pin.timers[pin.alt][2] != (self.mode == Timer.PWM_INVERTED)
            outputs[DRIVE + pin.number] = 1 + (FULL_DRIVE - share if is_inverted else share)


class Timer(Peripheral):
    PWM, PWM_INVERTED, ENC_AB = 0, 1, 11

    def __new__(cls, id: int, **options: Any) -> "Timer":
        if id not in _CHANNELS:
            raise ValueError(f"Timer({id}) doesn't exist")
        if id not in timers:
            timers[id] = object.__new__(cls)
            timers[id].create(id)
        if options:
            timers[id].init(**options)
        return timers[id]

    def create(self, id: int) -> None:
        self.id, self.mask = id, 0xFFFFFFFF if id in _WIDE else 0xFFFF
        self.top = self._divider = self._span_ns = self._due_ns = self._start_us = 0
        self.channels: dict[int, TimerChannel] = {}
        self._interrupt: TickInterrupt | None = None
        self._is_hard = True
        self.is_decoding = self._has_pins = False
        self._count = self._seen = self._sign = self._wire = 0
        self._pair = 0, 0
        watchers.append(self._find_pins)

    def init(
        self,
        *,
        freq: "float | None" = None,
        prescaler: "int | None" = None,
        period: "int | None" = None,
        callback: object = None,
        hard: bool = True,
    ) -> None:
        if freq is not None:
            if self.id in _MISJUDGED:
                host.violation("timer {} runs at twice the frequency asked for", self.id)
            counts, prescaler = int(self.source_freq() / freq), 0
            while counts // (prescaler + 1) > self.mask:
                prescaler += 1
            period = counts // (prescaler + 1) - 1
        if period is None or prescaler is None:
            raise TypeError("must specify either freq, period, or prescaler and period")
        if period & self.mask != period or prescaler & 0xFFFF != prescaler:
            host.violation("timer {} has too few bits for its period or prescaler", self.id)
        self.top, self._divider = period & self.mask, (prescaler & 0xFFFF) + 1
        self._hz = _FAST_HZ if self.id in _ON_FAST_BUS else _SLOW_HZ
        self._span_ns = (self.top + 1) * self._divider * 1_000_000_000 // self._hz
        self._is_hard, self._start_us = hard, core.now_us
        if callback is not None:
            self.callback(callback)

    def deinit(self) -> None:
        self.callback(None)
        for channel in self.channels.values():
            for pin in channel.pins:
                outputs[DRIVE + pin.number] = 0
            channel.pins.clear()
        self.channels.clear()
        self.is_decoding, self._span_ns = False, 0

    def source_freq(self) -> int:
        return _FAST_HZ if self.id in _ON_FAST_BUS and self.id not in _MISJUDGED else _SLOW_HZ

    def period(self) -> int:
        return self.top

    def callback(self, handler: object) -> None:
        if handler is None:
            self.due_us = NEVER
            if self._interrupt:
                self._interrupt.handler = None
            return
        if not callable(handler):
            raise ValueError("callback must be None or a callable object")
        if not self._span_ns:
            host.violation("timer {} has a callback but was never started", self.id)
            return
        if not self._interrupt:
            self._interrupt = TickInterrupt(self, TIMER)
            core.peripherals.append(self)
        self._interrupt.handler, self._interrupt.is_hard = handler, self._is_hard
        self._interrupt.period_us = self._span_ns // 1000
        # A tick of whole milliseconds falls at the instants for which the host gives its inputs.
        late_us = 0 if self._span_ns % (1000 * STEP_US) else core.now_us % STEP_US
        self._due_ns = 1000 * (core.now_us - late_us) + self._span_ns
        self.due_us = self._due_ns // 1000

    def on_due(self) -> None:
        self._due_ns += self._span_ns
        self.due_us = self._due_ns // 1000
        if self._interrupt:
            self._interrupt.request()

    def channel(
        self,
        number: int,
        mode: "int | None" = None,
        *,
        pin: "Pin | None" = None,
        pulse_width: int = 0,
    ) -> "TimerChannel | None":
        if not 1 <= number <= 4:
            raise ValueError(f"invalid channel ({number})")
        if mode is None:
            return self.channels.get(number)
        if pin is not None:
            self._connect(pin, number)
        if mode == Timer.ENC_AB and self.id not in _DECODERS:
            raise ValueError(f"encoder not supported on timer {self.id}")
        if mode not in (Timer.PWM, Timer.PWM_INVERTED, Timer.ENC_AB):
            raise NotImplementedError(f"the virtual board has no channel mode {mode}")
        if number > _CHANNELS[self.id] or not self._span_ns:
            host.violation("timer {} is stopped, or lacks that channel", self.id)
        self.channels[number] = channel = TimerChannel(self, number, mode)
        if mode == Timer.ENC_AB:
            if self._divider != 1:
                host.violation("the prescaler of timer {} drops encoder counts", self.id)
            self.is_decoding, self._count = True, 0
        self._find_pins()
        if mode != Timer.ENC_AB:
            channel.pulse_width(pulse_width)
        return channel

    def counter(self, count: "int | None" = None) -> "int | None":
        core.work(costs.DRIVER_NS)
        if not self.is_decoding:
            counts = (core.now_us - self._start_us) * self._hz // 1_000_000 // self._divider
            return counts % (self.top + 1)
        self.decode()
        if count is not None:
            self._count = count & self.mask
            return None
        if self._count >> 30:
            host.violation("the count of timer {} is too long for a small integer", self.id)
        return self._count

    def decode(self) -> int:
        """The count, with the encoder's latest movement."""
        if not self._has_pins:
            host.violation("timer {} decodes without both pins in its function", self.id)
        elif self._sign or self._find_encoder():
            level = inputs[self._wire]
            moved = (level - self._seen + 0x8000 & 0xFFFF) - 0x8000
            self._count, self._seen = (self._count + self._sign * moved) % (self.top + 1), level
        return self._count

    def _connect(self, pin: Pin, number: int) -> None:
        """The port takes the pin's first function on this timer, whichever channel that is."""
        if not isinstance(pin, Pin):
            raise ValueError("pin argument needs to be a Pin type")
        alts = sorted(alt for alt in pin.timers if pin.timers[alt][0] == self.id)
        if not alts:
            raise ValueError(f"Pin({pin.label}) doesn't have an alt for Timer({self.id})")
        if pin.timers[alts[0]][1] != number:
            host.violation("pin {} is on another channel of its timer", pin.label)
        pin.init(Pin.ALT, alt=alts[0])

    def _find_pins(self) -> None:
        with host.free_heap:
            by_channel: dict[int, list[Pin]] = {1: [], 2: [], 3: [], 4: []}
            for pin in pins.values():
                if pin.alt in pin.timers and pin.timers[pin.alt][0] == self.id:
                    by_channel[pin.timers[pin.alt][1]].append(pin)
            self._has_pins, self._sign = len(by_channel[1]) == len(by_channel[2]) == 1, 0
            if self._has_pins:
                self._pair = by_channel[1][0].number, by_channel[2][0].number
                self._find_encoder()
            for number, channel in self.channels.items():
                if channel.mode != Timer.ENC_AB and channel.pins != by_channel[number]:
                    channel.pins = by_channel[number]
                    if channel.pins:
                        channel.drive_pins()

    def _find_encoder(self) -> bool:
        """It counts up if channel 1 has the encoder's A."""
        for order in range(2):
            first, second = self._pair[order], self._pair[1 - order]
            if inputs[WIRE + first] == MATE + second:
                self._wire, self._sign = LEVEL + first, 1 - 2 * order
                self._seen = inputs[self._wire]
        return self._sign != 0
