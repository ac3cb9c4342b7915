"""The robot file that a fit writes, and the track that it reads."""

import numpy as np
import pytest

from eelbot import InputError, load_robot
from eelbot.design.fit.motors import Ratio, pooled
from eelbot.design.fit.paddle import LoggedScale
from eelbot.design.fit.parameters import Parameters, balance
from eelbot.design.fit.robot_file import fitted_text, robot_in
from eelbot.design.fit.track import read_fixes
from eelbot.model.robot.keys import by_name, own_keys
from eelbot.model.robot.varied import with_motor_scaled
from support.paths import EXAMPLES

PADDLES = [LoggedScale(0.01, "known"), LoggedScale(None, "unknown")]
FILES = {
    "empty": "",
    "dotted": "water.friction = 0.02 # ours\nSkin.Stiffness_Nm_per_rad = 0\n",
    "inline": "motor = [{vertebra = 1, motor = 2, no_load_a = 0.01}] # ours\n"
    "ballast = [{vertebra = 3, mass_kg = 0.1}]\nwater = {friction = 0.02}\n",
    "entries": "[[motor]] # ours\nvertebra = 2\nmotor = 1\nencoder_sign = -1\n\n"
    "[[segment]]\nvertebra = 2\nkeel_m = 0.01\n\n[[motor]]\nvertebra = 2\nmotor = 3\n",
    "small": (EXAMPLES / "robots/small.toml").read_text(),
    "scenario": "duration_s = 1\n[robot]\nvertebrae = 5\n",
}


@pytest.mark.parametrize("text", FILES.values(), ids=FILES)
def test_the_written_file_is_the_fitted_robot_with_the_users_comments(text, tmp_path):
    (file := tmp_path / "mine.toml").write_text(text)
    start = load_robot(file)
    parameters = Parameters(start, PADDLES, False)
    fitted = parameters.robot_at(np.random.default_rng(1).uniform(-0.3, 0.3, len(parameters.all)))
    for place in ((1, 2), (2, 1), (3, 3)):
        fitted = with_motor_scaled(fitted, place, "resistance_ohm", 1.1)
    written = fitted_text(start, fitted, file)
    wanted, read = (dict(by_name(own_keys(one))) for one in (fitted, robot_in(written, start)))
    assert read.keys() == wanted.keys()
    for key, value in wanted.items():
        assert read[key] == pytest.approx(value, rel=1e-3, abs=1e-4 * ("ballast" in key)), key
    comments = [line[line.index("#") :] for line in text.splitlines() if "#" in line]
    assert all(comment in written for comment in comments)


def test_comments_that_were_lined_up_stay_so(tmp_path):
    text = "[water]\nfriction = 0.01      # a\ncross_drag = 1.0     # b\n"
    (file := tmp_path / "mine.toml").write_text(text)
    fitted = load_robot({"water": {"friction": 0.01234, "cross_drag": 1.25}})
    written = fitted_text(load_robot(file), fitted, file)
    assert written == "[water]\nfriction = 0.01234   # a\ncross_drag = 1.25    # b\n"


def test_every_extreme_of_the_search_is_a_valid_robot():
    start = load_robot({"ballast": [{"vertebra": 0, "mass_kg": -0.2}]})
    parameters = Parameters(start, PADDLES, False)
    for x in np.array([one.bounds for one in parameters.all]).T:
        assert robot_in(fitted_text(start, parameters.robot_at(x), None), start) != start


def test_the_balance_of_a_mass_in_the_nose():
    mass = {"vertebra": 0, "mass_kg": 0.1, "starboard_m": 0.05}
    even = {"head": {"length_m": 0.15, "mass_kg": 2.7}, "tail": {"length_m": 0.15, "mass_kg": 2.7}}
    found = balance(load_robot(even | {"vertebrae": 3, "ballast": [mass]}))
    assert found == pytest.approx({"net_buoyancy_kg": -0.1, "trim_kg_m": 0.03, "list_kg_m": 0.005})


def test_motors_that_agree_share_a_value_and_the_others_get_their_own():
    rng = np.random.default_rng(1)
    alike = {(v, 1): Ratio(rng.normal(0.1, 0.01), 0.01) for v in range(1, 25)}
    common, own = pooled(alike | {(3, 1): Ratio(0.3, 0.01), (3, 3): Ratio(0.3, 0.2)}, 0.001)
    assert (common.log, list(own)) == (pytest.approx(0.1, abs=0.006), [(3, 1)])
    unlike = {place: Ratio(rng.uniform(-0.25, 0.25), 0.01) for place in alike}
    assert pooled(unlike, 0.001).own.keys() == unlike.keys()


@pytest.mark.parametrize(
    "text",
    [
        "t_s,north_m,east_m\n0,1.5,2\n10,,\n20,3,4\n",
        "Camera 2\r\n\r\nEast_m;T_s;North_m;Note\r\n2;0;1,5;a\r\nNaN;10;NaN;\r\n\r\n4;20;3;\r\n",
        "t_s north_m east_m\n0 1.5 2\n20 3 4\n20 3 4\n",
    ],
)
def test_a_track_is_read_as_it_was_saved(text, tmp_path):
    (tmp_path / "track.csv").write_text(text)
    fixes = read_fixes(tmp_path / "track.csv")
    assert (fixes.t_s.tolist(), fixes.places_m.tolist()) == ([0, 20], [1.5 + 2j, 3 + 4j])


@pytest.mark.parametrize(
    "text, cause",
    [
        ("t,x,y\n0,0,0\n", "has no header with t_s, north_m and east_m"),
        ("t_s,north_m,east_m\n0,0,0\n30,one,0\n", "line 3: north_m: must be a number"),
        ("t_s,north_m,east_m\n30,0,0\n0,0,0\n", "line 3: t_s: is earlier"),
        ("t_s,north_m,east_m\n0,0,0\n3,0,0\n", "spans 3; it must span 15 s"),
        ("t_s,north_m,east_m\n0,,\n", "has no whole row"),
    ],
)
def test_a_bad_track_is_refused(text, cause, tmp_path):
    (tmp_path / "track.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_fixes(tmp_path / "track.csv")


def test_a_rounding_error_gives_the_robot_no_backlash():
    parameters = Parameters(load_robot(), PADDLES, False)
    assert parameters.robot_at(np.full(len(parameters.all), 1e-15)).motors.backlash_deg == 0
