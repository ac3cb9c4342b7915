"""`eel init` and `eel sim`, as a user runs them."""

import json
import os
import signal
import subprocess
import sys
import time

import can
import numpy as np
import pytest

from support.pool import dbc
from support.shell import EEL, eel, eel_here, one_line

SHORT = 'duration_s = 1\n[[at]]\naction = "arm"\nfrequency_hz = 0.5\namplitude_deg = 14\n'
FILES = {"can.log", "robot.toml", "scenario.toml", "truth.csv", "summary.json", "report.html"}
SUMMARY_KEYS = """format duration_s speed_m_s distance_m tracking_rms_deg sync_error_ms faults
    mechanical_power_w electrical_power_w endurance_min bus1_load bus2_load final_state"""


@pytest.fixture
def here(tmp_path):
    (tmp_path / "short.toml").write_text(SHORT)
    return tmp_path


def read_run(folder):
    """Open every file of a run folder with other people's readers; return the summary."""
    assert {path.name for path in folder.iterdir()} == FILES
    summary = json.loads((folder / "summary.json").read_text())
    assert set(SUMMARY_KEYS.split()) <= set(summary)
    truth = np.genfromtxt(folder / "truth.csv", delimiter=",", names=True)
    assert len(truth) == round(100 * summary["duration_s"]) + 1
    assert truth.dtype.names[:8:7] == ("t_s", "v01_yaw_deg")
    log = list(can.LogReader(folder / "can.log"))
    assert {message.channel for message in log} == {"can0", "can1", "can2"}
    times_s = [message.timestamp for message in log]
    assert times_s == sorted(times_s) and times_s[0] == 0
    assert times_s[-1] == pytest.approx(summary["duration_s"], abs=0.01)
    for message in log[:500]:
        dbc().decode_message(message.arbitration_id, message.data)
    assert (folder / "report.html").read_text("utf-8").rstrip().endswith("</html>")
    return summary


def test_a_run_folder_is_whole_and_repeats_itself(here):
    (here / "robot.toml").write_text("vertebrae = 6")
    first = eel("sim", "short.toml", "--robot", "robot.toml", "--out", "a", "--json", cwd=here)
    assert first.returncode == 0
    assert json.loads(first.stdout) == read_run(here / "a")
    again = eel_here("sim", "a/scenario.toml", "--robot", "a/robot.toml", cwd=here)
    (folder,) = (here / "runs").iterdir()
    assert str(folder.relative_to(here) / "report.html") in again.stdout
    assert (folder / "can.log").read_bytes() == (here / "a/can.log").read_bytes()


def test_an_earlier_run_is_replaced_only_by_force(here):
    (here / "a").mkdir()
    (here / "a/can.log").write_text("precious")
    assert "use --force" in one_line(eel_here("sim", "short.toml", "--out", "a", cwd=here), 2)
    assert (here / "a/can.log").read_text() == "precious"
    (here / "a/can_report.html").write_text("of the earlier run")
    assert eel_here("sim", "short.toml", "--out", "a", "--force", cwd=here).returncode == 0
    assert not (here / "a/can_report.html").exists()
    (kept,) = here.glob("a/earlier_*")  # No run is known to have written it.
    assert (kept.rename(here / "kept") / "can.log").read_text() == "precious"
    read_run(here / "a")


def test_force_never_rewrites_the_files_that_it_or_an_earlier_run_read(here):
    (here / "scenario.toml").write_text("# my notes\n" + SHORT)
    assert eel_here("sim", "scenario.toml", "--out", ".", "--force", cwd=here).returncode == 0
    another = eel_here("sim", "--out", ".", "--force", cwd=here)
    assert "scenario.toml: no run wrote this" in one_line(another, 2)
    assert (here / "scenario.toml").read_text() == "# my notes\n" + SHORT


def test_a_missed_expectation_exits_1_and_says_which(here):
    (here / "fast.toml").write_text(SHORT + '[expect]\nspeed_m_s = [5, 6]\nfinal_state = "armed"')
    result = eel_here("sim", "fast.toml", "--json", cwd=here)
    assert (result.returncode, json.loads(result.stdout)["passed"]) == (1, False)
    assert "fast.toml: expect.speed_m_s: wanted [5.0, 6.0], got " in result.stderr
    assert "final_state" not in result.stderr


@pytest.mark.parametrize(
    "arguments, words",
    [
        (["nowhere.toml"], "eel: nowhere.toml: No such file"),
        (["."], "eel: .: "),
        (["--robot", "short.toml"], "short.toml, line 1: duration_s: unknown key"),
        (["short.toml", "--out", "short.toml"], "is a file, not a folder"),
        (["--runtime", "pypy"], "pypy"),
        (["--bogus"], "--bogus"),
    ],
)
def test_bad_input_exits_2_with_one_line_and_writes_nothing(here, arguments, words):
    assert words in one_line(eel_here("sim", *arguments, "--json", cwd=here), 2)
    assert os.listdir(here) == ["short.toml"]


def test_a_wrong_micropython_setting_is_named(here):
    env = os.environ | {"EEL_MICROPYTHON": sys.executable}
    result = eel("sim", "--runtime", "micropython", cwd=here, env=env)
    assert "EEL_MICROPYTHON" in one_line(result, 2)


def test_a_missing_micropython_says_how_to_get_one(here):
    env = os.environ | {"PATH": "", "EEL_CACHE_DIR": str(here / "cache"), "EEL_MICROPYTHON": ""}
    assert "--install" in one_line(eel("sim", "--runtime", "micropython", cwd=here, env=env), 2)


@pytest.mark.parametrize("runtime", ["cpython", "micropython"])
def test_ctrl_c_leaves_a_readable_run_folder(here, runtime, micropython):
    (here / "long.toml").write_text(SHORT.replace("= 1\n", "= 3600\n"))
    command = [*EEL, "sim", "long.toml", "--out", "a", "--runtime", runtime]
    with subprocess.Popen(
        command, cwd=here, stderr=subprocess.PIPE, text=True, start_new_session=True
    ) as process:
        while process.poll() is None and not (here / "a/can.log").exists():
            time.sleep(0.02)
        os.killpg(process.pid, signal.SIGINT)  # as a terminal does
        errors = process.communicate()[1]
    assert process.returncode == 130
    assert "interrupted" in errors and "Traceback" not in errors
    assert read_run(here / "a")["interrupted"]


def test_help_imports_neither_numba_nor_numpy(here):
    command = [sys.executable, "-X", "importtime", "-m", "eelbot", "--help"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert "sim" in result.stdout and "typer" in result.stderr
    assert "numba" not in result.stderr and "numpy" not in result.stderr


def test_init_writes_files_that_swim_and_never_overwrites_them(here):
    assert eel_here("init", "my eel", cwd=here).returncode == 0
    assert "ASSUMED" in (here / "my eel/robot.toml").read_text()
    swim = eel_here("sim", "scenario.toml", "--robot", "robot.toml", "--json", cwd=here / "my eel")
    assert swim.returncode == 0 and json.loads(swim.stdout)["speed_m_s"] > 0.5
    (here / "my eel/robot.toml").unlink()
    assert "scenario.toml: already exists" in one_line(eel_here("init", "my eel", cwd=here), 2)
    assert not (here / "my eel/robot.toml").exists()
