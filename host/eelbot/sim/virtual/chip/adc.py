"""`machine.ADC`: three converters of 12 bits, widened to 16, and their clocks."""

from . import costs, host, pinout, registers
from .core import TIMER, core
from .host import inputs
from .layout import DRIVEN, FULL_LEVEL, LEVEL, REFERENCE_MV, SUPPLY_MV, WIRE
from .pin import Pin, find, pins
from .registers import ADC12_CCR, ADC12EN, ADC345_CCR, ADC345EN, RCC_AHB2ENR, words

_OPEN_LEVEL = 0x5A50  # An open input reads whatever charge it holds.
_FASTEST_HZ = 60_000_000
_CLOCKS = 2 * 25  # The port converts twice, for an erratum: 12.5 clocks to sample, 12.5 to convert.
_MODE_AT, _PRESCALER_AT = 16, 18
_DIVIDERS = (1, 2, 4, 6, 8, 10, 12, 16, 32, 64, 128, 256)  # by prescaler
_PORTS_PRESCALER = 7 << _PRESCALER_AT
_START_US = 21
_readers: "list[ADC | None]" = [None] * 4  # by converter: whose channel it is switched to


class ADC:
    def __init__(self, source: "Pin | str | int") -> None:
        """A number is a channel of the first converter, and leaves its pin as it is."""
        if isinstance(source, int):
            if source not in pinout.FIRST_ADC_PINS:
                raise NotImplementedError(f"the virtual board has no ADC channel {source}")
            self._pin, self._unit = pins[pinout.FIRST_ADC_PINS[source]], 1
        else:
            self._pin = pin = find(source)
            if pin.label not in pinout.ADC_UNITS:
                raise ValueError(f"Pin({pin.label}) does not have ADC capabilities")
            self._unit = pinout.ADC_UNITS[pin.label]
            pin.take(ADC, Pin.ANALOG)
        # The port sets the prescaler of the first two converters, whichever it is asked for.
        self._control = ADC345_CCR if self._unit == 3 else ADC12_CCR
        words[RCC_AHB2ENR] |= ADC345EN if self._unit == 3 else ADC12EN
        words[ADC12_CCR] = _PORTS_PRESCALER
        self._is_overclocked = self._clock_hz() > _FASTEST_HZ  # It calibrates itself now.
        self._span_ns = 0

    def read_u16(self) -> int:
        pin = self._pin
        if not self._span_ns:
            self._enable()
        if pin.function != Pin.ANALOG:
            pin.check_user(ADC)
        if core.level < TIMER:
            core.settle()
        _readers[self._unit] = self
        core.work(self._span_ns)
        if core.level < TIMER:
            core.settle()
        if _readers[self._unit] is not self:
            host.violation("an interrupt switched ADC{} in the middle of a reading", self._unit)
        level = inputs[LEVEL + pin.number] if inputs[WIRE + pin.number] == DRIVEN else _OPEN_LEVEL
        if inputs[REFERENCE_MV]:
            level = min(level * SUPPLY_MV // inputs[REFERENCE_MV], FULL_LEVEL)
        if self._is_overclocked:
            level = 3 * level // 4  # assumed: its capacitor has no time to charge
        return level & 0xFFF0 | level >> 12

    def _enable(self) -> None:
        with host.free_heap:
            registers.locked.add(self._control)
        clock_hz = self._clock_hz()
        self._is_overclocked = self._is_overclocked or clock_hz > _FASTEST_HZ
        if self._is_overclocked:
            host.violation("the ADC of pin {} has a clock of over 60 MHz", self._pin.label)
        self._span_ns = costs.DRIVER_NS + _CLOCKS * 1_000_000_000 // clock_hz
        if _readers[self._unit] is None:
            core.work(1000 * _START_US)

    def _clock_hz(self) -> int:
        control = words[self._control]
        if mode := control >> _MODE_AT & 3:
            return costs.CORE_HZ >> mode - 1
        return costs.CORE_HZ // _DIVIDERS[control >> _PRESCALER_AT & 15]
