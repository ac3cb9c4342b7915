"""Cut the motors when any code fails, and keep the place and the cause."""

import io
import sys

from .compiled import describe_line, describe_trap, take_trap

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
        self._timer = tick_timer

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
        self._timer.callback(None)
        trap = take_trap()
        if self.error is None:
            self.error, self.trap = error, trap


def describe_crash(root: str, error: Exception, trap: int) -> str:
    """Such as "service/store.py:40: MemoryError". `root` is where the bundle is mounted."""
    text: Any = io.StringIO()
    sys.print_exception(error, text)
    lines = text.getvalue().strip().split("\n")
    if trap:
        return describe_trap(trap, lines[-1])
    for line in reversed(lines):  # The innermost comes last: File "x.py", line 40, in save
        if line.startswith('  File "'):
            _, path, rest = line.split('"')
            return describe_line(root, path, int(rest.split()[2].strip(","))) + ": " + lines[-1]
    return str(lines[-1])  # Without heap, MicroPython keeps no traceback.
