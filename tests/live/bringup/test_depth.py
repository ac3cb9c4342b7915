"""Zeroing the depth at the surface."""

import numpy as np
import pytest

from eelbot import EelError
from eelbot.live.settings.client import SettingsClient
from eelbot.sim.connection import SimulatedConnection
from support.pool import Pool, decoded
from support.shell import eel_here, one_line


def zero(pool):
    client = SettingsClient(SimulatedConnection(pool.simulation))
    client.write(client.surface_reading(pool.robot))


def test_the_zero_replaces_an_earlier_one_and_outlasts_a_power_cycle():
    pool = Pool([], robot={"vertebrae": 2, "sensors": {"depth_zero_m": -1}})
    pool.world.swimmer.position_m[2] = 0.3
    zero(pool.run_to(0.1))
    pool.simulation.power_cycle()
    told = decoded(pool.run_to(3).frames, "HeadWater")
    assert np.mean(told["depth"][told["t_s"] < 0.1][-3:]) == pytest.approx(1.3, abs=0.02)
    assert np.mean(told["depth"][told["t_s"] > 2]) == pytest.approx(0, abs=0.01)


def test_a_frozen_sensor_is_not_zeroed():
    pool = Pool([], [{"kind": "sensor_stuck", "sensor": "depth"}], {"vertebrae": 2})
    with pytest.raises(EelError, match="frozen"):
        zero(pool.run_to(0.1))


def test_a_robot_under_water_is_not_zeroed():
    assert "reads 2.00 m" in one_line(eel_here("settings", "--zero-depth"), 1)
