"""Nothing is lost: not to a second writer, a kill, a full disk or --force."""

import errno
import itertools
import json
import os
import resource
import shutil
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

import eelbot
from eelbot import EelError, InputError
from eelbot.common.output import whole_file, whole_files
from eelbot.deploy.bundle import build_bundle
from eelbot.deploy.bundle_folder import read_bundle, write_bundle
from eelbot.deploy.modules import firmware_sources
from eelbot.logs.readers.log import Log
from eelbot.logs.writers.run_folder import Destination
from support.live import LiveSimulation, until
from support.paths import ROOT
from support.shell import EEL, eel_here, one_line

NOTES = 'format = 1\n[[note]]\nt_s = 0.1\ntext = "the only copy"\n'
SIM = "sim", "short.toml", "--robot", "two.toml", "--out", "run"
SWEEP = "sweep", "short.toml", "--robot", "two.toml", "--workers=1", "--out", "study", "--vary"
CHANGES = ("rename", "replace", "unlink", "rmdir", "mkdir")


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "short.toml").write_text("duration_s = 0.2")
    (tmp_path / "long.toml").write_text("duration_s = 3600")
    (tmp_path / "two.toml").write_text("vertebrae = 2")
    return tmp_path


def done(*words):
    result = eel_here(*words)
    assert result.returncode == 0, result.stderr
    return result


def files_in(folder):
    return {p.name: p.read_bytes() for p in folder.iterdir() if p.is_file() and p.name[0] != "."}


def edit(path):
    path.write_bytes(edited := path.read_bytes() + b"\n# mine\n")
    return edited


def before_each_change(monkeypatch, act):
    """Call `act` before each step that changes a name on the disk, and not within itself."""
    depth = 0

    def hooked(real):
        def step(*args, **kwargs):
            nonlocal depth
            depth += 1
            try:
                if depth == 1:
                    act()
                return real(*args, **kwargs)
            finally:
                depth -= 1

        return step

    for name in CHANGES:
        monkeypatch.setattr(os, name, hooked(getattr(os, name)))


def tiny_run(folder, number):
    """Its files, of which the earlier run has one more."""
    files = {name: f"({number}.0) can0 000#\n".encode() for name in ("can.log", "truth.csv")}
    files |= {"outside.csv": b"old"} if number == 1 else {}
    with Destination(folder, "", force=True) as destination:
        output = destination.create({})
        output.write(files)
        output.finish()
    return files


def kills_during(work, folder, monkeypatch):
    """What a kill would leave, at each step."""
    left = []
    with monkeypatch.context() as patch:
        before_each_change(
            patch, lambda: left.append(shutil.copytree(folder, folder.with_name(f"k{len(left)}")))
        )
        work()
    return left


@pytest.mark.parametrize("has_notes", [False, True])
def test_a_kill_at_any_step_leaves_one_whole_run_and_the_notes(here, monkeypatch, has_notes):
    old = tiny_run(here / "run", 1)
    if has_notes:
        (here / "run/notes.toml").write_text(NOTES)
        old = files_in(here / "run")
    left = kills_during(lambda: tiny_run(here / "run", 2), here / "run", monkeypatch)
    new, are_new = files_in(here / "run"), []
    for folder in left:
        Log(folder)  # as any command that reads it
        assert files_in(folder) in (old, new)
        are_new.append(files_in(folder) == new)
        if has_notes and are_new[-1]:
            assert [files_in(one) for one in folder.glob("earlier_*")] == [old]
    assert are_new == sorted(are_new) and 3 < sum(are_new) < len(left) - 3
    assert [files_in(one) for one in left[are_new.index(True) - 1].glob("unfinished_*")] == [new]


def test_a_failure_at_any_step_leaves_one_whole_run(here, monkeypatch):
    for step in itertools.count():
        old, steps = tiny_run(folder := here / f"run{step}", 1), itertools.count()

        def fail(step=step, steps=steps):
            if next(steps) == step:
                raise OSError(errno.ENOSPC, "No space left on device")

        with monkeypatch.context() as patch, suppress(EelError):
            before_each_change(patch, fail)
            tiny_run(folder, 2)
        Log(folder)
        assert files_in(folder) in (old, tiny_run(here / "new", 2))
        if next(steps) <= step:
            break
    assert step > 10


def test_a_kill_at_any_step_leaves_one_whole_bundle(here, monkeypatch):
    old, new = (build_bundle(eelbot.load_robot({"vertebrae": n}), None) for n in (2, 4))
    write_bundle(old, here / "bundle")
    left = kills_during(
        lambda: write_bundle(new, here / "bundle", True), here / "bundle", monkeypatch
    )
    nodes = [read_bundle(folder).nodes for folder in left]
    assert nodes == sorted(nodes) and set(nodes) == {1, 2}
    write_bundle(new, left[10], True)
    assert sorted(os.listdir(left[10])) == sorted(os.listdir(here / "bundle"))


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_run_keeps_others_out_and_when_cut_short_leaves_both_runs(here, how):
    done(*SIM)
    (here / "run/notes.toml").write_text(NOTES)
    old = files_in(here / "run")
    command = [*EEL, "sim", "long.toml", "--robot", "two.toml", "--out", "run", "--force"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as first:
        try:
            logs = until(lambda: [p for p in here.glob("run/*/can.log") if p.stat().st_size], 120)
            assert "another command is writing" in one_line(eel_here(*SIM, "--force"), 2)
        finally:
            first.send_signal(how)
        assert (logs[0].parent.name.encode() in first.communicate()[1]) == (how == signal.SIGINT)
    assert files_in(here / "run") == old
    done(*SIM, "--force")
    assert Log(logs[0].parent).robot_file()


def test_a_full_disk_leaves_the_earlier_run(here):
    done(*SIM)
    old, limits = files_in(here / "run"), resource.getrlimit(resource.RLIMIT_FSIZE)
    command, most_bytes = [*EEL, *SIM, "--force"], (here / "run/report.html").stat().st_size // 2
    result = subprocess.run(
        command,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, limits[1])),
    )
    assert result.returncode == 1 and "File too large" in result.stderr
    (new,) = here.glob("run/unfinished_*")
    assert files_in(here / "run") == old and new.name in result.stderr


def test_a_full_disk_under_a_build_gives_one_line_and_no_short_bytecode(here, monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # The limit would cut a .pyc short.

    def limited(command, most_bytes):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))

        return subprocess.run(command, preexec_fn=limit, capture_output=True, text=True)

    assert "cannot write: File too large" in one_line(limited([*EEL, "build"], 100), 1)
    # With the signal ignored, mpy-cross meets a failed write, as it does on a full disk.
    script = """
import functools, mpy_cross
from eelbot.deploy.modules import bytecode
mpy_cross.run = functools.partial(mpy_cross.run, restore_signals=False)
bytecode("a", "a = 1")
"""
    assert "File too large" in limited([sys.executable, "-c", script], 10).stderr


def test_a_pair_of_files_is_replaced_only_once_both_are_on_the_disk(here, monkeypatch):
    paths, syncs = [here / "a.urdf", here / "a.html"], iter([None])
    for path in paths:
        path.write_text("old")

    def sync(_):
        if next(syncs, True):
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", sync)
    with pytest.raises(EelError, match="No space"), whole_files(paths, True) as files:
        for file in files:
            file.write(b"new")
    assert [path.read_text() for path in paths] == ["old", "old"]


def test_force_on_an_untouched_run_leaves_only_the_new_one(here):
    done(*SIM)
    names = sorted(os.listdir(here / "run"))
    done("report", "run")
    (here / "short.toml").write_text("duration_s = 0.3")
    assert done(*SIM, "--force").stderr == ""
    assert sorted(os.listdir(here / "run")) == names
    assert json.loads((here / "run/summary.json").read_text())["duration_s"] == 0.3


@pytest.mark.parametrize(
    "words, name",
    [
        (SIM, "run/robot.toml"),
        (SIM, "run/scenario.toml"),
        (SIM, "run/truth.csv"),
        pytest.param((*SWEEP, "seed=1"), "study/robot.toml", marks=pytest.mark.slow),
        pytest.param((*SWEEP, "seed=1"), "study/runs.csv", marks=pytest.mark.slow),
        (("init", "new"), "new/robot.toml"),
        (("init", "new", "--examples"), "new/examples/cruise.toml"),
        (("urdf", "--out", "a.urdf"), "a.urdf"),
        (("build", "--robot", "two.toml"), "bundle/loader/main.py"),
    ],
)
def test_force_replaces_what_it_wrote_but_never_once_that_is_edited(here, words, name):
    done(*words)
    done(*words, "--force")
    edited = edit(here / name)
    assert f"{name}: " in one_line(eel_here(*words, "--force"), 2)
    assert (here / name).read_bytes() == edited


def test_init_replaces_its_own_untouched_robot(here):
    done("init")
    done("init", "--force", "--robot", "two.toml")
    assert eelbot.load_robot("robot.toml").vertebrae == 2


def test_an_edit_during_the_run_is_kept(here):
    tiny_run(here / "run", 1)
    with Destination(here / "run", "", force=True) as destination:
        output = destination.create({})
        edited = edit(here / "run/truth.csv")
        output.finish()
    assert [path.read_bytes() for path in here.glob("run/earlier_*/truth.csv")] == [edited]


def test_a_run_of_the_first_release_is_kept_whole_with_its_notes(here):
    old = files_in(shutil.copytree(ROOT / "tests/specimens/0.1/run", here / "run"))
    warning = done(*SIM, "--force").stderr
    (kept,) = here.glob("run/earlier_*")
    assert files_in(kept) == old and kept.name in warning
    assert not (here / "run/notes.toml").exists()


def test_a_file_of_unknown_origin_is_kept_once(here):
    (here / "a.csv").write_text("mine")
    for content in (b"first", b"second"):
        with whole_file(here / "a.csv", True) as file:
            file.write(content)
    assert sorted(path.read_text() for path in here.glob("*.csv")) == ["mine", "second"]


def test_a_damaged_ledger_loses_nothing(here, monkeypatch):
    monkeypatch.setenv("EEL_CACHE_DIR", str(here))
    old = tiny_run(here / "run", 1)
    (here / "written.sqlite").write_text("no database")
    tiny_run(here / "run", 2)
    assert [files_in(one) for one in here.glob("run/earlier_*")] == [old]


@pytest.mark.slow
def test_a_study_stays_until_the_next_is_whole_and_that_one_can_go_on(here, monkeypatch):
    done(*SWEEP, "seed=1")
    old = files_in(here / "study")

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("eelbot.design.studies.page.sweep_page", interrupt)
        assert eel_here(*SWEEP, "seed=2,3", "--force").returncode == 130
    assert files_in(here / "study") == old
    assert json.loads(done(*SWEEP, "seed=2,3", "--force", "--json").stdout)["resumed"] == 2
    assert sorted(os.listdir(here / "study")) == sorted(old)
    assert (here / "study/runs.csv").read_text().count("\n") == 3


def test_a_script_and_a_recording_replace_only_when_they_end(here):
    old = tiny_run(here / "run", 1)
    with LiveSimulation(1) as sim:
        with eelbot.connect(**sim.keywords, out="run", force=True) as robot:
            robot.wait(0.3)
            assert files_in(here / "run") == old
            with pytest.raises(InputError, match="another command is writing"):
                eelbot.simulate("short.toml", out="run", force=True)
        for _ in range(2):
            done("record", *sim.options, "--duration=0.2", "--out", "a.log", "--force")
    assert set(os.listdir("run")) == {"can.log", "robot.toml", "summary.json", "report.html"}
    assert [path.name for path in here.glob("*.log")] == ["a.log"]


def test_a_refusal_lets_go_of_the_folder_while_its_error_lives(here):
    with pytest.raises(EelError) as no_robot:
        eelbot.connect("./none", out="run")
    assert not (here / "run").exists()
    tiny_run(here / "run", 1)
    with pytest.raises(InputError, match="--force") as no_force:
        eelbot.simulate("short.toml", out="run")
    tiny_run(here / "run", 2)
    assert no_robot and no_force


@pytest.mark.parametrize(
    "words, copy",
    [
        (("sim", "short.toml", "--out", "run"), "run"),
        (("sweep", "short.toml", "--vary=seed=1", "--workers=1", "--out", "study"), "study"),
        (("init", "new"), "new"),
    ],
)
def test_a_copied_robot_file_builds_the_same_wherever_it_goes(here, words, copy):
    stock = firmware_sources()["eelfw.boards.pins.nucleo_g474re"]
    (here / "mine/wiring").mkdir(parents=True)
    (here / "mine/wiring/own.py").write_text(stock.replace('"A4"', '"A5"'))
    (here / "mine/eel.toml").write_text("vertebrae = 2\nboards.pins = 'wiring\\own.py'")
    version = build_bundle(eelbot.load_robot("mine/eel.toml"), None).version
    done(*words, "--robot", "mine/eel.toml")
    if copy == "run":
        verdict = done("replay", "run", "--verify", "--robot", "mine/eel.toml", "--json")
        assert json.loads(verdict.stdout)["method"] == "exact"
        done("sim", "run/scenario.toml", "--out", "run", "--force")
    shutil.rmtree(here / "mine")
    os.rename(copy, "moved")
    assert build_bundle(eelbot.load_robot("moved/robot.toml"), None).version == version


def test_the_copy_of_a_long_scenario_opens_though_it_is_longer(here):
    text = "duration_s = 0.01\n" + "[[at]]\nt_s=1\ntaper=1\ndepth_m=1\ntwist_deg=1\n" * 18_000
    (here / "dive.toml").write_text(text)
    eelbot.simulate("dive.toml", "two.toml", out="run")
    assert len(text) < 1_000_000 < (here / "run/scenario.toml").stat().st_size
    assert len(eelbot.load_scenario("run/scenario.toml").at) == 18_000
