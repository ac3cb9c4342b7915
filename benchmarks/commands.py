"""The wall time and peak memory of the `eel` command."""

import os
import subprocess
import sys
import time
from pathlib import Path

_CRUISE = '[[at]]\naction = "arm"\nfrequency_hz = 0.5\namplitude_deg = 14\n'


def eel(*arguments, **env):
    """Seconds and megabytes. A child's peak starts from this process's: call it early."""
    start_s = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "eelbot", *map(str, arguments)],
        env=os.environ | env,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"eel {arguments[0]} failed")
    return time.perf_counter() - start_s, usage.ru_maxrss / 1024


def simulate_cruise(folder, duration_s, **env):
    """The log of the default robot's swim, and the seconds and megabytes that it took."""
    scenario, run = Path(folder, f"{duration_s}.toml"), Path(folder, f"run-{duration_s}")
    scenario.write_text(f"duration_s = {duration_s}\n{_CRUISE}")
    return run / "can.log", *eel("sim", scenario, "--out", run, **env)
