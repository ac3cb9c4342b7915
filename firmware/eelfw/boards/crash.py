"""Cut the motors when any code fails, and keep the exception."""

from .compiled import take_trap

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from pyb import Timer

    from .board import Board


class CrashHandler:
    """Only the first failure is kept."""

    def __init__(self, board: "Board", tick_timer: "Timer") -> None:
        self.error: BaseException | None = None
        self.trap = 0
        self._halt = board.halt
        self.tick_timer = tick_timer

    def guard(self, method: "Callable[[], None]") -> "Callable[[Any], None]":
        """An exception that left an interrupt would end it with the last duty cycles still on."""

        def handler(_source: object) -> None:
            try:
                method()
            except BaseException as error:  # Even Ctrl-C: the main loop raises it again.
                self.stop(error)

        return handler

    def stop(self, error: "BaseException | None") -> None:
        """Motors off and no more ticks, so the watchdog goes unfed. It allocates nothing."""
        self._halt()
        self.tick_timer.callback(None)
        trap = take_trap()
        if self.error is None:
            self.error, self.trap = error, trap
