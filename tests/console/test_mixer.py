"""The sticks do what an aircraft's do, ahead and astern."""

import numpy as np
import pytest

from eelbot import load_robot, simulate
from eelbot.common.errors import InputError
from eelbot.console.messages import Axes
from eelbot.console.piloting.mixer import mix
from eelbot.console.piloting.presets import checked_gait, gait_controls, read_preset
from eelbot.protocol.frames import OPERATOR_FRAMES
from eelbot.protocol.pilot import Pilot
from support.paths import ROOT


def presets(robot):
    return [one["gait"] for one in gait_controls(robot, {})["presets"]]


def flown(gait=None, **axes):
    robot = load_robot()
    sticks = vars(mix(Axes(**axes), gait or presets(robot)[0], robot))
    at = {key: value for key, value in sticks.items() if value is not None}
    run = simulate({"duration_s": 12, "at": [{"action": "arm", **at}]}, robot)
    assert run.summary["faults"] == run.summary["warnings"] == []
    return run


@pytest.mark.parametrize("throttle", [1, -1])
def test_each_axis_moves_the_robot_its_own_way(throttle):
    turned = flown(throttle=throttle, turn=1)
    assert throttle * turned.summary["speed_m_s"] > 0.05
    headings_deg = np.unwrap(turned.truth["heading_deg"], period=360)
    stroke = 200 if throttle > 0 else 267  # rows
    assert headings_deg[-stroke:].mean() - headings_deg[-2 * stroke : -stroke].mean() > 3
    assert flown(throttle=throttle, climb=1).truth["depth_m"][-1] < 2 - 0.1


def test_roll_lowers_the_starboard_side():
    assert flown(throttle=1, roll=1).truth["roll_deg"][-400:].mean() > 1


@pytest.mark.slow
def test_every_preset_swims_untroubled_and_the_last_is_the_fastest():
    speeds_m_s = [flown(one, throttle=1).summary["speed_m_s"] for one in presets(load_robot())]
    assert min(speeds_m_s) > 0.2 and max(speeds_m_s) == speeds_m_s[-1]


@pytest.mark.parametrize("vertebrae", [2, 12, 48])
@pytest.mark.parametrize("end", ["min", "max"])
@pytest.mark.parametrize("way", [-1, 1])
def test_the_ends_of_every_slider_and_stick_fit_the_frames(vertebrae, end, way):
    robot, pilot = load_robot({"vertebrae": vertebrae, "fins": {"stop_deg": 45}}), Pilot()
    gait = checked_gait({key: one[end] for key, one in gait_controls(robot, {})["ranges"].items()})
    pilot.sticks = mix(Axes(**dict.fromkeys(Axes.model_fields, way)), gait, robot)
    assert len(pilot.frames(0)) == len(OPERATOR_FRAMES)  # cantools refuses a value out of range.


def test_a_preset_is_the_last_gait_that_swims(tmp_path):
    gait = read_preset(ROOT / "examples/manoeuvres.toml")
    assert tuple(gait.values())[:4] == (0.4, 14, 0.57, 10)
    (tmp_path / "still.toml").write_text("duration_s = 5")
    with pytest.raises(InputError, match=r"still\.toml: has no gait"):
        read_preset(tmp_path / "still.toml")
