"""From `main.py` to a swim, on the model of the chip."""

import numpy as np
import pytest

from eelbot.deploy.modules import firmware_sources
from eelbot.live.settings.client import SettingsClient
from eelbot.live.settings.names import select, settings_of
from eelbot.sim.connection import SimulatedConnection
from eelbot.sim.electronics.sensors import attitude_deg
from support.pool import Pool, decoded

pytestmark = pytest.mark.slow
FITTED = {"imu_forward": "-y", "imu_down": "+x", "hull_range_kpa": 80, "speed_m_per_pulse": 0.002}


def test_head_and_node_swim_as_simulated_boards_do_and_the_sensors_follow_the_physics(rig):
    real, twin = rig(0, 1, robot={"sensors": FITTED}), Pool([], robot={"vertebrae": 2})
    twin.simulation.power_cycle()
    real.arm()
    twin.run_to(1.8).act("zero").steer(frequency_hz=0.5, amplitude_deg=14)
    twin.act("arm").run_to(6)
    swimmer = real.run_to(6).world.swimmer

    def probe():
        joints = real.joints_deg[:, 0], twin.run_to(real.now_s).joints_deg[:, 0]
        motion = np.degrees(swimmer.spin_rad_s[2]), swimmer.position_m[2], swimmer.velocity_m_s[0]
        return *np.ravel(joints), *attitude_deg(swimmer.rotation), *motion

    seen = real.watch(8, probe)
    assert (real.state, real.faults) == ("armed", [])
    assert real.warnings == ["heading_stuck"]  # once, while the IMU starts
    assert np.ptp(seen[:, 1]) > 20
    assert np.ptp(seen[:, :2], axis=0) == pytest.approx(np.ptp(seen[:, 2:4], axis=0), abs=0.2)
    assert swimmer.position_m == pytest.approx(twin.world.swimmer.position_m, abs=0.01)

    def error(message, signal, column, wrap=1e6):
        told = decoded(real.frames, message)
        is_late = told["t_s"] > 6.05
        truth = seen[np.minimum((1000 * (told["t_s"][is_late] - 6.01)).astype(int), 1999), column]
        return np.sqrt(np.mean(((told[signal][is_late] - truth + wrap / 2) % wrap - wrap / 2) ** 2))

    # The simulator's noise is 0.2, 0.2, 0.5, 0.2 and 0.004.
    assert np.ptp(seen[:, 7]) > 10
    assert error("HeadAttitude", "roll", 4) < 0.4
    assert error("HeadAttitude", "pitch", 5) < 0.4
    assert error("HeadAttitude", "heading", 6, wrap=360) < 0.8
    assert error("HeadAttitude", "yaw_rate", 7) < 1
    assert error("HeadWater", "depth", 8) < 0.008
    water, expected = (decoded(pool.frames, "HeadWater") for pool in (real, twin))
    assert water["hull_pressure"][-20:].mean() == pytest.approx(
        expected["hull_pressure"][-20:].mean(), abs=0.1
    )
    assert water["speed"][-40:].mean() == pytest.approx(abs(seen[:, 9]).mean(), abs=0.015)
    assert decoded(real.frames, "HeadAcceleration")["z"][-1] == pytest.approx(-9.81, abs=0.3)


def test_an_unplugged_sensor_is_stuck_until_it_is_plugged_in_again(rig):
    pool = rig(0)
    unplugged, warnings = pool.backends[0].unplugged, {"depth_stuck", "heading_stuck"}

    def stuck():
        told = decoded(pool.frames, "HeadWarnings")
        return {name for name in warnings if told[name][-1]}

    unplugged.add("imu")
    pool.run_to(1.6)
    assert stuck() == {"heading_stuck"}
    unplugged ^= {"imu", "depth"}
    pool.run_to(3.4)
    assert stuck() == {"depth_stuck"}
    unplugged.clear()
    pool.run_to(4.6)
    assert stuck() == set()
    assert pool.boards[0].boots[-1] == "power"


def test_writing_a_setting_does_not_trip_the_watchdog(rig):
    pool = rig(0, 1).run_to(1.5)
    client = SettingsClient(SimulatedConnection(pool.simulation))
    known = settings_of(pool.robot)
    chosen = [*select(known, "limits.depth_m"), *select(known, "v02.q1.kd_v_s_per_rad")]
    client.write({setting: 7 * setting.scale for setting in chosen}, ())
    assert all(board.page_writes for board in pool.boards.values())
    pool.wait(0.2).simulation.power_cycle()
    pool.wait(1)
    assert list(client.read(chosen).values()) == [7, 7]
    assert {cause for board in pool.boards.values() for cause in board.boots} == {"power"}


def test_without_machine_code_the_same_source_drives_the_motors(rig):
    pool = rig(0, 1, is_interpreted=True).arm()
    assert np.ptp(pool.watch(pool.now_s + 1, lambda: pool.joints_deg[1, 0])) > 1
    assert (pool.state, pool.faults) == ("armed", [])


@pytest.mark.parametrize(
    "header", ["", "from micropython import const\n", "from ...viper import const\n"]
)
def test_a_pin_file_of_ones_own_may_use_const(rig, tmp_path, header):
    text = firmware_sources()["eelfw.boards.pins.nucleo_g474re"]
    text = text.replace("PWM_HZ = 20_000", "_KHZ = const(1000)\nPWM_HZ = const(20 * _KHZ)")
    (tmp_path / "mine.py").write_text(header + text.replace("CAN = (1, 2)", "CAN = (const(1), 2)"))
    pool = rig(1, robot={"boards": {"pins": str(tmp_path / "mine.py")}}).arm()
    assert not pool.is_off(1)
