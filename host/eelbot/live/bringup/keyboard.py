"""Reads keys from the terminal as they are pressed, on POSIX and on Windows."""

import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from eelbot.common.errors import InputError

# An arrow is an escape sequence on POSIX, and two characters on Windows.
_KEY = re.compile("\x1b[\\[O][0-9;]*.?|[\x00\xe0].|.", re.DOTALL)
_MEANINGS = {
    "up": ("+", "=", "\x1b[A", "\x1b[C", "\x1bOA", "\x1bOC", "\xe0H", "\xe0M", "\x00H", "\x00M"),
    "down": ("-", "\x1b[B", "\x1b[D", "\x1bOB", "\x1bOD", "\xe0P", "\xe0K", "\x00P", "\x00K"),
    "estop": (" ",),
    "clear": ("c", "C"),
    "quit": ("q", "Q", "\x03", "\x04"),
}
_MEANING_OF = {key: meaning for meaning, keys in _MEANINGS.items() for key in keys}


def meanings(text: str) -> list[str]:
    return [_MEANING_OF.get(key, "other") for key in _KEY.findall(text)]


def require_terminal() -> None:
    if not (sys.stdin and sys.stdin.isatty()):
        raise InputError("jog needs a terminal: a motor may move only while a key is held")


@contextmanager
def keyboard() -> Iterator[Callable[[], list[str]]]:
    """Gives a function that returns the meanings of the keys since its last call, at once."""
    if sys.platform == "win32":
        import msvcrt

        def typed() -> str:
            text = ""
            while msvcrt.kbhit():
                text += (key := msvcrt.getwch())
                text += msvcrt.getwch() if key in "\x00\xe0" else ""
            return text

        typed()  # What was typed ahead must move nothing.
        yield lambda: meanings(typed())
    else:
        import select
        import termios
        import tty

        def typed() -> str:
            if not select.select([terminal], [], [], 0)[0]:
                return ""
            with suppress(OSError):
                if data := os.read(terminal, 4096):
                    return data.decode("ascii", "replace")
            return "q"  # The terminal is gone.

        terminal = sys.stdin.fileno()
        before = termios.tcgetattr(terminal)
        tty.setcbreak(terminal, termios.TCSAFLUSH)  # What was typed ahead is dropped.
        try:
            yield lambda: meanings(typed())
        finally:
            with suppress(termios.error):
                termios.tcsetattr(terminal, termios.TCSAFLUSH, before)
