"""The compiled lock-step loop that joins physics and electronics, and what it records.

An edit in this package recompiles the simulator.
"""

from .loop import ARRIVED, BOOT_MS, SERVE, TICK, World, run_compiled

__all__ = ["ARRIVED", "BOOT_MS", "SERVE", "TICK", "World", "run_compiled"]
