"""The simulated robot reads the sensors that its file fits, as its boards would."""

import json

import numpy as np
import pytest

from eelbot import load_robot, simulate
from eelbot.deploy.bundle import SETTINGS, build_bundle
from eelbot.model.robot.protections import protections_off
from support.live import LiveSimulation
from support.pool import CRUISE, Pool, decoded
from support.shell import eel_here

BARE = {"boards": {"leak_probe": False}, "sensors": {"hull_range_kpa": 0, "speed_m_per_pulse": 0}}
ONE_PROBE = {"boards": {"leak_probe": False}, "board": [{"node": 1, "leak_probe": True}]}
ALL_BUT_ONE = {"board": [{"node": 1, "leak_probe": False}, {"node": 2, "port": "COM7"}]}


def small(keys):
    return {"vertebrae": 4, **keys}


@pytest.mark.parametrize(
    "keys, fitted", [({}, [0, 1, 2]), (BARE, []), (ONE_PROBE, [1]), (ALL_BUT_ONE, [0, 2])]
)
def test_a_leak_stops_the_simulated_robot_where_the_build_has_a_probe(keys, fitted):
    files = build_bundle(load_robot(small(keys)), None).files
    lines = (files["head"][SETTINGS] + files["node"][SETTINGS]).splitlines()
    built = [json.loads(line)["hardware"]["leak_probe"] for line in lines]
    leaks = [[{"kind": "leak", "node": node, "t_s": 0.3}] for node in range(3)]
    heard = [Pool(fault=one, robot=small(keys)).run_to(0.8).faults == ["leak"] for one in leaks]
    assert built == heard == [node in fitted for node in range(3)]


@pytest.mark.parametrize(
    "sensors, faults",
    [({}, ["hull_pressure"]), ({"hull_range_kpa": 0}, [])],
)
def test_hull_pressure_stops_only_a_robot_with_that_sensor(sensors, faults):
    pool = Pool(fault=[{"kind": "hull_pressure"}], robot=small({"sensors": sensors})).run_to(3)
    assert pool.faults == faults


def test_the_hull_sensor_reads_no_more_than_its_range():
    robot = small({"sensors": {"hull_range_kpa": 8}, "hull": {"pressure_kpa": 20}})
    pool = Pool(robot=robot).run_to(1)
    assert set(decoded(pool.frames, "HeadWater")["hull_pressure"]) == {4}
    assert [one.name for one in protections_off(pool.robot)] == ["hull_pressure"]


def test_without_a_paddle_wheel_the_speed_is_unknown_and_not_zero(tmp_path):
    run = simulate({"duration_s": 4, "at": [CRUISE]}, small(BARE), out=tmp_path)
    assert run.summary["speed_m_s"] > 0.02
    assert not decoded(run.frames, "HeadWater")["speed"].any()
    assert json.loads(eel_here("report", tmp_path, "--json").stdout)["speed_m_s"] is None


def test_the_default_robot_has_every_protection():
    assert protections_off(load_robot()) == []


def test_build_sim_and_status_name_each_protection_that_is_off(tmp_path):
    path, scenario = tmp_path / "bare.toml", tmp_path / "scenario.toml"
    path.write_text(
        "vertebrae = 4\nsensors.hull_range_kpa = 0\n[[board]]\nnode=2\nleak_probe=false"
    )
    scenario.write_text("duration_s = 0.1")
    with LiveSimulation(robot=path) as sim:
        status = eel_here("status", *sim.options, "--robot", path).stdout
    build = eel_here("build", "--robot", path, "--out", tmp_path / "bundle").stderr
    swim = eel_here("sim", scenario, "--robot", path, "--out", tmp_path / "run").stderr
    for text in (status, build, swim):
        assert "leak protection is off: No probe on node 2." in text
        assert "hull_pressure protection is off" in text


def test_compass_jumps_add_up_and_leave_the_gyro_alone():
    jumps = [
        {"kind": "compass_jump", "by_deg": 120, "t_s": 0.5, "for_s": 1},
        {"kind": "compass_jump", "by_deg": -150, "t_s": 1, "for_s": 1},
    ]
    pool, headings_deg = Pool([], jumps, small({})), []
    for t_s in (0.4, 0.9, 1.4, 1.9, 2.4):
        readings = pool.run_to(t_s).world.head.sensors
        headings_deg.append((readings.heading_udeg / 1e6 + 180) % 360 - 180)
    assert headings_deg == pytest.approx([0, 120, -30, -150, 0], abs=2)
    assert np.abs(decoded(pool.frames, "HeadAttitude")["yaw_rate"]).max() < 2
