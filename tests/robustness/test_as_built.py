"""The firmware on robots as they are built: reversed, with play, afloat, and small."""

import tomllib

import numpy as np
import pytest

from eelbot import simulate
from support.as_built import BUOYANT, LOW_VOLTAGE, POOL, USUAL_WINDING, own_pose_deg, reversed_at
from support.homing import home
from support.paths import EXAMPLES
from support.pool import CRUISE, Pool

SHORT_WAVE = CRUISE | {"wavelength_vertebrae": 6}
DEEP = {"launch": {"depth_m": 8}}
ALTERNATE = {"vertebrae": 6, "motors": {"backlash_deg": 0.5}} | reversed_at(2, 4, 6)
LOOSE = {"vertebrae": 4, "motors": {"backlash_deg": 2}}
SLOW = LOW_VOLTAGE | {"motors": USUAL_WINDING}  # on a fifth of their voltage
SMALL_MOTORS = {
    "default": {},
    "weak": {"resistance_ohm": 4, "torque_nm_per_a": 0.005, "gear_ratio": 200},
    "limited": LOW_VOLTAGE["motors"]
    | {"current_limit_a": 1, "rated_current_a": 0.6, "homing_current_a": 0.4},
    "coarse": LOW_VOLTAGE["motors"] | {"encoder_counts": 68, "rotor_kg_m2": 2e-8},
    "heavy": {
        "resistance_ohm": 1.5,
        "torque_nm_per_a": 0.01,
        "gear_ratio": 690,
        "rotor_kg_m2": 2e-6,
    },
    "loose": LOW_VOLTAGE["motors"] | {"backlash_deg": 2},
}


@pytest.mark.parametrize(
    "vertebrae, which, gait",
    [
        (12, range(2, 13, 2), {}),
        (12, range(1, 13), {"frequency_hz": 0.4, "pitch_bend_deg": 4, "twist_deg": 1}),
        (6, (1, 2, 5), {"pitch_bend_deg": -7, "twist_deg": -1.5, "yaw_bend_deg": 5}),
    ],
)
def test_reversing_wrists_changes_no_joint_angle_by_a_tenth_of_a_degree(vertebrae, which, gait):
    usual, built = (
        Pool([CRUISE | gait], robot={"vertebrae": vertebrae} | keys, **DEEP).run_to(8)
        for keys in ({}, reversed_at(*which))
    )
    assert built.faults == [] and np.ptp(built.series("joints_deg")[:, -1, 0]) > 25
    assert abs(built.series("joints_deg") - usual.series("joints_deg")).max() < 0.1
    assert abs(built.series("cranks_deg") - usual.series("cranks_deg")).max() > 25


def test_a_reversed_wrist_keeps_inside_its_own_stops():
    gait = {"frequency_hz": 0.2, "amplitude_deg": 29, "pitch_bend_deg": 7.5, "twist_deg": 3}
    pool = Pool([CRUISE | gait], robot={"vertebrae": 2} | reversed_at(2), **DEEP).run_to(10)
    yaw_deg, _, roll_deg = abs(own_pose_deg(pool.series("joints_deg")[:, 1])).max(axis=0)
    assert (yaw_deg, roll_deg) == pytest.approx((29, 3), abs=0.1) and pool.faults == []


@pytest.mark.parametrize("which", [(2, 4), (1, 2)])
def test_in_homing_neighbours_go_opposite_ways_however_they_are_mounted(which):
    pool, curl_deg = home(0, {"vertebrae": 4} | reversed_at(*which), np.zeros((4, 3)))
    joints_deg = pool.series("joints_deg")
    assert (pool.state, pool.faults) == ("idle", []) and curl_deg < 45
    for axis in range(3):
        signs = np.sign(np.corrcoef(joints_deg[:, :, axis].T)[0])
        assert list(signs) == [1, -1, 1, -1]


def zero_error_deg(pool):
    """Of the worst motor or fin, from the middle of its play."""
    motors = [fin.motor for fin in pool.world.head.fins.both]
    motors += [motor for node in pool.world.nodes for motor in node.motors]
    swimmer = pool.world.swimmer
    true_deg = np.degrees(swimmer.angle_rad + swimmer.play_rad)
    return abs(np.array([motor.angle_udeg for motor in motors]) / 1e6 - true_deg).max()


def homed_and_swum(robot, depth_m=0.1, **gait):
    launch = {"north_m": 5, "depth_m": depth_m}
    pool = Pool([{"action": "home"}], robot=robot, start="unknown", launch=launch, **POOL).run_to(1)
    while pool.state == "homing":
        pool.run_to(pool.world.now_ms / 1000 + 1)
    assert (pool.state, pool.faults) == ("idle", [])
    assert zero_error_deg(pool) < 0.15
    pool.steer(**{"frequency_hz": 0.5, "amplitude_deg": 14, "wavelength_vertebrae": 8} | gait)
    pool.act("arm").run_to(pool.world.now_ms / 1000 + 15)
    assert (pool.state, pool.faults) == ("armed", [])
    return pool


@pytest.mark.slow
@pytest.mark.parametrize("robot, depth_m", [({}, 0.1), ({}, 1.9), (ALTERNATE, 1.9), (LOOSE, 0.1)])
def test_it_homes_at_the_surface_and_on_the_floor(robot, depth_m):
    assert homed_and_swum(robot, depth_m).warnings == []


@pytest.mark.slow
def test_play_that_the_gears_do_not_have_does_not_spoil_homing():
    def tighten(pool):
        for motor in pool.world.swimmer.motors:
            motor._flank_rad /= 10

    pool, _ = home(0, LOOSE, prepare=tighten)
    assert pool.state == "idle" and zero_error_deg(pool) < 0.15


@pytest.mark.slow
def test_a_buoyant_robot_homes_and_swims_upright_at_the_surface():
    pool = homed_and_swum(BUOYANT)
    assert pool.series("speed_m_s")[-400:].mean() > 0.3
    assert 0 < pool.series("position_m")[-400:, 2].mean() < 0.06
    assert abs(pool.series("attitude_deg")[-400:, :2]).max() < 5


@pytest.mark.slow
@pytest.mark.parametrize(
    "motors", [LOW_VOLTAGE["motors"], *SMALL_MOTORS.values()], ids=["example", *SMALL_MOTORS]
)
def test_a_small_robot_homes_and_swims_on_default_gains(motors):
    pool = homed_and_swum(LOW_VOLTAGE | {"motors": motors})
    errors_deg = (pool.series("setpoints_deg") - pool.series("cranks_deg"))[-400:]
    assert errors_deg.std() < 0.1 + motors.get("backlash_deg", 0) / 2
    assert pool.series("speed_m_s")[-400:].mean() > 0.15 and pool.warnings == []


@pytest.mark.slow
def test_motors_for_37_v_on_a_small_pack_are_only_slow():
    pool = homed_and_swum(SLOW)
    assert pool.warnings == ["slowed"] and pool.series("speed_m_s")[-400:].mean() > 0.05


@pytest.mark.slow
@pytest.mark.parametrize(
    "robot", [ALTERNATE, LOOSE, SLOW, LOW_VOLTAGE], ids=["alternate", "loose", "slow", "small"]
)
@pytest.mark.parametrize(
    "kind, fault, within_s",
    [
        ("motor_jam", "motor_jam", 0.6),
        ("encoder_stuck", "encoder_dead", 0.15),
        ("encoder_reversed", "encoder_reversed", 0.15),
    ],
)
def test_a_motors_faults_are_still_found(robot, kind, fault, within_s):
    broken = {"t_s": 4, "kind": kind, "vertebra": 4, "motor": 1}
    (found,) = Pool([SHORT_WAVE], [broken], robot).run_to(4 + within_s).timeline.faults
    assert (found["name"], found["vertebra"], found["motor"]) == (fault, 4, 1)


@pytest.mark.slow
@pytest.mark.parametrize("backlash_deg", [0.5, 2])
def test_water_that_stalls_a_motor_with_play_is_no_jam(backlash_deg):
    gait = {"frequency_hz": 1.5, "amplitude_deg": 29, "taper": 1}
    pool = Pool([CRUISE | gait], robot={"motors": {"backlash_deg": backlash_deg}}, **DEEP)
    assert (pool.run_to(20).faults, pool.warnings) == ([], ["slowed"])


@pytest.mark.parametrize("robot", [LOOSE, LOW_VOLTAGE | {"motors": SMALL_MOTORS["loose"]}])
def test_a_held_bend_does_not_hunt_in_the_play(robot):
    pool = Pool([{"action": "arm", "yaw_bend_deg": 5}], robot=robot, **DEEP).run_to(8)
    swimmer = pool.world.swimmer
    motors_deg = pool.watch(8.5, lambda: np.degrees(swimmer.angle_rad + swimmer.play_rad))
    assert np.ptp(motors_deg, axis=0).max() < 0.02
    assert pool.series("electrical_power_w")[-50:].mean() < 0.1


@pytest.mark.slow
def test_six_vertebrae_with_reversed_wrists_and_play_home_and_swim_the_laps():
    laps = tomllib.loads((EXAMPLES / "laps.toml").read_text())
    at = [{"action": "home"}, laps["at"][0] | {"t_s": 1, "after": "homing"}]
    run = simulate(laps | {"start": "unknown", "at": at, "duration_s": 330}, ALTERNATE)
    assert [one for one in run.summary["expect"] if not one["met"]] == []
