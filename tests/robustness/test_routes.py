"""Routes, the speed hold and surfacing, judged by the physics."""

import tomllib

import numpy as np
import pytest

from eelbot import simulate
from eelbot.protocol.choices import ROUTE
from eelbot.protocol.route import Point, Route, fix_frame
from eelfw.core.can import codes
from support.as_built import LOW_VOLTAGE, POOL
from support.paths import EXAMPLES
from support.pool import CRUISE, Pool, decoded

GO = CRUISE | {"route": True}
SHORT = {"vertebrae": 4}
slow = pytest.mark.slow


def waypoints(*places):
    return [dict(zip(("north_m", "east_m", "depth_m"), place, strict=False)) for place in places]


def example(name):
    return tomllib.loads((EXAMPLES / name).read_text())


def amplitude_deg(pool):
    return decoded(pool.frames[-300:], "Gait")["amplitude"][-1]


@slow
@pytest.mark.parametrize("built", [False, True], ids=["default", "short, reversed, with play"])
def test_three_laps_of_a_pool_from_the_surface_touch_nothing(built):
    scenario, robot = example("laps.toml"), {}
    if built:
        reversed_ = [{"vertebra": v, "reversed": True} for v in (2, 4, 6)]
        robot = {"vertebrae": 6, "segment": reversed_, "motors": {"backlash_deg": 0.5}}
        at = [{"action": "home"}, GO | {"t_s": 1, "after": "homing"}]
        scenario |= {"start": "unknown", "at": at, "duration_s": 270}
    run = simulate(scenario, robot)
    assert run.summary["passed"], run.summary["expect"]
    truth = run.truth
    assert (np.diff(truth["north_m"] > 18) > 0).sum() == 6  # out and back, three times
    assert 1 < truth["east_m"].min() < truth["east_m"].max() < 9
    assert abs(truth["depth_m"][-5000:] - 1).max() < 0.15


@slow
@pytest.mark.parametrize("motors", [LOW_VOLTAGE["motors"], {}], ids=["example", "default"])
def test_the_small_robot_homes_and_follows_a_route_at_its_depth_and_speed(motors):
    at = [{"action": "home"}, GO | {"t_s": 1, "after": "homing", "speed_m_s": 0.5}]
    route = waypoints((12, 3, 1), (12, 7), (5, 7), (5, 3))
    scenario = {"duration_s": 60, "start": "unknown", "launch": {"north_m": 4}, "waypoint": route}
    run = simulate(scenario | POOL | {"at": at}, LOW_VOLTAGE | {"motors": motors})
    summary, truth = run.summary, run.truth
    assert (summary["waypoints_reached"], summary["contact_s"], summary["warnings"]) == (4, 0, [])
    assert np.hypot(truth["north_m"][-1] - 5, truth["east_m"][-1] - 3) < 1
    assert summary["depth_error_rms_m"] < 0.15 and summary["speed_error_rms_m_s"] < 0.05


@slow
def test_with_fixes_it_keeps_within_30_cm_of_a_leg_across_a_current():
    run = simulate(EXAMPLES / "cross_current.toml")
    assert run.summary["passed"], run.summary["expect"]
    on_leg = slice(np.argmax(run.truth["north_m"] > 38.8))
    rms_m = np.sqrt(np.mean(run.truth["east_m"][on_leg] ** 2))
    assert rms_m < 0.3 and run.summary["cross_track_rms_m"] == pytest.approx(rms_m, abs=0.01)
    reckoned = decoded(run.frames, "HeadPosition")
    assert reckoned["current_east"][400:700].mean() == pytest.approx(0.15, abs=0.01)


@slow
def test_without_fixes_a_square_of_100_m_ends_at_rest_and_straight_within_3_m():
    square = waypoints((25, 0), (25, 25), (0, 25), (0, 0))
    run = simulate({"duration_s": 225, "at": [GO], "waypoint": square})
    truth = run.truth
    assert np.hypot(truth["north_m"], truth["east_m"])[-6500:].max() < 3
    assert np.hypot(*(np.ptp(truth[key][-1000:]) for key in ("north_m", "east_m"))) < 0.3
    assert abs(truth["v06_yaw_deg"][-1000:]).max() < 0.1
    summary = run.summary
    assert (summary["waypoints_reached"], summary["warnings"], summary["final_state"]) == (
        4,
        [],
        "armed",
    )


@slow
def test_without_fixes_the_summary_shows_what_the_head_cannot_know():
    scenario = {"duration_s": 20, "at": [GO], "waypoint": waypoints((40, 0))}
    summary = simulate(scenario | {"current": {"east_m_s": 0.15}}, SHORT).summary
    assert summary["position_error_m"] == pytest.approx(0.15 * 20, abs=0.1)
    assert summary["cross_track_rms_m"] == pytest.approx(0.15 * 20 / 3**0.5, abs=0.1)


@slow
def test_without_a_paddle_wheel_it_reckons_by_its_wave():
    scenario = {"duration_s": 45, "at": [GO], "waypoint": waypoints((12, 0), (12, 12))}
    summary = simulate(scenario, {"sensors": {"speed_m_per_pulse": 0}}).summary
    assert summary["waypoints_reached"] == 2 and summary["position_error_m"] < 2.4


@slow
@pytest.mark.parametrize("vertebrae, wavelength", [(12, 12), (6, 6)])
def test_the_speed_hold_settles_through_the_frequency(vertebrae, wavelength):
    at = [
        {
            "action": "arm",
            "amplitude_deg": 14,
            "wavelength_vertebrae": wavelength,
            "speed_m_s": 0.45,
        }
    ]
    at += [{"t_s": 25, "speed_m_s": 0.3}, {"t_s": 55, "speed_m_s": False, "frequency_hz": 0.2}]
    pool = Pool(at, robot={"vertebrae": vertebrae}).run_to(56)
    speeds_m_s = pool.series("speed_m_s")
    assert speeds_m_s[2000:2500].mean() == pytest.approx(0.45, abs=0.02)
    assert speeds_m_s[5000:5500].mean() == pytest.approx(0.3, abs=0.02)
    assert decoded(pool.frames, "Gait")["frequency"][-1] == 0.2 and pool.warnings == []


@slow
@pytest.mark.parametrize(
    "command, keys, warning",
    [
        ({"speed_m_s": 2.5}, {}, "speed_not_held"),
        ({"route": True}, {"current": {"north_m_s": -0.9}, "positioning": {}}, "route_not_held"),
    ],
)
def test_what_it_cannot_do_gets_a_warning(command, keys, warning):
    pool = Pool([CRUISE | command], robot=SHORT, waypoint=waypoints((30, 0)), **keys)
    assert warning in pool.run_to(30).warnings


@pytest.mark.parametrize("stick", [{"yaw_bend_deg": -5}, {"heading_deg": 270}, {"route": False}])
def test_a_stick_takes_over_at_once_and_the_route_goes_on_only_when_asked(stick):
    at = [GO, {"t_s": 1, "amplitude_deg": 12}, {"t_s": 2, **stick}, {"t_s": 4, "route": True}]
    pool = Pool(at, robot=SHORT, waypoint=waypoints((0, 20))).run_to(5)
    gait = decoded(pool.frames, "Gait")
    bend_deg = lambda t_s: gait["yaw_bend"][gait["t_s"] > t_s][0]  # noqa: E731
    assert bend_deg(1.99) > 4 and bend_deg(2.1) < bend_deg(1.99) - 0.2 and bend_deg(3.9) < 1
    assert [(leg.from_s // 1, min(leg.to_s, 9) // 1) for leg in pool.timeline.legs] == [
        (0, 2),
        (4, 9),
    ]


@pytest.mark.parametrize(
    "stick, state",
    [
        ({"heading_deg": 90}, "ready"),
        ({"heading_deg": 0}, "ready"),
        ({"yaw_bend_deg": 4}, "ready"),
        ({"yaw_bend_deg": 0, "heading_deg": False, "joints": False}, "following"),
    ],
)
def test_a_stick_also_takes_over_with_the_value_that_it_had_before_the_route(stick, state):
    at = [GO | stick, {"t_s": 0.3, **stick}]
    pool = Pool(at, robot=SHORT, waypoint=waypoints((0, 20))).run_to(0.5)
    assert ROUTE.name_of(pool.world.head.route.state) == state


def test_the_link_stays_the_dead_mans_switch():
    fault = {"t_s": 2, "for_s": 1, "kind": "operator_lost"}
    pool = Pool([GO], [fault], SHORT, waypoint=waypoints((20, 0))).run_to(4.6)
    assert pool.faults == ["operator_lost"] and pool.last_drive_s(5.5) is None


def test_once_it_has_arrived_only_turning_the_route_on_again_starts_it():
    again = [{"t_s": 2, "action": "disarm"}, {"t_s": 3, "action": "arm"}]
    off_and_on = [{"t_s": 5, "route": False, "amplitude_deg": 0}, GO | {"t_s": 5.5}]
    pool = Pool([GO, *again, *off_and_on], robot=SHORT, waypoint=waypoints((0.2, 0))).run_to(4.9)
    gait = decoded(pool.frames, "Gait")
    assert not gait["amplitude"][gait["mode"] == codes.MODE_RUN][3:].any()
    pool.simulation.send([fix_frame(-0.6, 0)])
    assert amplitude_deg(pool.run_to(5.7)) == 14 and pool.warnings == []


def test_after_a_reset_of_the_head_the_route_waits_for_waypoints_and_a_position():
    at = [GO, {"t_s": 2.5, "action": "clear"}, {"t_s": 3.5, "action": "arm"}]
    pool = Pool(at, [{"t_s": 1, "kind": "head_reset"}], SHORT, waypoint=waypoints((20, 0)))
    assert amplitude_deg(pool.run_to(5.7)) == 0 and pool.state == "armed"
    assert set(pool.warnings) == {"position_unknown", "route_missing"}
    pool.simulation.pilot.load(Route((Point(20, 0, 2),)))
    assert amplitude_deg(pool.run_to(6)) == 0
    pool.simulation.send([fix_frame(0.3, 0)])
    assert amplitude_deg(pool.run_to(6.2)) == 14


def test_without_a_compass_the_route_waits():
    fault = {"t_s": 1, "for_s": 1, "kind": "sensor_stuck", "sensor": "heading"}
    pool = Pool([GO], [fault], SHORT, waypoint=waypoints((20, 0)))
    assert amplitude_deg(pool.run_to(1.9)) == 0 and amplitude_deg(pool.run_to(2.2)) == 14


def test_the_longest_route_loads_over_the_slowest_link_with_the_robot_armed():
    pool = Pool([GO], robot=SHORT | {"boards": {"link_baud": 57600}}, waypoint=waypoints((9, 0)))
    pool.run_to(1).simulation.pilot.load(Route(tuple(Point(i + 5, 0, 2) for i in range(64))))
    assert pool.run_to(3).world.head.route.waypoints == 64 and amplitude_deg(pool) == 14
    assert (pool.faults, pool.warnings) == ([], [])


def test_contacts_are_counted_and_named():
    pool = {"length_m": 6, "width_m": 3, "depth_m": 2}
    launch = {"north_m": 5.5, "east_m": 1.5, "depth_m": 1}
    scenario = {"duration_s": 6, "at": [CRUISE], "pool": pool, "launch": launch}
    run = simulate(scenario | {"expect": {"contact_s": 0}}, SHORT)
    (contact,) = run.summary["contacts"]
    assert contact["surface"] == "north wall" and not run.summary["passed"]
    met_s = run.truth["t_s"][np.argmax(run.truth["north_m"] > 6 - 0.15)]
    assert contact["t_s"] == pytest.approx(met_s, abs=0.1) and run.summary["contact_s"] > 0
    assert run.summary["max_depth_m"] == pytest.approx(run.truth["depth_m"].max(), abs=1e-5)


def test_an_unknown_pose_starts_inside_the_pool():
    box, launch = {"length_m": 25, "width_m": 10, "depth_m": 2}, {"depth_m": 1.9, "east_m": 0.2}
    for seed in range(4):
        pool = Pool([], pool=box, launch=launch, start="unknown", seed=seed).run_to(0.2)
        assert abs(pool.world.swimmer.tree.speed[3:6]).max() < 0.05


def test_a_leak_weighs_what_it_has_let_in():
    fault = {"t_s": 0, "for_s": 2, "kind": "leak", "node": 1, "rate_ml_s": 40}
    segments = Pool([], [fault], SHORT).run_to(2.5).world.swimmer.segments
    heavy_kg = [one.mass_kg - one.displaced_kg for one in segments[:5]]
    assert heavy_kg == pytest.approx([0, 0.04, 0.04, 0, 0], abs=5e-4)


SURFACINGS = {
    "leak in the head": ("leak", {"kind": "leak", "rate_ml_s": 5}),
    "leak in a node": ("leak", {"kind": "leak", "node": 3, "rate_ml_s": 5}),
    "flooding tail": ("leak", {"kind": "leak", "node": 6, "rate_ml_s": 50}),
    "flat battery": ("low_battery", {"kind": "low_battery"}),
    "lost operator": ("operator_lost", {"kind": "operator_lost"}),
    "too deep": ("too_deep", None),
}


@slow
@pytest.mark.parametrize("name", SURFACINGS)
def test_a_failsafe_brings_it_up_from_5_m_and_then_latches(name):
    key, fault = SURFACINGS[name]
    robot = {"failsafe": {key: "surface"}, "limits": {"depth_m": 5.6}}
    at = [CRUISE | ({"depth_m": 5} if fault else {"fin_pitch_deg": -25})]
    pool = Pool(at, [fault | {"t_s": 4}] if fault else [], robot, launch={"depth_m": 5})
    while pool.state != "fault" and pool.world.now_ms < 45_000:
        pool.run_to(pool.world.now_ms / 1000 + 0.5)
    states = [event.text for event in pool.timeline.events if event.kind == "state"]
    assert states[-3:] == ["armed", "surfacing", "fault"]
    assert pool.faults == [key.replace("low_battery", "battery_flat")]
    assert pool.world.swimmer.position_m[2] < 0.3
    assert not pool.run_to(pool.world.now_ms / 1000 + 4).volts.any()


@slow
def test_a_robot_with_a_flooding_head_does_not_level_out_short_of_the_surface():
    fault = {"t_s": 8, "kind": "leak", "rate_ml_s": 20}
    robot = {"failsafe": {"leak": "surface"}}
    pool = Pool([CRUISE | {"depth_m": 5}], [fault], robot, launch={"depth_m": 5}).run_to(40)
    assert pool.series("position_m")[:, 2].min() < 0.3


@slow
@pytest.mark.parametrize(
    "robot, east_m, heading_deg",
    [({}, 5, 0), ({}, 8.5, 45), ({"vertebrae": 6, "sensors": {"speed_m_per_pulse": 0}}, 5, 350)],
    ids=["wall", "corner", "no paddle"],
)
def test_a_robot_that_meets_a_wall_on_its_way_up_turns_away(robot, east_m, heading_deg):
    launch = {"north_m": 23, "east_m": east_m, "depth_m": 4.5, "heading_deg": heading_deg}
    place = {"pool": POOL["pool"] | {"depth_m": 5}, "launch": launch}
    leak = {"t_s": 3, "kind": "leak", "node": 1, "rate_ml_s": 1}
    pool = Pool([CRUISE], [leak], robot | {"failsafe": {"leak": "surface"}}, **place).run_to(4)
    while pool.state == "surfacing":
        pool.run_to(pool.world.now_ms / 1000 + 0.5)
    assert pool.series("contact_s").any() and pool.world.swimmer.position_m[2] < 0.3


@slow
@pytest.mark.parametrize(
    "robot, wave",
    [
        (SHORT, {}),
        ({}, {"frequency_hz": 0.25, "amplitude_deg": 10}),
        ({"battery": {"resistance_ohm": 1, "charge": 0.1}}, {}),
    ],
    ids=["short", "gentle", "weak pack"],
)
def test_a_robot_that_climbs_slowly_in_open_water_keeps_its_heading(robot, wave):
    robot = robot | {"failsafe": {"leak": "surface"} | wave}
    pool = Pool([CRUISE], [{"t_s": 1, "kind": "leak"}], robot, launch={"depth_m": 5}).run_to(30)
    assert (
        pool.state == "surfacing" and np.ptp(decoded(pool.frames, "HeadHolds")["heading"][20:]) == 0
    )


@pytest.mark.parametrize("action, within_s", [("estop", 0.02), ("disarm", 4), (None, 5)])
def test_a_stop_or_the_time_limit_ends_the_way_up(action, within_s):
    at = [CRUISE, {"t_s": 2, "yaw_bend_deg": 9, "amplitude_deg": 0, "action": action}]
    robot = SHORT | {"failsafe": {"leak": "surface", "surface_s": 2}}
    pool = Pool(at, [{"t_s": 1, "kind": "leak", "node": 2}], robot).run_to(1.99)
    assert pool.state == "surfacing"
    assert 2 <= pool.last_drive_s(7.5) <= 2 + within_s and pool.faults == ["leak"]
    assert pool.state == ("estop" if action == "estop" else "fault")


@pytest.mark.parametrize("at, depth_m", [([], 5), ([{"action": "arm"}], 0.1)])
def test_a_robot_that_is_not_armed_or_is_at_the_surface_does_not_start_to_swim(at, depth_m):
    robot = SHORT | {"failsafe": {"leak": "surface"}}
    pool = Pool(at, [{"t_s": 1, "kind": "leak"}], robot, launch={"depth_m": depth_m}).run_to(2.5)
    assert pool.state == "fault" and abs(pool.series("joints_deg")).max() < 0.1
