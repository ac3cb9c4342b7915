"""The bus of each frame, whatever the channels are called."""

import re

import numpy as np
import pytest

from eelbot import simulate
from eelbot.logs.readers import stream
from eelbot.logs.readers.log import Log
from eelbot.logs.writers.candump import to_candump
from eelbot.protocol.frames import SETTING_REQUEST
from eelbot.protocol.pilot import with_crc
from support.logs import GAIT, STATUS, write
from support.pool import CRUISE, Pool

SMALL = {"vertebrae": 3}


def frames_of(path):
    return np.concatenate(list(Log(path).robot_frames()))


def buses_of(tmp_path, *lines):
    path = write(tmp_path / "a.log", *(f"(1.0) {line}" for line in lines))
    return np.concatenate(list(Log(path).chunks()))["bus"].tolist()


@pytest.fixture(scope="module")
def stopped():
    """An emergency stop, and a flood on each bus."""
    floods = [{"t_s": 0.2 * bus, "for_s": 0.02, "kind": "babble", "bus": bus} for bus in (1, 2)]
    at = [CRUISE, {"t_s": 0.6, "action": "estop"}]
    frames = simulate({"duration_s": 1, "at": at, "fault": floods}, SMALL).frames
    anywhere = {(ident, bus) for ident, bus in frames[["id", "bus"]].tolist() if ident < 2}
    assert anywhere == {(0, 2), (0, 3), (1, 1), (1, 2)}
    return frames


@pytest.mark.parametrize("names", ["can0 can1 can2", "can1 can2 can0", "fore aft 7"])
def test_a_run_comes_back_exactly_under_any_names(tmp_path, monkeypatch, stopped, names):
    monkeypatch.setattr(stream, "BLOCK_CHARACTERS", 5000)
    write(
        tmp_path / "can.log",
        re.sub(r"can(.)", lambda m: names.split()[int(m[1])], to_candump(stopped)),
    )
    assert frames_of(tmp_path).tobytes() == stopped.tobytes()


@pytest.mark.parametrize("name", ["vcan0", ""])
def test_on_one_channel_only_what_has_no_home_moves(tmp_path, stopped, name):
    frames = frames_of(write(tmp_path / "a.log", re.sub(r"can.", name, to_candump(stopped))))
    assert np.array_equal(frames["bus"], np.where(stopped["id"] < 2, 2, stopped["bus"]))


@pytest.mark.parametrize("bus", [1, 2])
def test_a_bus_that_is_flooded_from_the_start_comes_back(tmp_path, bus):
    run = simulate({"duration_s": 0.2, "fault": [{"t_s": 0, "kind": "babble", "bus": bus}]}, SMALL)
    frames = frames_of(write(tmp_path / "a.log", to_candump(run.frames)))
    assert frames.tobytes() == run.frames.tobytes()


def test_a_request_that_the_head_passes_on_is_on_bus_2(tmp_path):
    pool = Pool(at=(), robot=SMALL).run_to(0.05)
    request = {"number": 1, "request": 0, "key": 0, "motor": 0, "value": 0}
    pool.simulation.send([with_crc(SETTING_REQUEST, request, 1)])
    frames = pool.run_to(0.1).frames
    assert set(frames["bus"][frames["id"] == 0x401]) == {2, 3}
    assert frames_of(write(tmp_path / "a.log", to_candump(frames))).tobytes() == frames.tobytes()


def test_an_operator_on_bus_2_is_still_the_operator(tmp_path):
    lines = [f"b {GAIT}", f"a {STATUS}", "a 080#00", "a 401#00", "a 000#", "b 000#"]
    assert buses_of(tmp_path, *lines) == [1, 2, 3, 3, 2, 1]


def test_other_kinds_of_frame_take_the_role_of_their_channel(tmp_path):
    lines = [f"b {GAIT}", f"a {STATUS}", "a 00000010#00", "a 010#R", "b 101##000", "b 7FF#"]
    assert buses_of(tmp_path, *lines) == [1, 2, 2, 2, 1, 1]
