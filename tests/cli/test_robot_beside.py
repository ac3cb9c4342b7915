"""Without --robot, the robot.toml beside a scenario is the robot."""

import pytest

import eelbot
from support.shell import eel_here

GAIT = "duration_s = 0.1\n[[at]]\nfrequency_hz = 0.5\namplitude_deg = 14\n"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "eel").mkdir()
    (tmp_path / "eel/swim.toml").write_text(GAIT)
    (tmp_path / "eel/robot.toml").write_text("vertebrae = 3")
    (tmp_path / "other.toml").write_text("vertebrae = 2")
    return tmp_path


@pytest.mark.parametrize("command", ["sim", "sweep --vary seed=1 --workers 1"])
def test_it_is_used_and_named_unless_another_is_given(command):
    result = eel_here(*command.split(), "eel/swim.toml", "--out", "a")
    assert result.stderr.startswith("eel: using eel/robot.toml")
    result = eel_here(*command.split(), "eel/swim.toml", "--out", "b", "--robot", "other.toml")
    assert "robot.toml" not in result.stderr
    assert [eelbot.load_robot(f"{out}/robot.toml").vertebrae for out in "ab"] == [3, 2]


@pytest.mark.parametrize(
    "command", ["run --port ./none", "console --no-browser --scenario", "console --preset"]
)
def test_the_other_commands_read_it_too(here, command):
    (here / "eel/robot.toml").write_text("vertebrae = 99")
    result = eel_here(*command.split(), "eel/swim.toml")
    assert result.returncode == 2 and "eel: eel/robot.toml" in result.stderr


def test_python_does_the_same(caplog):
    assert eelbot.simulate("eel/swim.toml").setpoints_deg.shape[1] == 3
    assert "eel/robot.toml" in caplog.text
    assert eelbot.simulate("eel/swim.toml", robot={}).setpoints_deg.shape[1] == 12
    eelbot.sweep("eel/swim.toml", {"seed": [1]}, out="study", workers=1)
    assert eelbot.load_robot("study/robot.toml").vertebrae == 3


def test_a_scenarios_own_robot_comes_before_the_one_beside_it(here):
    path = here / "eel/swim.toml"
    path.write_text(GAIT + "[Robot]\nvertebrae = 5\n")
    assert eel_here("sim", path, "--out", "a").returncode == 0
    assert eelbot.load_robot("a/robot.toml").vertebrae == 5
    for scenario in eelbot.load_scenario(path), {"duration_s": 0.1, "robot": {"vertebrae": 5}}:
        assert eelbot.simulate(scenario).setpoints_deg.shape[1] == 5
    assert eelbot.simulate(path, robot="other.toml").setpoints_deg.shape[1] == 2
    path.write_text(GAIT + "[robot]\nvertebrae = 99\n")
    result = eel_here("sim", path)
    assert result.returncode == 2 and "swim.toml, line 6: robot.vertebrae" in result.stderr
