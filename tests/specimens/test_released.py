"""What a release made or offered, every later one must open or keep. Never edit a specimen.

Each folder here is one release's. Its report.html is left out, being 5 MB that nothing reads.
"""

import csv
import gzip
import json
import shutil
import tomllib
from pathlib import Path

import can
import cantools
import pytest

import eelbot
from eelbot.hil.rig import load_rig
from eelbot.live.settings.client import SettingsClient
from eelbot.live.settings.names import parse
from eelbot.sim.connection import SimulatedConnection
from eelbot.sim.simulation import Simulation
from specimens.surface import surface
from support.pool import dbc
from support.shell import eel_here

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/surface.txt"))
CALIBRATION = {  # as it was typed, in two saves
    "v01.q2.kp_v_per_rad": 2500,
    "limits.depth_m": 3,
    "v02.q3.zero_offset_deg": -0.25,
    "v02.q3.current_limit_a": 0.3,
    "fin.port.kd_v_s_per_rad": 12.5,
    "sensors.depth_zero_m": -0.12,
    "holds.heading_kp": 0.2,
}


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def release(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "release")


def dbc_of(release):
    return cantools.database.load_string(
        gzip.decompress((release / "eel.dbc.gz").read_bytes()).decode(), "dbc"
    )


def is_within(old, new):
    """Later releases may add keys."""
    if isinstance(old, dict):
        return all(key in new and is_within(value, new[key]) for key, value in old.items())
    if isinstance(old, list):
        return len(old) == len(new) and all(map(is_within, old, new))
    return old == new


def test_every_command_flag_name_and_argument_is_still_there(release):
    assert set((release / "surface.txt").read_text().splitlines()) - set(surface()) == set()


def test_every_signal_keeps_its_place_and_meaning(release):
    def meaning(signal):
        return (
            signal.start,
            signal.length,
            signal.is_signed,
            signal.scale,
            signal.offset,
            signal.unit,
        )

    for old in dbc_of(release).messages:
        new = dbc().get_message_by_name(old.name)
        assert (new.frame_id, new.length) == (old.frame_id, old.length)
        for signal in old.signals:
            now = new.get_signal_by_name(signal.name)
            assert meaning(now) == meaning(signal), signal
            assert all(str(now.choices[k]) == str(v) for k, v in (signal.choices or {}).items())


def test_the_typed_files_open_with_every_value(release):
    for name, load in (("robot", eelbot.load_robot), ("scenario", eelbot.load_scenario)):
        path = release / "run" / f"{name}.toml"
        assert is_within(tomllib.loads(path.read_text()), load(path).model_dump(mode="json"))
    assert load_rig(release / "rig.toml").robot.vertebrae == 2


def test_the_run_repeats_with_every_key_and_column(release, tmp_path):
    old = release / "run"
    new = eelbot.simulate(old / "scenario.toml", old / "robot.toml")
    assert new.summary["passed"]
    assert new.summary.keys() >= json.loads((old / "summary.json").read_text()).keys()
    assert new.truth.keys() >= set((old / "truth.csv").read_text().partition("\n")[0].split(","))


def test_the_log_decodes_as_its_own_dbc_says(release, tmp_path):
    database, expected = dbc_of(release), []
    for frame in can.LogReader(release / "run/can.log"):
        message = database.get_message_by_frame_id(frame.arbitration_id)
        expected += [(message.name, *item) for item in message.decode(frame.data, False).items()]
    assert eel_here("decode", release / "run", "--out", tmp_path / "out.csv").returncode == 0
    with (tmp_path / "out.csv").open(newline="", encoding="utf-8-sig") as file:
        known = {(message, signal) for message, signal, _ in expected}  # Spare bits may be in use.
        rows = [row for row in csv.DictReader(file) if (row["message"], row["signal"]) in known]
    assert len(rows) == len(expected) > 5000
    for row, (message, signal, value) in zip(rows, expected, strict=True):
        assert (row["message"], row["signal"]) == (message, signal)
        assert float(row["value"]) == pytest.approx(value)


def test_the_report_finds_the_fault_and_the_note(release, tmp_path):
    result = eel_here("report", release / "run", "--out", tmp_path / "page.html", "--json")
    assert [fault["name"] for fault in json.loads(result.stdout)["faults"]] == ["leak"]
    assert "Mark 1: 15" in (tmp_path / "page.html").read_text("utf-8")


def test_boards_boot_with_the_settings_that_they_stored(release):
    robot = eelbot.load_robot(release / "run/robot.toml")
    simulation = Simulation(robot, eelbot.load_scenario({"duration_s": 60}))
    for board, name in enumerate(("head", "node")):
        pages = (release / f"settings_{name}.bin").read_bytes()
        simulation.world.mcus[board].flash.pages[:2] = pages[:2048], pages[2048:]
        simulation.backends[board].boot()
    client = SettingsClient(SimulatedConnection(simulation))
    assert client.read(parse(robot, list(CALIBRATION))[0]) == CALIBRATION
