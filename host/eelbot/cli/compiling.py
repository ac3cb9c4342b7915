"""Get the simulator ready, for the commands that run it."""

import os
import pickle
import signal
import sys

from ..jit import clear_cache, is_cached
from .options import INTERRUPTED


def compile_once() -> None:
    """Compile the simulator or load it, before anything is written that Ctrl-C could spoil."""
    from ..robot import load_robot
    from ..sim.world import BOOT_MS, World, run_compiled

    if not is_cached():
        print("Compiling the simulator, once. This takes about a minute.", file=sys.stderr)
    # The compiler calls back into Python from C, where a KeyboardInterrupt would be swallowed.
    before = signal.signal(signal.SIGINT, lambda *_: os._exit(INTERRUPTED))
    try:
        world = World(load_robot({"vertebrae": 2}), 0, True, None)
        try:
            run_compiled(world, BOOT_MS)
        except (pickle.UnpicklingError, EOFError):  # a cache file that was cut short
            clear_cache()
            run_compiled(world, BOOT_MS)
    finally:
        signal.signal(signal.SIGINT, before)
