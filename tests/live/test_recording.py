"""A recording survives its adapter, its disk and its own death."""

import json
import os
import resource
import signal
import subprocess
import threading

import can
import pytest

import eelbot
from eelbot.logs.writers import candump
from eelbot.protocol.wire import message
from eelbot.sim.terminal import PseudoTerminal
from support.live import LiveSimulation, until
from support.shell import EEL, eel_here, one_line

LINES = [f"t2018{i:016X}\r".encode() for i in range(2000)]


def numbers(path):
    """By python-can's reader, which refuses a line that is cut before its data."""
    frames = list(can.LogReader(path))
    assert {len(frame.data) for frame in frames} == {8} and path.read_text().endswith("\n")
    return [int.from_bytes(frame.data) for frame in frames]


def lines_in(path):
    return path.read_text().count("\n") if path.exists() else 0


@pytest.fixture
def recording(tmp_path, request):
    """`eel record` on a port of ours, with an optional limit to the size of its files."""
    most = getattr(request, "param", resource.RLIM_INFINITY)
    terminal, path = PseudoTerminal(), tmp_path / "pool.log"
    with subprocess.Popen(
        [*EEL, "record", "--port", terminal.port, "--out", path],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (most, most)),
    ) as process:
        assert "Recording" in process.stderr.readline()
        terminal.write(b"\xff\x00noise\rt20" + b"".join(LINES))
        until(lambda: terminal.write(b"") or process.poll() or lines_in(path) == 2000)
        yield process, terminal, path
        process.kill()


@pytest.mark.parametrize(
    "ending, status", [(signal.SIGINT, 0), (signal.SIGTERM, 0), (signal.SIGKILL, -9)]
)
def test_what_has_come_reaches_the_disk_without_waiting_for_the_end(recording, ending, status):
    process, _, path = recording
    process.send_signal(ending)
    assert process.wait() == status and numbers(path) == list(range(2000))


def test_a_vanished_adapter_is_named_and_the_log_is_whole(recording):
    process, terminal, path = recording
    terminal.close()
    assert process.wait() == 1 and numbers(path) == list(range(2000))
    (line,) = process.stderr.read().splitlines()
    assert f"{terminal.port}: connection lost" in line and "holds 2000 frames" in line


@pytest.mark.parametrize("recording", [10_000], indirect=True)
def test_a_full_disk_leaves_whole_lines_and_says_how_many(recording):
    process, _, path = recording
    assert process.wait() == 1
    kept = numbers(path)
    assert kept == list(range(10_000 // 46))
    assert f"the first {len(kept)} frames are on disk" in process.stderr.read()


def test_a_stalled_disk_delays_no_command_and_loses_nothing(tmp_path, monkeypatch):
    is_stalled, goes_on = threading.Event(), threading.Event()
    monkeypatch.setattr(os, "fsync", lambda _: is_stalled.set() or goes_on.wait())
    with LiveSimulation() as sim, eelbot.connect(**sim.keywords, out=tmp_path) as robot:
        until(is_stalled.is_set)
        size = (tmp_path / "can.log").stat().st_size
        robot.arm()
        robot.steer(frequency_hz=0.5, amplitude_deg=14)
        robot.wait(1.5)
        assert sim.is_driving() and (tmp_path / "can.log").stat().st_size == size
        goes_on.set()
    log = list(can.LogReader(tmp_path / "can.log"))
    counters = [frame.data[2] & 63 for frame in log if frame.arbitration_id == 0x080]
    assert counters == [(counters[0] + i) % 64 for i in range(len(counters))] and not sim.faults


def test_a_disk_that_never_comes_back_is_given_up_in_bounded_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(candump, "_MOST_WAITING", 10)
    os.mkfifo(tmp_path / "stalled")  # Opening it blocks until somebody reads.
    stalled = candump.LogRecorder(tmp_path / "stalled")
    for _ in range(100):
        stalled.add([message(2, 1, b"")])
    assert "stalled for too long" in str(stalled.failure)
    threading.Thread(target=stalled.close).start()
    assert len((tmp_path / "stalled").read_text().splitlines()) == 11


def test_a_recorded_robot_gets_a_report_and_hears_nothing_of_it(tmp_path):
    with LiveSimulation(2) as sim:
        result = eel_here("record", "--duration", 0.5, "--out", tmp_path, "--json", *sim.options)
    frames = list(can.LogReader(tmp_path / "can.log"))
    assert json.loads(result.stdout)["frames"] == len(frames) > 0
    assert (tmp_path / "report.html").exists() and not (sim.frames["bus"] == 3).any()


def test_a_recording_of_another_robot_is_kept_and_says_why_it_has_no_report(tmp_path):
    (tmp_path / "six.toml").write_text("vertebrae = 6")
    words = ["--duration", 1, "--robot", tmp_path / "six.toml", "--out", tmp_path / "run"]
    with LiveSimulation(1) as sim:
        sim.world.mcus[0].flash.pages[6] = b""  # It cannot tell its own file.
        result = eel_here("record", *words, *sim.options)
    assert result.returncode == 0 and "no report" in result.stderr and "vertebrae" in result.stderr
    assert json.loads((tmp_path / "run/summary.json").read_text())["interrupted"] is False


def test_silence_is_no_success_and_a_log_is_not_overwritten(tmp_path):
    words = ["record", "--interface=virtual", "--channel=quiet", "--duration=0.05", "--out"]
    result = eel_here(*words, tmp_path / "a.log")
    assert result.returncode == 1 and "no frame came" in result.stderr
    assert not any(tmp_path.iterdir())
    (tmp_path / "a.log").write_text("mine")
    assert "--force" in one_line(eel_here(*words, tmp_path / "a.log"), 2)
    (tmp_path / "can.log").write_text("mine")
    for out in (tmp_path / "a.log", tmp_path):
        assert "nothing was written" in eel_here(*words, out, "--force").stderr
    assert {path.read_text() for path in tmp_path.iterdir()} == {"mine"}
