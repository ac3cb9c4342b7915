import numpy as np

from support.pool import Pool


def home(seed, robot=None, pose_deg=None, prepare=None):
    """Home a robot from a random pose. Return the pool as that ends, and its worst curl."""
    pool = Pool([{"action": "home"}], robot=robot, pose_deg=pose_deg, start="unknown", seed=seed)
    if prepare:
        prepare(pool)
    curl_deg = 0
    while pool.state == "homing" or pool.world.now_ms < 500:
        pool.run_to(pool.world.now_ms / 1000 + 0.25)
        curl_deg = max(curl_deg, np.ptp(np.cumsum([0, *pool.joints_deg[:, 0]])))
    return pool, curl_deg


def zero_errors_deg(pool):
    """For each wrist that claims a zero, how far its counts are from its true crank angles."""
    believed = np.array([m.angle_udeg for node in pool.world.nodes for m in node.motors]) / 1e6
    errors = (
        np.abs(believed - np.degrees(pool.world.swimmer.angle_rad[2:])).reshape(-1, 3).max(axis=1)
    )
    return errors[is_homed(pool)]


def is_homed(pool):
    bits = [node.safety.health for node in pool.world.nodes]
    return np.array([bool(f.homed >> w & 1) for f in bits for w in range(f.all.bit_length())])


def obstruct(rng):
    """Something takes 0.1 to 60 % of one joint's travel on one side."""

    def prepare(pool):
        joint = rng.integers(3 * pool.robot.vertebrae)
        spring, at_rad = (
            pool.world.swimmer.springs[joint],
            pool.world.swimmer.joints_rad.flat[joint],
        )
        free = 1 - np.exp(rng.uniform(np.log(0.001), np.log(0.6)))
        if at_rad > 0:
            spring.low_stop_rad *= free
        else:
            spring.high_stop_rad *= free

    return prepare
