"""Get the simulator ready, for the commands that run it."""

import os
import signal

from eelbot.sim.cache import COMPILING, is_compiled

from .messages import tell
from .options import INTERRUPTED


def compile_once() -> None:
    """Compile the simulator or load it, before anything is written that Ctrl-C could spoil."""
    from eelbot.sim.simulation import load_simulator

    if not is_compiled():
        tell(COMPILING)
    # The compiler calls back into Python from C, where a KeyboardInterrupt would be swallowed.
    before = signal.signal(signal.SIGINT, lambda *_: os._exit(INTERRUPTED))
    try:
        load_simulator()
    finally:
        signal.signal(signal.SIGINT, before)
