"""The long trials of docs/safety.md. `make trials` runs them on every core.

Name trials to run only those. The exit status is 1 if any fails.
"""

import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from eelbot import simulate
from support.campaign import broken_rules, false_trips
from support.homing import home, is_homed, obstruct, zero_errors_deg
from support.pool import CRUISE


def on_every_core(function, count):
    with ProcessPoolExecutor() as workers:
        return list(workers.map(function, range(count)))


def _home_one(seed):
    pool, curl_deg = home(seed)
    return pool.state == "idle", pool.world.now_ms / 1000, abs(pool.joints_deg).max(), curl_deg


def homing():
    is_done, time_s, error_deg, curl_deg = np.array(on_every_core(_home_one, 100)).T
    print(f"homing: {is_done.sum():.0f} of 100 in {time_s.min()} to {time_s.max()} s,", end=" ")
    print(f"within {error_deg.max():.2f} deg; curled at most {curl_deg.max():.0f} deg")
    return is_done.all() and time_s.max() <= 90 and error_deg.max() <= 0.5


def _home_hindered(seed):
    if seed % 4:
        pool, _ = home(seed, prepare=obstruct(np.random.default_rng(seed)))
    else:
        pool, _ = home(seed, {"skin": {"stiffness_nm_per_rad": 10}})
    is_honest = is_homed(pool).all() != ("homing_failed" in pool.faults)
    return is_homed(pool).all(), is_honest, zero_errors_deg(pool).max(initial=0)


def hindered_homing():
    is_done, is_honest, error_deg = np.array(on_every_core(_home_hindered, 40)).T
    obstructed = is_done.sum() - is_done[::4].sum()
    print(f"hindered homing: {is_done[::4].sum():.0f} of 10 with a stiff skin succeed,", end=" ")
    print(f"{obstructed:.0f} of 30 obstructed; worst zero {error_deg.max():.2f} deg")
    return is_honest.all() and error_deg.max() <= 0.5


def campaign():
    results = on_every_core(broken_rules, 1000)
    failures = {seed: broken for seed, (broken, _, _) in enumerate(results) if broken}
    print(f"campaign: 1000 scenarios, {sum(swam for *_, swam in results)} swam; broken: {failures}")
    print(f"  faults met: {dict(Counter(name for _, faults, _ in results for name in faults))}")
    return not failures


def gaits():
    trips = {seed: names for seed, names in enumerate(on_every_core(false_trips, 200)) if names}
    print(f"gaits: 200, false trips: {trips}")
    return not trips


def endurance():
    legs = [{"t_s": 60 * i, "heading_deg": 100 * i % 360, "depth_m": 2 + i % 3} for i in range(30)]
    summary = simulate({"duration_s": 1800, "at": [CRUISE, *legs]}).summary
    troubles = summary["faults"] + summary["warnings"]
    print(
        f"endurance: {summary['distance_m']:.0f} m in 30 minutes; faults and warnings: {troubles}"
    )
    return summary["final_state"] == "armed" and not troubles


TRIALS = {trial.__name__: trial for trial in (homing, hindered_homing, campaign, gaits, endurance)}

if __name__ == "__main__":
    simulate({"duration_s": 0.01})  # Compile once, before the workers each would.
    passed = [TRIALS[name]() for name in sys.argv[1:] or TRIALS]
    sys.exit(not all(passed))
