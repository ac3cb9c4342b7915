"""The wall time and peak memory of the `eel` command."""

import os
import resource
import subprocess
import sys
import time
from pathlib import Path

_CRUISE = '[[at]]\naction = "arm"\nfrequency_hz = 0.5\namplitude_deg = 14\n'


def eel(*arguments, **env):
    """Seconds and megabytes. A child's peak starts from its parent's, so a small one starts it."""
    command = [sys.executable, __file__, *map(str, arguments)]
    return tuple(map(float, subprocess.check_output(command, env=os.environ | env).split()))


def simulate_cruise(folder, duration_s, **env):
    """The log of the default robot's swim, and the seconds and megabytes that it took."""
    scenario, run = Path(folder, f"{duration_s}.toml"), Path(folder, f"run-{duration_s}")
    scenario.write_text(f"duration_s = {duration_s}\n{_CRUISE}")
    return run / "can.log", *eel("sim", scenario, "--out", run, **env)


if __name__ == "__main__":
    start_s = time.perf_counter()
    subprocess.run([sys.executable, "-m", "eelbot", *sys.argv[1:]], capture_output=True, check=True)
    peak_mb = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    print(time.perf_counter() - start_s, peak_mb)
