"""Formats a command's result, and prints its progress, warnings and errors on stderr."""

import logging
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

INTERRUPTED = 130  # the exit status after Ctrl-C


def labelled(rows: Mapping[str, Any] | Iterable[tuple[str, Any]], width: int = 9) -> str:
    """Lines of a label, padded to `width`, and a value."""
    pairs = rows.items() if isinstance(rows, Mapping) else rows
    return "\n".join(f"{label:{width}}{value}" for label, value in pairs)


def tell(text: str) -> None:
    """Print a line about how the work is going."""
    with suppress(OSError):  # The terminal may have been closed, and the work must still end well.
        print(text, file=sys.stderr, flush=True)


def say(text: str) -> None:
    """Print why the command failed."""
    tell(f"eel: {text}")


def warn(text: str) -> None:
    """Print a warning, which does not change the exit status."""
    say(f"warning: {text}")


class LogHandler(logging.Handler):
    """Prints what the library logs in the same form as the commands' own messages."""

    def emit(self, record: logging.LogRecord) -> None:
        (warn if getattr(record, "is_doubt", True) else say)(record.getMessage())


@contextmanager
def progress(label: str, total: float | None = 1) -> Iterator[Callable[[float], None]]:
    """Show a bar, on a terminal only. Yields a function to call with how much is done."""
    if not sys.stderr.isatty():
        yield lambda done: None
        return

    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(label, total=total)
        yield lambda done: bar.update(task, completed=done)


@contextmanager
def on_interrupt(advice: str) -> Iterator[None]:
    """After Ctrl-C, say what to do next."""
    try:
        yield
    except KeyboardInterrupt:
        say(f"interrupted; {advice}")
        raise


def open_in_browser(page: Path | str) -> None:
    """Use a process of its own, so that whatever the browser prints stays off stdout."""
    url = page.resolve().as_uri() if isinstance(page, Path) else page
    opener = [sys.executable, "-m", "webbrowser", url]
    subprocess.Popen(opener, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
