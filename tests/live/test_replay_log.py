"""`eel replay`, onto python-can's virtual interface and a link."""

import json
import types

import can
import pytest

import eelbot
from eelbot.live import replay_log
from support.live import LiveSimulation, until
from support.pool import CRUISE
from support.shell import eel_here, one_line

LOG = """\
(100.000) fore 010#0000000000000080
(100.002) aft 201#0102030405060708
(100.001) aft 00000201#01
(100.500) aft 20000040#0000000000000000
(101.000) aft 123#R3
(191.000) fore 010#0100000000000080
(191.500) aft 0C0#0000000000000000
"""
VIRTUAL = ["--interface", "virtual", "--channel", "one", "--channel", "two"]


@pytest.fixture
def log(tmp_path):
    (tmp_path / "pool.log").write_text(LOG)
    return tmp_path / "pool.log"


@pytest.fixture
def replay(log, monkeypatch):
    """On a clock that moves only by sleeping. Gives each frame's time, channel and identifier."""
    clock = types.SimpleNamespace(t_s=1.0, perf_counter=lambda: clock.t_s)
    clock.sleep = lambda s: setattr(clock, "t_s", clock.t_s + s + 1e-9)
    monkeypatch.setattr(replay_log, "time", clock)
    sent = []

    def send(bus, frame, timeout):
        sent.append((round(clock.t_s - 1, 4), bus.channel_id, frame))

    monkeypatch.setattr("can.interfaces.virtual.VirtualBus.send", send)

    def run(*options):
        result = eel_here("replay", log, "--json", *VIRTUAL, *options)
        assert json.loads(result.stdout)["sent"] == len(sent)
        return sent

    return run


def test_frames_keep_their_order_their_bus_and_their_silences(replay):
    sent = replay()
    assert [(t_s, channel, frame.arbitration_id) for t_s, channel, frame in sent] == [
        (0, "one", 0x010),
        (0.002, "two", 0x201),
        (0.002, "two", 0x201),
        (1, "two", 0x123),
        (91, "one", 0x010),
        (91.5, "two", 0x0C0),
    ]
    _, standard, extended, remote, *_ = (frame for *_, frame in sent)
    assert (standard.is_extended_id, bytes(standard.data)) == (False, bytes(range(1, 9)))
    assert (extended.is_extended_id, bytes(extended.data)) == (True, b"\1")
    assert (remote.is_remote_frame, remote.dlc) == (True, 3)


def test_the_flags_of_fd_frames_are_kept(replay, log):
    lines = [f"(1.0) can1 123##{flags}01" for flags in range(4)]
    log.write_text("\n".join([*lines, " (1.0) can1 RX - E 123 [01] 01", ""]))
    flags = [(f.is_fd, f.bitrate_switch, f.error_state_indicator) for *_, f in replay()]
    assert flags == [(1, 0, 0), (1, 1, 0), (1, 0, 1), (1, 1, 1), (1, 0, 1)]


@pytest.mark.parametrize("ident", [0x010, 0x080, 0x2C1, 0x401, 0x481, 0x540, 0x541])
def test_whatever_moves_or_changes_a_robot_needs_force(log, ident):
    log.write_text(f"(1.0) can0 {ident:03X}#0000000000000000\n")
    assert "--force" in one_line(eel_here("replay", log, "--port", log.with_name("none")), 2)


def test_a_span_counts_from_the_first_frame_and_can_be_sped_up(replay):
    sent = replay("--start", 1, "--end", 91, "--speed", 10)
    assert [(t_s, frame.arbitration_id) for t_s, _, frame in sent] == [(0, 0x123), (9, 0x010)]


def test_a_full_queue_is_waited_for(log, monkeypatch):
    tries = []

    def send(bus, frame, timeout):
        tries.append(frame.arbitration_id)
        if len(tries) % 3:
            raise can.CanOperationError("No buffer space available")

    monkeypatch.setattr("can.interfaces.virtual.VirtualBus.send", send)
    assert eel_here("replay", log, "--end", 0.1, *VIRTUAL).returncode == 0
    assert tries == [0x010] * 3 + [0x201] * 6


def test_motion_reaches_what_may_be_a_real_robot_only_by_force(tmp_path):
    eelbot.simulate({"duration_s": 1, "at": [{**CRUISE, "t_s": 0.2}]}, out=tmp_path)
    with LiveSimulation(speed=1) as sim:
        until(lambda: sim.world.now_ms > 500)
        assert "--force" in one_line(eel_here("replay", tmp_path, *sim.options), 2)
        assert not (sim.frames["bus"] == 3).any()
        assert eel_here("replay", tmp_path, "--force", *sim.options).returncode == 0
        until(lambda: sim.faults == ["operator_lost"] and sim.peak_v > 0)


def test_an_action_that_the_robot_refuses_gets_a_warning(tmp_path):
    eelbot.simulate({"duration_s": 1.5, "at": [{**CRUISE, "t_s": 0.5}]}, out=tmp_path)
    with LiveSimulation(speed=1, start="unknown") as sim:
        result = eel_here("replay", tmp_path, "--force", "--json", *sim.options)
    assert json.loads(result.stdout)["refusals"] == ["not_homed"] and "not_homed" in result.stderr


@pytest.mark.parametrize(
    "options, cause",
    [
        ([], "give --interface"),
        (["--start", 500, *VIRTUAL], "no frames from --start"),
        (["--start", 2, "--end", 1, *VIRTUAL], "later than --start"),
        (["--speed", 0, *VIRTUAL], "--speed"),
        (["--verify", *VIRTUAL], "--verify takes"),
        (["--interface", "socketcan", "--channel", "can77"], "--force"),
    ],
)
def test_a_mistake_gets_one_line(log, options, cause):
    assert cause in one_line(eel_here("replay", log, *options), 2)
