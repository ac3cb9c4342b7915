"""`machine.Pin`. After a hard reset every pin floats; a soft reset leaves outputs as they were."""

from . import costs, host, pinout
from .core import PIN, Interrupt, core
from .hints import Any, Callable
from .host import inputs, outputs
from .layout import DRIVE, DRIVEN, FULL_DRIVE, LEVEL, WIRE, pin_number
from .registers import PWR_CR3, UCPD1_DBDIS, words

_IN, _OUT, _ALT, _ANALOG, _OPEN_DRAIN, _ALT_OPEN_DRAIN = 0, 1, 2, 3, 17, 18
_RISING, _FALLING = 0x10110000, 0x10210000
_HALF_SUPPLY = 0x8000
watchers: "list[Callable[[], None]]" = []  # called when a pin changes its function
_edge_lines: "dict[int, Pin]" = {}


class Names:
    pass


class Pin:
    IN, OUT, ALT, ANALOG = _IN, _OUT, _ALT, _ANALOG
    OPEN_DRAIN, ALT_OPEN_DRAIN = _OPEN_DRAIN, _ALT_OPEN_DRAIN
    OUT_PP, OUT_OD, AF_PP, AF_OD = _OUT, _OPEN_DRAIN, _ALT, _ALT_OPEN_DRAIN
    PULL_NONE, PULL_UP, PULL_DOWN = range(3)
    IRQ_RISING, IRQ_FALLING = _RISING, _FALLING
    board, cpu = Names(), Names()

    def __new__(cls, id: "Pin | str", *arguments: Any, **options: Any) -> "Pin":
        pin = find(id)
        if arguments or options:
            pin.init(*arguments, **options)
        return pin

    def create(self, name: str, timers: "dict[int, tuple[int, int, bool]]") -> None:
        self.label, self.number, self.timers = name, pin_number(name), timers
        self.function, self.alt, self._pull, self._latch = _ANALOG, -1, 0, False
        self.user: object = None  # the peripheral that configured it, until anything else does

    def init(
        self,
        mode: int,
        pull: "int | None" = None,
        af: int = -1,
        *,
        value: object = None,
        alt: int = -1,
    ) -> None:
        alt = af if alt == -1 else alt
        if mode not in (_IN, _OUT, _ALT, _ANALOG, _OPEN_DRAIN, _ALT_OPEN_DRAIN):
            raise ValueError(f"invalid pin mode: {mode}")
        if pull not in (None, 0, 1, 2):
            raise ValueError(f"invalid pin pull: {pull}")
        is_alt = mode in (_ALT, _ALT_OPEN_DRAIN)
        if is_alt and not 0 <= alt <= 15:
            raise ValueError(f"invalid pin af: {alt}")
        if self.label in pinout.RESERVED:
            host.violation("pin {} was taken from " + pinout.RESERVED[self.label], self.label)
        if self.label in ("B4", "B6") and not words[PWR_CR3] & UCPD1_DBDIS:
            host.violation("pin {} still has its USB-C dead-battery pull-down", self.label)
        self.function, self.alt = mode, alt if is_alt else -1
        self._pull, self.user = pull or 0, None
        outputs[DRIVE + self.number] = 0
        self._write(self._latch if value is None else value)
        for watcher in watchers:
            watcher()

    def value(self, level: object = None) -> "int | None":
        core.work(costs.DRIVER_NS)
        if level is None:
            return self._read()
        self._write(level)
        return None

    __call__ = value

    def on(self) -> None:
        self.value(1)

    def off(self) -> None:
        self.value(0)

    high, low = on, off

    def name(self) -> str:
        return self.label

    def irq(
        self, handler: object = None, trigger: int = _RISING | _FALLING, hard: bool = False
    ) -> None:
        """Pins of one number share a line, whatever their port."""
        if _edge_lines.setdefault(self.number % 16, self) is not self:
            raise OSError(f"IRQ resource already taken by Pin('{self.label}')")
        if not hasattr(self, "_interrupt"):
            self._interrupt = Interrupt(self, PIN)
            core.step_hooks.append(self._look_for_edge)
        self._interrupt.handler, self._interrupt.is_hard = handler, hard
        self._trigger, self._was_high = trigger, self._read()

    def take(self, user: object, mode: int, alt: int = -1) -> "Pin":
        self.init(mode, alt=alt)
        self.user = user
        return self

    def check_user(self, user: object) -> bool:
        if self.user is not user:
            host.violation("pin {} has two uses", self.label)
        return self.user is user

    def _write(self, level: object) -> None:
        self._latch = bool(level)
        if self.function == _OUT:
            outputs[DRIVE + self.number] = 1 + FULL_DRIVE if level else 1
        elif self.function == _OPEN_DRAIN:
            outputs[DRIVE + self.number] = 0 if level else 1

    def _read(self) -> int:
        if self.function == _ANALOG:
            host.violation("pin {} was read in analogue mode, which gives 0", self.label)
            return 0
        if outputs[DRIVE + self.number]:
            return int(outputs[DRIVE + self.number] > 1)
        if inputs[WIRE + self.number] == DRIVEN:
            return int(inputs[LEVEL + self.number] >= _HALF_SUPPLY)
        if not (self._pull or inputs[WIRE + self.number]):
            host.violation("pin {} was read while it floats", self.label)
        return int(self._pull == Pin.PULL_UP)

    def _look_for_edge(self) -> None:
        is_high = self._read()
        edge = _RISING if is_high else _FALLING
        if is_high != self._was_high and self._trigger & edge == edge:
            self._interrupt.request()
        self._was_high = is_high


def find(id: "Pin | str") -> Pin:
    """A header's name wins over the chip's: "D2" is A10."""
    if isinstance(id, Pin):
        return id
    if not isinstance(id, str):
        raise TypeError("can't convert to str implicitly")
    pin: Pin | None = getattr(Pin.board, id, None) or getattr(Pin.cpu, id, None)
    if pin is None:
        raise ValueError(f"Pin({id}) doesn't exist")
    return pin


def outputs_in_use() -> "list[int]":
    return [DRIVE + pin.number for pin in pins.values() if pin.function == _OUT]


def _create_pins() -> "dict[str, Pin]":
    made = {}
    for name, timers in pinout.timer_functions().items():
        made[name] = pin = object.__new__(Pin)
        pin.create(name, timers)
        setattr(Pin.cpu, name, pin)
        if DRIVE + pin.number in host.config["kept"].get("outputs", ()):
            pin.init(_OUT, value=DRIVE + pin.number in host.config["kept"]["high"])
    for name, cpu_name in pinout.BOARD_NAMES.items():
        setattr(Pin.board, name, made[cpu_name])
    return made


pins = _create_pins()
