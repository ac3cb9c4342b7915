"""A fit corrects the paddle wheel's scale from the one that the log was recorded with."""

import pytest

import eelbot
from eelbot.design.fit.fitting import Fitting
from eelbot.design.fit.sources import Sources
from eelbot.design.studies.workers import workers
from eelbot.protocol.frames import HEAD_ATTITUDE, HEAD_ROBOT
from support.identified import IDENTIFY, dive, with_bias, write_log

SCENARIO = IDENTIFY | {"duration_s": 28}
FLASHED = {"vertebrae": 2, "sensors": {"speed_m_per_pulse": 0.02}}
TRUE = {"vertebrae": 2, "sensors": {"speed_m_per_pulse": 0.022}}


@pytest.fixture(scope="module")
def frames():
    return dive(TRUE, FLASHED, SCENARIO)[0]


def scales(logs, start):
    return [one.m_per_pulse for one in Sources(logs, start, None).scales]


def test_a_bare_log_has_the_scale_only_of_the_file_that_its_head_had(frames, tmp_path):
    log = write_log(tmp_path / "dive.log", frames)
    assert scales([log], FLASHED | {"holds": {"heading_kp": 0.5}}) == [0.02]
    assert scales([log], TRUE) == [None]
    eelbot.simulate({"duration_s": 1}, FLASHED, out=tmp_path / "still")
    assert scales([log, tmp_path / "still"], TRUE) == [0.02]


def test_a_log_of_the_default_file_has_its_scale(tmp_path):
    log = write_log(tmp_path / "dive.log", dive(TRUE, {"vertebrae": 2}, SCENARIO)[0])
    assert scales([log], TRUE) == [0.01]


def test_a_run_folders_file_counts_unless_the_log_denies_it(frames, tmp_path):
    (tmp_path / "robot.toml").write_text("vertebrae = 2\nsensors.speed_m_per_pulse = 0.022")
    write_log(tmp_path / "can.log", frames)
    assert scales([tmp_path], None) == [None]
    write_log(tmp_path / "can.log", frames[frames["id"] != HEAD_ROBOT.ident])
    assert scales([tmp_path], None) == [0.022]


@pytest.mark.slow
def test_a_fit_from_a_fitted_file_corrects_no_sensor_again(frames, tmp_path):
    log = write_log(tmp_path / "dive.log", with_bias(frames, HEAD_ATTITUDE, "pitch", 2))
    with workers(1, None) as pool:
        found = Fitting(Sources([log], TRUE, None), pool).search([], lambda latest: None)
    assert found.robot.sensors.speed_m_per_pulse == 0.022
    assert "what scale" in found.estimates["sensors.speed_m_per_pulse"].would_tell
    assert found.robot.water.cross_drag == pytest.approx(1, rel=0.05)
    for name, most in {"speed_m_s": 0.004, "pitch_deg": 0.15}.items():  # about their noise
        assert max(one[name].fitted_error() for one in (found.before, found.after)) < most
