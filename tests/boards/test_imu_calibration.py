"""The head keeps its IMU's calibration, so that the heading is right from power-on."""

import numpy as np
import pytest

from eelbot.common.errors import EelError
from eelbot.live.settings.client import SettingsClient
from eelbot.sim.connection import SimulatedConnection
from eelfw.core.can import codes
from support.flashed import fill_idle_slot, virtual_bundle
from support.pool import decoded

pytestmark = pytest.mark.slow
IRON = 320  # as strong as the earth's level field, so it turns the compass by 45 degrees


def with_iron(pool):
    pool.backends[0].iron = IRON
    return pool, SettingsClient(SimulatedConnection(pool.simulation))


def tumble(pool):
    pool.backends[0].is_tumbled = True
    pool.wait(0.05).backends[0].is_tumbled = False
    return pool


def errors_deg(pool, since_s):
    """The robot points north throughout."""
    told = decoded(pool.frames, "HeadAttitude")
    return np.abs((told["heading"][told["t_s"] > since_s] + 180) % 360 - 180)


def error_deg(pool):
    return errors_deg(pool, pool.now_s - 0.1).max()


def test_it_is_stored_once_and_outlasts_a_fault_a_power_cut_and_an_update(rig, tmp_path):
    pool, client = with_iron(rig(0, fault=[{"kind": "leak", "node": 1, "t_s": 3.6}]))
    board = pool.run_to(1.8).boards[0]
    assert error_deg(pool) == pytest.approx(45, abs=3)
    assert not client.has_imu_calibration()
    writes, tumbled_s = board.page_writes, tumble(pool).now_s
    assert tumble(pool.wait(0.8)).wait(0.7) and client.has_imu_calibration()
    assert board.page_writes == writes + 1
    assert errors_deg(pool, tumbled_s + 0.05).max() < 3

    assert pool.run_to(4.2).boards[0].page_writes == writes + 2  # The leak shares those pages.
    pool.simulation.power_cycle()
    assert error_deg(pool.wait(1.5)) < 3
    assert decoded(pool.frames, "Identity00")["stored_fault"][-1] == codes.FAULT_LEAK

    pool.backends[0].unplugged.add("imu")
    pool.wait(0.1).backends[0].unplugged.clear()
    assert error_deg(pool.wait(1.6)) < 3

    board.power_off()
    assert fill_idle_slot(tmp_path / "0", virtual_bundle(pool.robot), 0).switch()
    pool.simulation.power_cycle()
    assert error_deg(pool.wait(1.5)) < 3


def test_a_forgotten_one_is_replaced_by_the_next(rig):
    pool, client = with_iron(rig(0))
    tumble(pool.run_to(1)).wait(0.8).backends[0].iron = -IRON
    client.forget_imu_calibration()
    assert error_deg(pool.wait(2)) == pytest.approx(45, abs=3)  # With the old one it would be 63.
    assert not client.has_imu_calibration()
    tumble(pool).wait(0.8).simulation.power_cycle()
    assert error_deg(pool.wait(1.5)) < 3


def test_a_swim_is_not_disturbed_for_it(rig):
    pool, client = with_iron(rig(0))
    writes = pool.arm().boards[0].page_writes
    tumbled_s = tumble(pool).now_s
    told = decoded(pool.wait(1.2).frames, "HeadAcceleration")
    is_new = np.diff([told[axis][told["t_s"] > tumbled_s] for axis in "xyz"]).any(axis=0)
    assert (is_new[1:] | is_new[:-1]).all()
    with pytest.raises(EelError, match="armed"):
        client.forget_imu_calibration()
    assert pool.act("disarm").wait(3.5).boards[0].page_writes == writes
    assert pool.wait(1.5) and client.has_imu_calibration()


def test_it_is_not_stored_on_a_flat_battery(rig):
    pool, client = with_iron(rig(0, fault=[{"kind": "low_battery", "t_s": 0.5}]))
    assert tumble(pool.run_to(1.5)).wait(1.2) and not client.has_imu_calibration()
