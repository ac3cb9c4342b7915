"""Compile the simulator, or load it from the cache."""

import functools
import pickle

from eelbot.model.robot import load_robot

from ..jit import clear_cache
from ..world import BOOT_MS, World, run_compiled


@functools.cache
def load_simulator() -> None:
    world = World(load_robot({"vertebrae": 2}), 0, True, None)
    try:
        run_compiled(world, BOOT_MS)
    except (pickle.UnpicklingError, EOFError):  # a cache file that was cut short
        clear_cache()
        run_compiled(world, BOOT_MS)
