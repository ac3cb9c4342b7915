"""`eel tune`: on a made-up robot whose best gait is known, and on the simulator."""

import json
import math

import numpy as np
import pytest

import eelbot
from eelbot import EelError, load_robot
from eelbot.console.piloting.presets import read_preset
from eelbot.design.studies.search import GAIT, PROOF_S, Goal, proven_best, search
from eelbot.design.studies.study import search_key
from support.shell import eel, eel_here, one_line


class Formula:
    """Speed is f A / 10, and power f^3 A^2 times a bowl round taper 4/7 and wavelength 20."""

    def __init__(self, overheats_above_w=math.inf):
        self._overheats_above_w = overheats_above_w

    def rows(self, swims):
        return [self._row(json.loads(swim.text)[2]) for swim in swims]

    def _row(self, scenario):
        f, amplitude, taper, wavelength = (scenario["at"][0][key] for key in GAIT)
        bowl = 1 + (taper - 4 / 7) ** 2 + math.log(wavelength / 20) ** 2
        power_w = abs(f) ** 3 * amplitude**2 * bowl
        is_hot = scenario["duration_s"] == PROOF_S and power_w > self._overheats_above_w
        return {
            "speed_m_s": f * amplitude / 10,
            "steady_electrical_power_w": power_w,
            "tracking_rms_deg": amplitude / 20 * 0.3,
            "motor_load": abs(f) * bowl / 0.6 * 0.8,
            "warnings": "slowed" if is_hot else "",
        } | {"faults": "", "error": "", "final_state": "armed"}


class Tailed(Formula):
    """A tail drives it ahead whichever way the wave runs, unless the wave is short."""

    def __init__(self, shorter_than):
        super().__init__()
        self._shorter_than = shorter_than

    def _row(self, scenario):
        row, gait = super()._row(scenario), scenario["at"][0]
        push = math.log(gait["wavelength_vertebrae"] / self._shorter_than)
        return row | {"speed_m_s": abs(row["speed_m_s"]) * push, "motor_load": 0}


def best_of(goal, formula):
    return proven_best(load_robot(), goal, search(load_robot(), goal, formula), formula)


@pytest.mark.parametrize("speed_m_s", [0.6, -0.6])
def test_it_finds_the_least_power_within_the_tracking_limit(speed_m_s):
    """That limit allows 20 degrees, so 0.3 Hz, and 10.8 W."""
    best = best_of(Goal(speed_m_s), Formula())
    assert 1 <= best["speed_m_s"] / speed_m_s < 1.05
    assert 10.8 - 1e-9 <= best["steady_electrical_power_w"] < 1.1 * 10.8


def test_it_finds_the_fastest_within_both_limits():
    assert 0.95 * 1.2 < best_of(Goal(None), Formula())["speed_m_s"] <= 1.2


def test_it_finds_the_way_astern_from_a_guess_that_goes_ahead():
    assert best_of(Goal(-0.1), Tailed(4.5))["speed_m_s"] <= -0.1
    with pytest.raises(EelError, match="none of 24 runs went astern"):
        best_of(Goal(-0.1, runs=24), Tailed(1))


def test_numpys_numbers_name_the_same_study():
    goals = Goal(np.float32(1), np.int64(24), np.int64(1)), Goal(1, 24), Goal(1.0, 24)
    assert len({search_key(load_robot(), goal) for goal in goals}) == 1


def test_a_gait_that_does_not_last_is_passed_over():
    assert best_of(Goal(None), Formula(70))["steady_electrical_power_w"] <= 70
    with pytest.raises(EelError, match="within 180 s"):
        best_of(Goal(0.6, runs=48), Formula(1))


def test_a_speed_out_of_reach_is_told_with_the_nearest():
    with pytest.raises(EelError, match=r"no gait holds 2 m/s .* made 1\.[12]\d m/s"):
        best_of(Goal(2), Formula())


@pytest.mark.slow
def test_the_scenario_swims_as_promised_and_loads_as_a_preset(tmp_path):
    (tmp_path / "small.toml").write_text("vertebrae = 2")
    command = ("tune", "--speed", "0.08", "--runs", "24", "--robot", "small.toml", "--json")
    result = eel(*command, cwd=tmp_path)
    assert (result.returncode, result.stderr) == (0, "")
    best = json.loads(result.stdout)
    scenario = tmp_path / best["scenario"]
    summary = eelbot.simulate(scenario, scenario.with_name("robot.toml")).summary
    assert summary["passed"] and summary["speed_m_s"] == best["speed_m_s"] >= 0.08
    assert summary["steady_electrical_power_w"] == best["steady_electrical_power_w"]
    assert read_preset(scenario).items() >= {key: best[key] for key in GAIT}.items()

    journal = scenario.with_name("finished.jsonl")
    lines = journal.read_text().splitlines(keepends=True)
    journal.write_text("".join(lines[:5] + lines[6:]))
    again = eelbot.tune(0.08, tmp_path / "small.toml", runs=24, out=scenario.parent, workers=1)
    assert again == {key: best[key] for key in again}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "either --speed or --fastest"),
        ("--speed 0.5 --fastest", "either --speed or --fastest"),
        ("--speed 0", "from 0.05 to 3 m/s"),
        ("--speed nan", "from 0.05 to 3 m/s"),
        ("--fastest --runs 1000000", "from 24 to 10,000"),
        ("--fastest --seed -1", "seed must be a whole number from 0"),
    ],
)
def test_bad_input(tmp_path, options, message):
    assert message in one_line(eel_here("tune", *options.split(), "--out", tmp_path / "out"), 2)
    assert not any(tmp_path.iterdir())
