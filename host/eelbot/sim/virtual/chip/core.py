"""The processor's virtual time, and its interrupt controller.

Code and drivers report their work to the core, which lets that time pass in small amounts, and
interrupts come meanwhile. A timer's callback is the exception. The host gives its inputs for the
instant of the tick and wants the outputs at once, so the callback runs whole, and then holds the
processor for as long as its work takes.
"""

from . import costs, host
from .console import console
from .hints import Any, Callable
from .host import outputs
from .layout import STEP_US, TICK_US

NEVER = 1 << 60
MAIN, PIN, TIMER, CAN, FLASH, NMI = range(6)  # Each masks those before it.
_NAP_MS = 10
_QUEUE_DEPTH = 8
_GRAIN_NS = 4000  # Less work than this waits for more, which keeps the model fast.


class Peripheral:
    """Hardware that does something at a time of its own."""

    due_us = NEVER

    def on_due(self) -> None:
        raise NotImplementedError


class Interrupt:
    def __init__(self, source: object, level: int) -> None:
        self.source, self.level = source, level
        self.handler: Any = None
        self.is_hard = True
        self.is_pending = False
        core.interrupts.append(self)
        core.interrupts.sort(key=lambda interrupt: -interrupt.level)

    def request(self) -> None:
        self.is_pending = core.has_pending = True

    def run(self) -> None:
        if self.handler is None:
            return
        if not self.is_hard:
            if len(core.scheduled) < _QUEUE_DEPTH:
                core.schedule(self.handler, self.source)
            return
        core.work(costs.INTERRUPT_NS)
        if host.is_strict:
            host.micropython.heap_lock()
        try:
            self.handler(self.source)
        except BaseException as error:
            self._unlock()
            self.handler = None
            print("Uncaught exception in IRQ callback handler")
            host.violation("a hard interrupt raised {!r}", error)
            console.print_exception(error)
        else:
            self._unlock()

    def _unlock(self) -> None:
        if host.is_strict:
            host.micropython.heap_unlock()


class Core:
    def __init__(self) -> None:
        self.now_us: int = host.config["kept"].get("now_us", 0)
        self.peripherals: list[Peripheral] = []
        self.interrupts: list[Interrupt] = []
        self.step_hooks: list[Callable[[], None]] = []  # called when new inputs have come
        self.step_end_us = self.now_us + STEP_US - self.now_us % STEP_US
        self.level = MAIN
        self.is_masked = False
        self.masked_us = 0  # when that began
        self.is_metered = False  # A bundle's code runs, and reports its work.
        self.has_pending = False
        self.scheduled: list[Any] = []
        self._is_in_scheduled = False
        self._owed_ns = 0  # work that has been done, but whose time has not passed
        self._compiled = host.map_counter(host.config["counter"])  # what compiled code has added up
        self._woke_us = -1
        self._napped_us = self.now_us
        self._nap_after_us = int(1000 * _NAP_MS * host.config["speed"])

    def work(self, span_ns: int) -> None:
        """The processor is busy for this long, and for what compiled code has counted."""
        compiled = self._compiled
        self._owed_ns += span_ns + compiled.ns * host.is_strict
        compiled.ns = 0
        if self._owed_ns >= (1000 * STEP_US if self.level == TIMER else _GRAIN_NS):
            self.settle()

    def owe(self, span_ns: int) -> None:
        """Add the work of one of the port's own interrupts. Its time passes with the next work."""
        self._owed_ns += span_ns

    def interpret(self, span_ns: int) -> None:
        """Metered bytecode calls this before each basic block."""
        self._owed_ns += span_ns
        if self._owed_ns >= _GRAIN_NS:
            self.work(0)
            self._between_lines()

    def settle(self) -> None:
        """Let the time of the work so far pass. Interrupts put off its end."""
        span_us = self._owed_ns // 1000
        if span_us:
            self._owed_ns -= 1000 * span_us
            self._pass(span_us, True, False)

    def elapsed_us(self) -> int:
        return self.now_us + self._owed_ns // 1000

    def spend(self, span_us: int, wakes: bool = False) -> None:
        """Wait for hardware; if it `wakes`, only until the next interrupt."""
        self.work(0)
        self.settle()
        self._pass(span_us, False, wakes)

    def wait(self, span_us: int, wakes: bool = False) -> None:
        self.spend(span_us, wakes)
        self._between_lines()

    def idle(self) -> None:
        """The system's tick ends it within a millisecond."""
        self.wait(2 * STEP_US, True)

    def dispatch(self) -> None:
        """Run the pending interrupts that outrank the running code, the most urgent first."""
        level = self.level
        while self.has_pending and not self.is_masked:
            for interrupt in self.interrupts:
                if interrupt.is_pending:
                    break
            else:
                self.has_pending = False
                return
            if interrupt.level <= level:
                return
            interrupt.is_pending, self.level = False, interrupt.level
            interrupt.run()
            self.spend(0)
            self.level = level

    def disable_irq(self) -> bool:
        self.spend(0)
        was_enabled, self.is_masked = not self.is_masked, True
        if was_enabled:
            self.masked_us = self.now_us
        return was_enabled

    def enable_irq(self, state: bool = True) -> None:
        self.spend(0)
        self.is_masked = not state
        self.dispatch()

    def schedule(self, function: Any, argument: object) -> None:
        if len(self.scheduled) == _QUEUE_DEPTH:
            raise RuntimeError("schedule queue full")
        with host.free_heap:
            self.scheduled.append((function, argument))

    def _pass(self, span_us: int, is_work: bool, wakes: bool) -> None:
        end_us = self.now_us + span_us
        while span_us:
            first, due_us = None, self.step_end_us
            for peripheral in self.peripherals:
                if peripheral.due_us <= due_us:
                    first, due_us = peripheral, peripheral.due_us
            if due_us > end_us:
                break
            if due_us > self.now_us:
                self.now_us = due_us
            paused_us = self.now_us
            if first is None:
                self._next_step()
            else:
                first.on_due()
            if self.has_pending:
                self.dispatch()
            if is_work:
                end_us += self.now_us - paused_us
            if wakes and self._woke_us != self.now_us:
                self._woke_us = self.now_us
                return
        if end_us > self.now_us:
            self.now_us = end_us

    def _between_lines(self) -> None:
        """Keep in step with the wall's clock, then do what the interpreter does between two
        lines: run scheduled functions, and raise for Ctrl-C."""
        if not host.is_in_lock_step and self.now_us - self._napped_us >= self._nap_after_us:
            self._napped_us = self.now_us
            host.send_heartbeat()
            console.listen(_NAP_MS)
        if self.level == MAIN:
            if self.scheduled and not self._is_in_scheduled:
                self._run_scheduled()
            if console.is_interrupted:
                console.is_interrupted = False
                raise KeyboardInterrupt

    def _run_scheduled(self) -> None:
        self._is_in_scheduled = True
        for _ in range(len(self.scheduled)):
            function, argument = self.scheduled.pop(0)
            try:
                function(argument)
            except Exception as error:
                console.print_exception(error)
        self._is_in_scheduled = False

    def _next_step(self) -> None:
        if host.is_in_lock_step:
            host.finish_step()
            host.await_step()
        self.step_end_us += STEP_US
        outputs[TICK_US] = 0
        for hook in self.step_hooks:
            hook()
        console.listen(0)


core = Core()
