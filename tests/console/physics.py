"""What a tank's robot is really doing, whatever the console says."""

import math

import numpy as np

from support.live import until
from support.pool import decoded


def sent(tank, name):
    """The signals of the latest such frame that reached it."""
    while not len((found := decoded(tank.frames[-400:], name))["t_s"]):
        lasts(tank, lambda: True, 0.1)
    return {key: values[-1] for key, values in found.items()}


def speed_m_s(tank):
    return tank.world.swimmer.forward_speed_m_s


def heading_deg(tank):
    north, east, _ = tank.world.swimmer.rotation[:, 0]
    return math.degrees(math.atan2(east, north))


def bend_deg(tank):
    """Of the joint that is furthest from straight."""
    return np.degrees(abs(tank.world.swimmer.joints_rad[:, :2])).max()


def swims(tank):
    until(lambda: tank.is_driving() and bend_deg(tank) > 5)


def turns(tank, by_deg):
    """Positive is to starboard. Ask for more than the head swings in a stroke."""
    before_deg, turned_deg = heading_deg(tank), 0

    def has_turned():
        nonlocal before_deg, turned_deg
        step_deg = (heading_deg(tank) - before_deg + 180) % 360 - 180
        before_deg, turned_deg = before_deg + step_deg, turned_deg + step_deg
        return turned_deg / by_deg >= 1

    until(has_turned)


def lasts(tank, condition, for_s=1):
    """Waits until it has held for that long on end, by the robot's clock."""
    since_ms = tank.world.now_ms

    def has_lasted():
        nonlocal since_ms
        if not condition():
            since_ms = tank.world.now_ms
        return tank.world.now_ms - since_ms >= 1000 * for_s

    until(has_lasted)


def comes_to_rest(tank):
    until(lambda: tank.state not in ("armed", "homing") and not tank.is_driving())


def eases_to_rest(tank):
    comes_to_rest(tank)
    assert tank.state != "estop" and bend_deg(tank) < 2


def stays_off(tank):
    tank.peak_v, until_ms = 0.0, tank.world.now_ms + 700
    until(lambda: tank.world.now_ms > until_ms)
    assert tank.peak_v == 0 and tank.state != "armed"
