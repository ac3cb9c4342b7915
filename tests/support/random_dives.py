"""Random dives of sound robots, as a laptop at the pool would log them."""

import tempfile
from pathlib import Path

import numpy as np

from eelbot import load_robot
from eelbot.analysis.verify import verify
from eelbot.logs import FRAME_DTYPE
from eelbot.logs.readers.log import Log
from eelbot.logs.writers.candump import to_candump
from eelbot.protocol.frames import HEAD_WATER
from eelbot.protocol.slcan import frames_in
from support.pool import Pool

# A 4 kg robot, which turns and rolls far more readily than the default one.
LIGHT = {
    "vertebrae": 6,
    "vertebra": {
        "length_m": 0.1,
        "width_m": 0.07,
        "height_m": 0.09,
        "mass_kg": 0.5,
        "keel_m": 0.008,
    },
    "head": {"length_m": 0.18, "mass_kg": 0.75, "added_mass_kg": 0.1},
    "tail": {"length_m": 0.18, "mass_kg": 0.08, "thickness_m": 0.005, "stiffness_nm2": 0.1},
    "fins": {"area_m2": 0.003, "ahead_m": 0.08, "outboard_m": 0.06},
}
TOO_SLOW = "too slow for the paddle wheel, and the verdict says so"
_ADAPTER_MS = 16  # A USB serial adapter hands over its bytes this often.


def random_dive(seed):
    """The robot, the commands and the duration. Odd seeds are steered at 10 Hz, as by a script."""
    rng = np.random.default_rng(seed)
    robot = [LIGHT, {"vertebrae": 12}, LIGHT, {"vertebrae": 6}][rng.integers(4)]
    duration_s = rng.uniform(14, 30)
    middle = {
        "frequency_hz": rng.uniform(0.4, 1) * rng.choice([1, -1], p=[0.9, 0.1]),
        "amplitude_deg": rng.uniform(10, 20),
    }
    wave = middle | {"wavelength_vertebrae": robot["vertebrae"] * rng.uniform(0.8, 1.2)}
    spans = {"frequency_hz": 0.15, "amplitude_deg": 3, "twist_deg": 0.5, "fin_roll_deg": 8}
    if rng.random() < 0.3:
        spans |= {"heading_deg": 40, "depth_m": 0.7}
        middle |= {"heading_deg": 50, "depth_m": 2}
    else:
        spans |= {"yaw_bend_deg": 6, "pitch_bend_deg": 0.7, "fin_pitch_deg": 12}
    periods_s, phases = rng.uniform(3, 15, len(spans)), rng.uniform(0, 2 * np.pi, len(spans))
    at = [{"t_s": 0.5, "action": "arm", **wave}]
    for t_s in np.arange(1, duration_s, 0.1 if seed % 2 else rng.uniform(2, 6)):
        swings = zip(spans.items(), np.sin(2 * np.pi * t_s / periods_s + phases), strict=True)
        at.append({"t_s": t_s} | {key: middle.get(key, 0) + span * x for (key, span), x in swings})
    if rng.random() < 0.3:
        at += [{"t_s": 9.05, "action": "disarm"}, {"t_s": rng.uniform(10, 13), "action": "arm"}]
    return robot, at, duration_s


def heard_on_link(pool, duration_s):
    """The operator's frames as they were sent, and the head's as the adapter hands them over."""
    simulation, rows = pool.simulation, []
    simulation.uplink = bytearray()
    for t_ms in range(_ADAPTER_MS, round(1000 * duration_s), _ADAPTER_MS):
        simulation.advance(t_ms)
        pool.world.recorder.take()
        tapped = pool.world.sniffer.take()
        rows += tapped[tapped["bus"] == 3].tolist()
        lines, _, rest = bytes(simulation.uplink).rpartition(b"\r")
        for ident, data in frames_in(lines + b"\r"):
            rows.append((t_ms / 1000, 2, ident, len(data), list(data.ljust(8, b"\0"))))
        simulation.uplink[:] = rest
    return np.array(rows, FRAME_DTYPE)


def capture(folder, frames, loss=0.02):
    """As a laptop would: UTC on a fast clock, late and lost frames, and a single channel."""
    rng = np.random.default_rng(1)
    frames = frames[rng.random(len(frames)) >= loss]
    late_s = 1.7e9 + 1.0003 * frames["t_s"] + 0.003 * rng.random(len(frames))
    frames["t_s"], frames["bus"] = np.maximum.accumulate(late_s), 1
    (folder / "pool.log").write_text(to_candump(frames))
    return folder / "pool.log"


def with_speed_scaled(frames, factor):
    """The hardest case: nothing else differs."""
    frames = frames.copy()
    for row in np.flatnonzero(frames["id"] == HEAD_WATER.ident):
        values = HEAD_WATER.decode(bytes(frames["data"][row][: HEAD_WATER.length]))
        values["speed"] *= factor
        frames["data"][row][: HEAD_WATER.length] = list(HEAD_WATER.encode(values))
    return frames


def verdict_of(frames, robot):
    with tempfile.TemporaryDirectory() as folder:
        return verify(Log(capture(Path(folder), frames, loss=0.002)), load_robot(robot))


def misjudgements(seed):
    """Of one dive as it was, and with its speed a fifth higher or lower."""
    robot, at, duration_s = random_dive(seed)
    pool = Pool(at, robot=robot, seed=seed + 100)
    frames = heard_on_link(pool, duration_s) if seed % 4 < 2 else pool.run_to(duration_s).frames
    sound = verdict_of(frames, robot).divergence
    off = verdict_of(with_speed_scaled(frames, 0.8 if seed % 3 else 1.2), robot)
    is_too_slow = any("HeadWater.speed" in note for note in off.notes)
    wrong = [TOO_SLOW if is_too_slow else "a wrong speed passed"] * off.agrees
    return wrong + ([sound.describe()] if sound else [])
