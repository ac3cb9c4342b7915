"""`machine.WDT`: the independent watchdog. Only a hard reset stops it."""

from . import costs, host
from .core import NEVER, Peripheral, core

_LONGEST_MS = 32767
_US_PER_MS = 941  # Its 32 kHz oscillator may run at 34.


class Iwdg(Peripheral):
    def __init__(self) -> None:
        self.timeout_us, self.due_us = host.config["kept"].get("watchdog", (0, NEVER))
        core.peripherals.append(self)

    def on_due(self) -> None:
        host.stop("watchdog")


watchdog = Iwdg()


class WDT:
    def __init__(self, id: "int | str" = 0, timeout: int = 5000) -> None:
        if id not in (0, "IWDG"):
            raise ValueError(f"WDT({id}) doesn't exist")
        if not 0 < timeout <= _LONGEST_MS:
            raise ValueError("WDT timeout too " + ("long" if timeout > 0 else "short"))
        watchdog.timeout_us = timeout * _US_PER_MS
        with host.free_heap:
            host.notify("watchdog", timeout)
        if watchdog.due_us == NEVER:  # Once it runs, a new timeout counts from the next feed.
            self.feed()

    def feed(self) -> None:
        core.work(costs.DRIVER_NS)
        watchdog.due_us = core.now_us + watchdog.timeout_us
