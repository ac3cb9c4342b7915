"""`eel report`."""

import gzip
import json

import pytest

from analysis.swims import SMALL, saved, short_swim
from eelbot import simulate
from support.logs import write
from support.pool import CRUISE
from support.shell import eel_here, one_line


@pytest.fixture
def log(tmp_path):
    return saved(tmp_path, short_swim().frames)


def test_a_bare_log_gets_a_page_that_says_what_it_is(log):
    result = eel_here("report", log)
    page = log.with_name("pool_report.html")
    assert result.returncode == 0
    assert "frequency 0.5 Hz, amplitude 14 deg" in result.stdout
    assert result.stdout.endswith(f"report   {page}\n")
    assert result.stderr == ""  # The log shows that it is the default robot's.
    text = page.read_text("utf-8")
    assert "Rebuilt from CAN frames" in text
    assert "Simulation with assumed parameters" not in text


def test_a_run_folder_lends_its_robot_and_keeps_its_own_report(tmp_path):
    robot = SMALL | {"battery": {"capacity_ah": 8}}
    run = simulate({"duration_s": 2, "at": [CRUISE]}, robot, out=tmp_path / "run")
    before = (run.folder / "report.html").read_bytes()
    result = eel_here("report", run.folder, "--json")
    summary = json.loads(result.stdout)
    assert (result.stderr, summary["page"]) == ("", str(run.folder / "can_report.html"))
    assert summary["endurance_min"] == pytest.approx(run.summary["endurance_min"], rel=0.05)
    assert (run.folder / "report.html").read_bytes() == before


def test_a_gzipped_run_keeps_the_pilots_notes(log):
    packed = log.with_name("can.log.gz")
    packed.write_bytes(gzip.compress(log.read_bytes()))
    log.with_name("notes.toml").write_text('[[note]]\nt_s = 1\ntext = "the tether snagged"')
    assert eel_here("report", packed).returncode == 0
    assert "the tether snagged" in log.with_name("can_report.html").read_text("utf-8")


def test_each_pass_gets_its_own_page_and_none_is_overwritten(log):
    page = log.with_name("pool_1-2.5_report.html")
    page.write_text("mine")
    command = "report", log, "--start", 1, "--end", 2.5
    assert "--force" in one_line(eel_here(*command), 2)
    assert page.read_text() == "mine"
    assert eel_here(*command, "--force").returncode == 0
    assert "from 1.0 to 2.5 s" in page.read_text("utf-8")


def test_damage_is_counted_and_shown_as_text(log):
    lines = log.read_text().splitlines()
    extras = "(1.1) can0 20000040#0000000000000000", "(1.1) can1 7AB#00", "<b>torn"
    write(log, *lines[:900], *extras, *lines[900:])
    result = eel_here("report", log, "--json")
    summary = json.loads(result.stdout)
    assert [summary[key] for key in ("error_frames", "unknown", "malformed")] == [1, 1, 1]
    assert "line 903" in result.stderr
    assert "&lt;b&gt;torn" in log.with_name("pool_report.html").read_text("utf-8")


@pytest.mark.parametrize(
    "frames",
    [
        ["1F0#804A0F0000000000", "321#0102"],
        ["000#0000000000000000"],  # the identifier of the emergency stop
        ["101#0102030405060708"],  # and of a node's status
        ["18FEF100#0102030405060708"],
    ],
)
def test_another_machines_log_is_refused(frames, tmp_path):
    log = write(tmp_path / "car.log", *(f"({t}.0) can0 {f}" for t in range(30) for f in frames))
    assert f"{log}: holds no frames of an eel robot" in one_line(eel_here("report", log), 2)
    assert list(tmp_path.iterdir()) == [log]


@pytest.mark.parametrize(
    "options, cause",
    [
        (["--start", "7"], "has no frames from 7 s to its end; it lasts 6.00 s"),
        (["--start", "3", "--end", "2"], "--end must be later than --start"),
        (["--end", "nan"], "--end must be 0 or more"),
        (["--out", "pool.csv"], "--out pool.csv: must end in .html"),
    ],
)
def test_bad_options_get_one_line_and_no_file(options, cause, log):
    assert cause in one_line(eel_here("report", log, *options), 2)
    assert list(log.parent.iterdir()) == [log]
