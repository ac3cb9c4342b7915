"""Random commands over random, overlapping faults, and the rules that none of them may break."""

import numpy as np

from eelbot import wrist_fk
from support.pool import Pool

STICKS = {
    "frequency_hz": (-1.6, 1.5875),
    "amplitude_deg": (0, 31.5),
    "taper": (0, 1),
    "wavelength_vertebrae": (3.81, 240),
    "yaw_bend_deg": (-16, 15.75),
    "pitch_bend_deg": (-8, 7.875),
    "twist_deg": (-4, 3.5),
    "fin_pitch_deg": (-32, 31.75),
    "fin_roll_deg": (-32, 31.75),
}
STARTS = ("arm", "arm_degraded", "home")
EASE_S = 4
REACH_S = 0.65  # for a stop to take hold over a link or a bus 1 that has just been cut
START_S = 1.1  # for an action to get through a link that is failing, and for the nodes to start


def random_sticks(rng, share=0.5):
    """Half of the values are at an end of their range."""
    sticks = {}
    for key, (low, high) in STICKS.items():
        if rng.random() < share:
            middle = (
                360 / rng.uniform(1.5, 94) if key.startswith("wave") else rng.uniform(low, high)
            )
            sticks[key] = float(rng.choice([low, high, middle, middle]))
    if rng.random() < 0.25:
        sticks["heading_deg"] = False if rng.random() < 0.3 else rng.uniform(0, 360)
    if rng.random() < 0.25:
        sticks["depth_m"] = False if rng.random() < 0.3 else rng.uniform(0, 6)
    return sticks


def random_fault(rng, robot, duration_s):
    nodes = -(-robot["vertebrae"] // robot["vertebrae_per_node"])
    bus, node = {"bus": int(rng.integers(1, 3))}, {"node": int(rng.integers(1, nodes + 1))}
    board, vertebra = (
        {"node": int(rng.integers(nodes + 1))},
        int(rng.integers(robot["vertebrae"] + 1)),
    )
    motor = {"vertebra": vertebra, "motor": int(rng.integers(1, 4 if vertebra else 3))}
    kinds = {
        **dict.fromkeys(("operator_lost", "head_reset", "low_battery", "hull_pressure"), {}),  # noqa: RUF024
        "leak": board,
        "sensor_stuck": {"sensor": str(rng.choice(["depth", "heading"]))},
        "bus_cut": bus,
        "babble": bus,
        "frame_loss": bus | {"rate": rng.random()},
        "bus_off": bus | board,
        "node_reset": node,
        "node_hang": board,
        "clock_drift": board | {"ppm": rng.choice([-1, 1]) * 10 ** rng.uniform(1, 4.3)},
        **dict.fromkeys(("encoder_stuck", "encoder_reversed", "motor_jam"), motor),
    }
    kind = str(rng.choice(list(kinds)))
    lasting = {"for_s": 10 ** rng.uniform(-2, 0.7)} if rng.random() < 0.7 else {}
    return {"t_s": rng.uniform(0, duration_s), "kind": kind} | kinds[kind] | lasting


def random_pool(seed):
    rng = np.random.default_rng(seed)
    duration_s = rng.uniform(5, 20)
    robot = {
        "vertebrae": int(rng.choice([2, 7, 12, 12])),
        "vertebrae_per_node": int(rng.integers(1, 3)),
    }
    at = [{"action": str(rng.choice(STARTS, p=(0.8, 0.05, 0.15)))} | random_sticks(rng, 0.8)]
    for t_s in rng.uniform(0, duration_s, rng.integers(2, 10)):
        action = str(
            rng.choice([*STARTS, "disarm", "estop", "clear", "zero", "", "", "rescue", "rescue"])
        )
        if action == "rescue":
            at.append({"t_s": t_s, "action": "clear"})
            t_s, action = t_s + rng.choice([0, 0.05, 1]), str(rng.choice(STARTS[:2]))
        at.append({"t_s": t_s} | ({"action": action} if action else {}) | random_sticks(rng, 0.3))
    faults = [random_fault(rng, robot, duration_s) for _ in range(rng.integers(5))]
    start = "unknown" if rng.random() < 0.1 else "zeroed"
    return Pool(at, faults, robot, seed=seed, start=start), at, duration_s


def broken_rules(seed):
    """Play one scenario; an exception in the firmware comes out of here too."""
    pool, at, duration_s = random_pool(seed)
    starts_s = np.array([c.get("t_s", 0) for c in at if c.get("action") in STARTS], float)
    stops_s = np.array([c["t_s"] for c in at if c.get("action") in ("disarm", "estop")], float)
    broken, setpoints = set(), []
    moved_s, was_on = -np.inf, np.zeros(pool.robot.vertebrae + 1, bool)
    for t_s in np.arange(0.01, duration_s, 0.01):
        world = pool.run_to(t_s).world
        wrists_on = pool.engaged()
        fins_on = any(fin.servo.is_on for fin in world.head.fins.both)
        is_on = np.append(wrists_on, fins_on and not world.boards[0].is_down)
        is_driven = np.append(pool.volts[2:].reshape(-1, 3).any(axis=1), pool.volts[:2].any())
        start_s = starts_s[starts_s <= t_s].max(initial=-np.inf)
        stop_s = stops_s[(stops_s > start_s)].min(initial=np.inf)
        if world.head.safety.is_moving() and world.boards[0].is_running(1e9 * t_s):
            moved_s = t_s
        if is_driven.any() and t_s > min(moved_s + 0.15, stop_s + REACH_S) + EASE_S:
            broken.add("drive while neither homing, armed nor easing")
        if (is_driven & ~is_on & ~was_on).any():
            broken.add("a voltage on a motor that is off")
        if (is_on & ~was_on).any() and t_s > start_s + START_S and pool.state != "homing":
            broken.add("a restart without a fresh arm")
        was_on = is_on
        is_homing = np.repeat(
            [n.servos[0].is_homing for n in world.nodes], pool.robot.vertebrae_per_node
        )
        setpoints.extend(pool.setpoints_deg()[wrists_on & ~is_homing[: len(wrists_on)]])
    if setpoints and (np.abs(wrist_fk(setpoints)) > (30.05, 15.05, 4.05)).any():
        broken.add("a setpoint outside the box")
    return sorted(broken), pool.faults, len(setpoints) > 0


def false_trips(seed, duration_s=100):
    """The faults of a sound robot in a random gait, changed abruptly and then held until the
    motors' heat has settled. One that does dive past its limit is right to stop."""
    rng = np.random.default_rng(seed)
    at = [{"action": "arm"} | random_sticks(rng, 1), {"t_s": 10} | random_sticks(rng, 0.7)]
    pool = Pool(at, seed=seed)
    depths_m = [pool.run_to(t_s).world.swimmer.position_m[2] for t_s in range(1, duration_s + 1)]
    true = ["too_deep"] if max(depths_m) > pool.robot.limits.depth_m else []
    return [fault for fault in pool.faults if fault not in true] + pool.refusals
