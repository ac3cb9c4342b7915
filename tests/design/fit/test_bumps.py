"""Contact with the pool is left out of a fit or refused, also without a paddle wheel."""

import numpy as np
import pytest

import eelbot
from eelbot import InputError
from eelbot.design.fit.bumps import bumps_in, knocks_in, refuse_if_much_knocked, refuse_if_pushed
from eelbot.design.fit.channels import Channel
from eelbot.design.fit.sources import Sources
from eelbot.protocol.frames import HEAD_ACCELERATION
from support.identified import IDENTIFY, write_log

NO_PADDLE = {"vertebrae": 3, "sensors": {"speed_m_per_pulse": 0}}
HELD_BACK = "a wall, the floor or a tether"
ROWS = np.arange(0, 6000, 20.0)


def swum(robot, **pool):
    return eelbot.simulate(IDENTIFY | {"duration_s": 32, "pool": IDENTIFY["pool"] | pool}, robot)


def refusal(tmp_path, frames, robot):
    with pytest.raises(InputError, match=HELD_BACK) as raised:
        eelbot.fit(write_log(tmp_path / "dive.log", frames), robot, workers=1)
    return str(raised.value)


@pytest.mark.slow
def test_a_dive_along_a_wall_is_refused(tmp_path):
    assert "dive.log" in refusal(tmp_path, swum(NO_PADDLE, width_m=3.3).frames, NO_PADDLE)


def test_a_wall_knocks_and_a_dive_that_is_mostly_knocked_is_refused(tmp_path):
    log = write_log(tmp_path / "dive.log", swum(NO_PADDLE, width_m=3.3).frames)
    dive = Sources([log], NO_PADDLE, None).dive
    assert len(knocks_in(dive))
    refuse_if_much_knocked(["dive.log"], dive, dive.used_rows[:1])
    with pytest.raises(InputError, match="knocked so often that only 0 s"):
        refuse_if_much_knocked(["dive.log"], dive, dive.used_rows[::50])


@pytest.mark.slow
def test_a_dive_along_a_wall_is_refused_by_its_speed_if_no_knock_is_felt(tmp_path):
    frames = swum({"vertebrae": 3}, width_m=3.3).frames
    unfelt = frames[frames["id"] != HEAD_ACCELERATION.ident]
    assert "logged speed" in refusal(tmp_path, unfelt, {"vertebrae": 3})


@pytest.mark.slow
def test_a_dive_along_the_floor_is_refused(tmp_path):
    run = swum(NO_PADDLE, depth_m=0.25)
    assert run.summary["contact_s"] > 5
    assert "logged sinking" in refusal(tmp_path, run.frames, NO_PADDLE)


def test_the_rattle_of_backlash_is_no_knock(tmp_path):
    loose = NO_PADDLE | {"motors": {"backlash_deg": 2}}
    log = write_log(tmp_path / "dive.log", swum(loose).frames)
    assert knocks_in(Sources([log], loose, None).dive).tolist() == []


def test_a_sudden_error_is_a_bump_but_a_steady_one_is_the_models():
    calm = Channel(ROWS, np.random.default_rng(1).normal(0, 0.1, len(ROWS)), 0 * ROWS)
    knocked = calm._replace(simulated=10.0 * (ROWS == 2000))
    wrong = calm._replace(simulated=10 * np.sin(ROWS / 30))
    assert bumps_in({"yaw_rate_deg_s": knocked, "pitch_deg": calm}, ROWS[:0]).tolist() == [2000]
    assert bumps_in({"yaw_rate_deg_s": wrong, "pitch_deg": calm}, ROWS[:0]).tolist() == []


def test_knocks_count_however_much_of_the_dive_they_take():
    calm, knocks = Channel(ROWS, 0 * ROWS, 0 * ROWS), np.arange(0, 4500, 500.0)
    assert bumps_in({"yaw_rate_deg_s": calm, "pitch_deg": calm}, knocks).tolist() == list(knocks)


@pytest.mark.parametrize("name, miss", [("yaw_rate_deg_s", 3), ("sinking_m_s", 0.02)])
def test_a_long_push_is_refused_but_no_short_one_and_no_error_of_the_strokes(name, miss):
    def judge(misses):
        refuse_if_pushed(["dive.log"], {name: Channel(ROWS, 0 * ROWS, misses)})

    judge(2 * miss * np.sin(2 * np.pi * ROWS / 400))
    judge(miss * (ROWS < 600))
    with pytest.raises(InputError, match=f"dive.log: .*{HELD_BACK}"):
        judge(miss * (ROWS < 2400))
