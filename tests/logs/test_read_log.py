"""`eelbot.read_log`, and whose log it is."""

import json
import random

import can
import pytest

import eelbot
from support.logs import GAIT, STATUS, write
from support.paths import ROOT
from support.pool import dbc
from support.shell import eel_here, one_line

RUN = ROOT / "tests/specimens/0.1/run"
LINES = (RUN / "can.log").read_text().splitlines()


def test_each_signal_has_the_times_and_values_that_the_libraries_give(monkeypatch):
    monkeypatch.setattr("eelbot.logs.readers.stream.BLOCK_CHARACTERS", 9000)
    expected = {}
    for frame in can.LogReader(RUN / "can.log"):
        message = dbc().get_message_by_frame_id(frame.arbitration_id)
        for name, value in message.decode(frame.data, decode_choices=False).items():
            key = (
                f"{message.name}.{name}",
                message.get_signal_by_name(name).unit or "",
                frame.channel,
            )
            expected.setdefault(key, []).append((frame.timestamp, value))
    for options in ({}, {"dbc": str(ROOT / "dbc/eel.dbc")}):
        assert expected == {
            (name, one.unit, one.bus): list(zip(one.t_s.tolist(), one.values.tolist(), strict=True))
            for name, one in eelbot.read_log(str(RUN), **options).items()
        }


def test_channels_stay_apart_and_damage_is_logged(tmp_path, caplog):
    lines = [f"(1.0) fore {GAIT}", "junk", f"(2.0) aft {GAIT}", f"(3.0) fore {GAIT}"]
    signals = eelbot.read_log(write(tmp_path / "a.log", *lines))
    assert signals["Gait.frequency"].t_s.tolist() == [1, 3]
    assert signals["Gait_aft.frequency"].t_s.tolist() == [2]
    assert caplog.messages == [f"{tmp_path / 'a.log'}, line 2: malformed: not a frame: 'junk'"]


def vehicle(idents, payload):
    return [f"({n / 100}) can0 {ident}#{payload(n).hex()}" for n in range(50) for ident in idents]


FOREIGN = {
    "a car": vehicle(
        ["0C1", "101", "201", "3E9", "4C1", "5A0"], lambda n: random.Random(n).randbytes(8)
    ),
    "only the robot's identifiers": vehicle(["101", "123"], lambda n: bytes([n, *[7] * 7])),
    "a counter in place of the gait": vehicle(["010", "7E8"], lambda n: bytes([n, *[7] * 7])),
    "a lorry": vehicle(["0CF00400", "18FEF100", "000"], lambda n: bytes(8)),
    "no checksum": [f"(1.0) can0 {frame}" for frame in ("300#" + "00" * 8, "7E0#00")],
    "CANopen": [f"(1.0) can0 {frame}" for frame in ("000#0100", "705#05")],
    "a few frames": [f"(1.0) can0 {frame}" for frame in (STATUS, "7E0#00", "7E8#00")],
}


@pytest.mark.parametrize("kind", FOREIGN)
def test_a_foreign_log_is_counted_but_gives_no_value(tmp_path, kind):
    log = write(tmp_path / "a.log", *FOREIGN[kind])
    result = eel_here("decode", log, "--json")
    assert (result.returncode, json.loads(result.stdout)["unknown"]) == (0, len(FOREIGN[kind]))
    assert "is not this robot's log" in result.stderr
    assert "--dbc FILE" in one_line(eel_here("decode", log, "--out", tmp_path / "a.csv"), 2)
    assert list(tmp_path.iterdir()) == [log]
    with pytest.raises(eelbot.InputError, match="is not this robot's log"):
        eelbot.read_log(log)


def test_any_one_of_the_robots_identifiers_is_its_own(tmp_path):
    for ident in {line.split()[2][:4] for line in LINES}:
        assert eelbot.read_log(write(tmp_path / "a.log", *(one for one in LINES if ident in one)))


@pytest.mark.parametrize("channel", ["can0", "can1"])
def test_the_robot_may_join_a_bus_that_others_use(tmp_path, monkeypatch, caplog, channel):
    monkeypatch.setattr("eelbot.logs.readers.stream.BLOCK_CHARACTERS", 20_000)
    others = vehicle([f"7{n:02X}" for n in range(40)], lambda n: b"")
    assert eelbot.read_log(write(tmp_path / "a.log", *others, *(x for x in LINES if channel in x)))
    assert "most frames are not this robot's" in caplog.text
