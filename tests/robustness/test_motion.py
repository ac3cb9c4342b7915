"""Smooth changes of state, holds that wait, a weak battery, and long robots."""

import numpy as np
import pytest

from support.homing import home, zero_errors_deg
from support.pool import CRUISE, Pool, decoded

CRUISE_DEG_S2 = 14 * np.pi**2  # the peak of a sine of 14 degrees at 0.5 Hz


@pytest.mark.parametrize(
    "changes",
    [
        {6: "disarm", 6.3: "arm"},
        {6: "disarm", 7.5: "arm"},
        {1.5: "disarm", 1.7: "arm", 2.6: "disarm"},
        {5.5: "estop", 6: "clear", 6.3: "arm", 6.7: "disarm"},
        {5.5: "estop", 6: "clear", 6.3: "arm"},
        {6: "disarm", 6.3: "home"},
    ],
    ids=str,
)
def test_no_change_of_state_steps_in_speed(changes):
    at = [CRUISE, *({"t_s": t_s, "action": action} for t_s, action in changes.items())]
    pool = Pool(at, robot={"vertebrae": 6, "boards": {"clock_ppm": 0}}).run_to(11)
    accelerations = np.diff(pool.series("setpoints_deg"), 2, axis=0) / 0.01**2
    assert pool.refusals == [] and np.nanmax(np.abs(accelerations)) < 1.7 * CRUISE_DEG_S2


@pytest.mark.parametrize("to_m, until_s", [(2.4, 25), (5, 45), (0.6, 35), (9, 75)])
def test_no_step_of_depth_overshoots_by_15_cm(to_m, until_s):
    pool = Pool([CRUISE | {"depth_m": 2}, {"t_s": 10, "depth_m": to_m}]).run_to(until_s)
    past_m = np.sign(to_m - 2) * (pool.series("position_m")[:, 2] - to_m)
    assert past_m.max() < 0.15 and past_m[-1] > -0.1 and pool.warnings == []


@pytest.mark.parametrize("vertebrae, wave", [(3, {}), (6, {"wavelength_vertebrae": 6})])
def test_nor_does_a_slow_swimmers(vertebrae, wave):
    at = [CRUISE | wave | {"depth_m": 3}]
    past_m = Pool(at, robot={"vertebrae": vertebrae}).run_to(80).series("position_m")[:, 2] - 3
    assert past_m.max() < 0.15 and past_m[-1] > -0.1


@pytest.mark.parametrize("still", [{"frequency_hz": 0}, {"amplitude_deg": 0}])
def test_holds_wait_with_the_body_straight_and_then_go_on(still):
    at = [
        CRUISE | {"heading_deg": 0, "depth_m": 2},
        {"t_s": 6, "heading_deg": 60, "depth_m": 2.75, **still},
        CRUISE | {"t_s": 16},
    ]
    pool = Pool(at).run_to(15)
    assert np.abs(pool.joints_deg).max() < 0.1 and pool.warnings == ["holds_waiting"]
    assert np.abs(pool.series("fins_deg")[-1]).max() < 0.1
    pool.run_to(40)
    assert pool.series("position_m")[-1, 2] == pytest.approx(2.75, abs=0.1)
    assert pool.series("attitude_deg")[-200:, 2].mean() == pytest.approx(60, abs=3)


@pytest.mark.parametrize("charge, told_ohm", [(0.3, 1), (0.3, 0.5), (0.12, 1)])
def test_sag_slows_the_wave_to_what_the_pack_can_give(charge, told_ohm):
    weak = {"battery": {"resistance_ohm": 1, "charge": charge}}
    pool = Pool([CRUISE | {"frequency_hz": 0.8, "amplitude_deg": 20}], robot=weak)
    pool.world.head.settings.battery_mohm = round(1000 * told_ohm)
    assert (pool.run_to(20).state, pool.faults) == ("armed", [])
    assert "slowed" in pool.warnings and 0.2 < decoded(pool.frames, "Gait")["frequency"][-1] < 0.8
    assert np.quantile(pool.series("battery_v")[1000:], 0.05) > 32.5


@pytest.mark.slow
@pytest.mark.parametrize(
    "gait, battery, until_s",
    [
        ({"frequency_hz": 0.8, "amplitude_deg": 20}, {"resistance_ohm": 1, "charge": 0.3}, 5),
        ({"amplitude_deg": 30, "taper": 1, "wavelength_vertebrae": 240}, {}, 25),
    ],
    ids=["collapsing_supply", "stalled_by_water"],
)
def test_a_gait_far_beyond_a_long_robot_is_slowed_and_no_fault(gait, battery, until_s):
    pool = Pool([CRUISE | gait], robot={"vertebrae": 48, "battery": battery}).run_to(until_s)
    assert (pool.faults, pool.warnings) == ([], ["slowed"])


@pytest.mark.slow
@pytest.mark.parametrize(
    "vertebrae, sticks, within_s",
    [
        (12, {"amplitude_deg": 30, "wavelength_vertebrae": 48, "frequency_hz": 0.2, "taper": 1}, 4),
        (24, {}, 8),
        (24, {"yaw_bend_deg": 15.75}, 16),
        (24, {"yaw_bend_deg": 4}, 8),
        (48, {"yaw_bend_deg": 2}, 32),
        (48, {"yaw_bend_deg": 8, "pitch_bend_deg": 2}, 64),
    ],
    ids=str,
)
def test_an_ease_ends_within_3_degrees_of_straight(vertebrae, sticks, within_s):
    at = [CRUISE | sticks, {"t_s": 10, "action": "disarm"}]
    pool = Pool(at, robot={"vertebrae": vertebrae}).run_to(10 + within_s)
    assert not pool.volts.any() and pool.faults == []
    assert np.abs(pool.joints_deg).max() < 3


@pytest.mark.slow
def test_a_long_robot_holds_its_heading():
    pool = Pool([CRUISE | {"heading_deg": 30}], robot={"vertebrae": 36}).run_to(30)
    means_deg = (
        np.unwrap(pool.series("attitude_deg")[:3000, 2], period=360).reshape(-1, 200).mean(1)
    )
    assert (abs((means_deg[3:] - 30 + 180) % 360 - 180) < 15).all()


@pytest.mark.slow
@pytest.mark.parametrize("vertebrae", [24, 48])
def test_a_long_robot_homes(vertebrae):
    pool, _ = home(1, {"vertebrae": vertebrae})
    assert pool.state == "idle" and zero_errors_deg(pool).max() < 0.5
