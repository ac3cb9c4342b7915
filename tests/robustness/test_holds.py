import numpy as np
import pytest

from eelbot import simulate
from support.paths import EXAMPLES
from support.pool import CRUISE, decoded

pytestmark = pytest.mark.slow
STROKE_ROWS = 200


def heading_error_deg(truth, wanted_deg):
    """Averaged over the stroke that ends at each row."""
    error = np.unwrap(truth["heading_deg"], period=360)
    error += 360 * np.round((wanted_deg - error[-1]) / 360) - wanted_deg
    return np.convolve(error, np.ones(STROKE_ROWS) / STROKE_ROWS)[: len(error)]


def ballast(share, **place):
    return {"ballast": [{"vertebra": v, "mass_kg": share * 37.44 / 13, **place} for v in range(13)]}


@pytest.mark.parametrize("before, after", [(0, 90), (315, 45), (30, 300), (0, -90)])
def test_a_quarter_turn_settles_within_3_degrees_in_20_s(before, after):
    at = [CRUISE | {"heading_deg": before}, {"t_s": 25, "heading_deg": after}]
    truth = simulate({"duration_s": 60, "at": at}).truth
    assert np.abs(heading_error_deg(truth, after)[4500:]).max() < 3
    assert np.ptp(np.unwrap(truth["heading_deg"][2500:], period=360)) < 150  # the short way round


@pytest.mark.parametrize(
    "share, after_m", [(0, 3), (0.002, 3), (0.002, 1), (-0.002, 3), (-0.002, 1)]
)
def test_a_metre_of_depth_settles_within_10_cm_in_30_s(share, after_m):
    at = [CRUISE | {"depth_m": 2}, {"t_s": 15, "depth_m": after_m}]
    run = simulate({"duration_s": 75, "at": at}, ballast(share))
    assert np.abs(run.truth["depth_m"][4500:] - after_m).max() < 0.1
    assert (run.summary["faults"], run.summary["warnings"]) == ([], [])


def test_the_fins_level_a_heel():
    lopsided = ballast(0.002, starboard_m=0.2)
    free, held = (
        simulate({"duration_s": 45, "at": [CRUISE | hold]}, lopsided).truth["roll_deg"][-1000:]
        for hold in ({}, {"depth_m": 2})
    )
    assert abs(held.mean()) < 0.15 and free.mean() > 0.8


def test_the_heads_swing_is_kept_out_of_the_bend():
    run = simulate({"duration_s": 30, "at": [CRUISE | {"heading_deg": 0}]})
    assert np.ptp(np.unwrap(run.truth["heading_deg"][2000:], period=360)) > 15
    assert np.ptp(decoded(run.frames, "Gait")["yaw_bend"][2000:]) <= 0.5


def test_the_holds_work_astern():
    at = [CRUISE | {"frequency_hz": -0.4, "heading_deg": 40, "depth_m": 2.3}]
    truth = simulate({"duration_s": 90, "at": at}).truth
    assert abs(truth["heading_deg"][-1000:].mean() - 40) < 5
    assert abs(truth["depth_m"][-1000:].mean() - 2.3) < 0.15


def test_handing_over_makes_no_jump_either_way():
    manual = {"yaw_bend_deg": -3, "pitch_bend_deg": 0.5, "fin_pitch_deg": 12, "fin_roll_deg": -5}
    at = [CRUISE | manual, {"t_s": 6, "heading_deg": 90, "depth_m": 4}]
    run = simulate(
        {"duration_s": 16, "at": [*at, {"t_s": 9, "heading_deg": False, "depth_m": False}]}
    )
    gait, fins = decoded(run.frames, "Gait"), decoded(run.frames, "HeadFins")
    assert np.abs(np.diff(gait["yaw_bend"][100:])).max() == 0.25  # one step of the broadcast
    assert np.abs(np.diff(gait["pitch_bend"][100:])).max() == 0.125
    assert np.abs(np.diff(fins["port"][fins["t_s"] > 1])).max() < 60 * 0.04 + 0.2
    assert np.ptp(gait["yaw_bend"][100:]) > 5
    assert (gait["yaw_bend"][-1], fins["port"][-1]) == pytest.approx((-3, 7), abs=0.1)


def test_north_and_false_are_not_the_same(tmp_path):
    simulate(EXAMPLES / "holds.toml", out=tmp_path)
    warnings = decoded(simulate(tmp_path / "scenario.toml").frames, "HeadWarnings")
    assert (warnings["holds_heading"][10], warnings["holds_heading"][-1]) == (1, 0)
