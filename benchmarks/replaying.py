"""How well `eel replay` keeps a log's time. `run.py` reports this."""

from pathlib import Path

import can
import numpy as np

from support.shell import eel_here


def replay_timing(folder, duration_s=10, frames_per_s=5000):
    """The seconds that a listener saw it take, and the milliseconds within which 99 % came."""
    due_s = np.arange(duration_s * frames_per_s + 1) / frames_per_s
    log = Path(folder, "steady.log")
    log.write_text("".join(f"({t_s:.6f}) can1 201#{i:016X}\n" for i, t_s in enumerate(due_s)))
    with can.Bus(interface="virtual", channel="benchmark") as listener:
        eel_here("replay", log, "--interface", "virtual", "--channel", "benchmark")
        heard = list(iter(lambda: listener.recv(0), None))
    if [int.from_bytes(frame.data) for frame in heard] != list(range(len(due_s))):
        raise RuntimeError("the replay lost or reordered frames")
    heard_s = np.array([frame.timestamp for frame in heard]) - heard[0].timestamp
    return heard_s[-1], 1000 * np.percentile(abs(heard_s - due_s), 99)
