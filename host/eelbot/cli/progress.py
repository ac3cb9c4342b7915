"""Progress of a simulation, on a terminal only."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ..jit import is_cached


@contextmanager
def swim_progress(duration_s: float) -> Iterator[Callable[[float], None]]:
    """Yield a function to call with the robot's time."""
    if not is_cached():
        print("Compiling the simulator, once. This takes up to a minute.", file=sys.stderr)
    if not sys.stderr.isatty():
        yield lambda t_s: None
        return

    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as progress:
        task = progress.add_task("Starting", total=None)
        yield lambda t_s: progress.update(
            task, description="Swimming", total=duration_s, completed=t_s
        )
