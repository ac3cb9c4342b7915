"""A simulated run's folder repeats bit for bit, and any change to its log is found."""

import contextlib
import json
import secrets
import shutil
from unittest import mock

import can
import pytest

import eelbot
from analysis.verify.verdicts import ARM, divergence_in, verdict_on
from eelbot.live.transport.address import Address
from eelbot.logs.writers.run_folder import Destination
from eelbot.sim.realtime import RealTime
from eelbot.sim.runner.play import play
from support.live import SMALL
from support.pool import dbc
from support.shell import eel_here, one_line

SWIM = {"duration_s": 1.5, "seed": 7, "at": [ARM]}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return eelbot.simulate(SWIM, SMALL, out=tmp_path_factory.mktemp("original")).folder


@pytest.fixture
def run(original, tmp_path):
    return shutil.copytree(original, tmp_path / "run", ignore=shutil.ignore_patterns("*.html"))


@contextlib.contextmanager
def editing(run, ident):
    """The log's lines, and the index of the first with that identifier after 1 s."""
    lines = (run / "can.log").read_text().splitlines()
    yield lines, next(i for i, s in enumerate(lines) if f" {ident}#" in s and time_s(s) > 1)
    (run / "can.log").write_text("".join(f"{line}\n" for line in lines))


def time_s(line):
    return float(line[1 : line.index(")")])


def payload(line):
    return bytearray.fromhex(line.partition("#")[2])


def flipped(line, byte):
    data = payload(line)
    data[byte] ^= 0x04
    return f"{line.partition('#')[0]}#{data.hex().upper()}"


def test_an_untouched_run_agrees_in_every_frame(run):
    frames = len((run / "can.log").read_text().splitlines())
    result = eel_here("replay", run, "--verify")
    assert result.returncode == 0
    assert result.stdout == f"Agrees bit for bit: {frames:,} frames over 1.50 s.\n"
    (run / "truth.csv").unlink()
    assert verdict_on(run / "can.log")["method"] == "exact"


def test_faults_and_a_link_that_comes_back_repeat_too(tmp_path):
    faults = [
        {"t_s": 0.6, "kind": "frame_loss", "bus": 1, "rate": 0.2},
        {"t_s": 0.7, "for_s": 0.2, "kind": "operator_lost"},
        {"t_s": 1.0, "kind": "node_reset", "node": 2},
    ]
    at = [ARM, {"t_s": 1.303, "action": "estop"}]
    eelbot.simulate({**SWIM, "at": at, "fault": faults}, SMALL, out=tmp_path)
    assert verdict_on(tmp_path)["agree"]


@pytest.mark.parametrize(
    "ident, byte, node, vertebra, motor",
    [
        ("203", 4, 2, 3, 2),
        ("242", 6, 1, 2, 2),
        ("284", 6, 2, 4, 3),
        ("102", 7, 2, None, None),
        ("0C3", 2, 0, None, None),
        ("010", 1, 0, None, None),
    ],
)
def test_one_changed_byte_names_its_time_node_and_signal(run, ident, byte, node, vertebra, motor):
    with editing(run, ident) as (lines, i):
        before, lines[i] = lines[i], flipped(lines[i], byte)
    message = dbc().get_message_by_frame_id(int(ident, 16))
    true, changed = (message.decode(bytes(payload(line))) for line in (before, lines[i]))
    (signal,) = (name for name in true if true[name] != changed[name])

    keys = "t_s line node vertebra motor message signal logged simulated"
    *place, logged, simulated = divergence_in(run, keys)
    assert place == [time_s(before), i + 1, node, vertebra, motor, message.name, signal]
    assert (logged, simulated) == pytest.approx((changed[signal], true[signal]))


def test_the_text_leads_with_the_divergence(run):
    with editing(run, "203") as (lines, i):
        lines[i] = flipped(lines[i], 4)
    result = eel_here("replay", run, "--verify", "--tolerance", 100)
    assert result.returncode == 1 and "no tolerance applies" in result.stdout
    where = f"{time_s(lines[i])} s (line {i + 1}), node 2, vertebra 3, motor 2, Cranks03.q2"
    assert result.stdout.startswith(f"Diverges at {where}: logged ")


@pytest.mark.parametrize(
    "ident, change, kind, signal",
    [
        ("203", lambda line: [], "missing", None),
        ("203", lambda line: [line, line], "added", None),
        ("203", lambda line: [line[:-1]], "damaged", None),
        ("203", lambda line: [line.replace("can1", "can0")], "value", "bus"),
        (
            "203",
            lambda line: [f"({time_s(line) + 1e-6:.6f}){line.split(')')[1]}"],
            "value",
            "timestamp",
        ),
        ("080", lambda line: [flipped(line, 4)], "damaged", "crc"),
        ("080", lambda line: [], "damaged", "counter"),
    ],
)
def test_a_lost_added_or_damaged_line_is_found(run, ident, change, kind, signal):
    with editing(run, ident) as (lines, i):
        t_s = time_s(lines[i])
        lines[i : i + 1] = change(lines[i])
    assert divergence_in(run, "t_s kind signal") == (t_s, kind, signal)


def test_only_a_killed_run_may_end_early(run):
    with editing(run, "203") as (lines, i):
        t_s = time_s(lines[i])
        del lines[i:]
    assert divergence_in(run, "t_s kind") == (t_s, "missing")
    (run / "summary.json").unlink()
    verdict = verdict_on(run)
    assert verdict["agree"] and verdict["compared"]["frames"] == i
    assert "killed" in verdict["notes"][0]


@pytest.mark.parametrize("ident", ["080", "082"])
def test_a_kill_may_cut_a_command_short(run, ident):
    with editing(run, ident) as (lines, i):
        lines[i:] = [lines[i][: lines[i].index("#") + 3]]
    (run / "summary.json").unlink()
    assert verdict_on(run)["agree"]


def test_a_killed_runs_earlier_commands_must_still_be_sound(run):
    with editing(run, "082") as (lines, i):
        t_s = time_s(lines[i])
        lines[i] = lines[i][: lines[i].index("#") + 3]
        del lines[i + 20 :]
    (run / "summary.json").unlink()
    assert divergence_in(run, "t_s signal") == (t_s, "crc")


def test_a_frame_after_the_end_is_found(run):
    with editing(run, "203") as (lines, _):
        lines.append("(2.000000) can1 123#00")
    assert divergence_in(run, "t_s kind line") == (2, "added", len(lines))


def test_other_firmware_is_named_as_the_cause(run):
    with mock.patch("eelbot.analysis.verify.exact.mismatch.firmware_digest", return_value=-1):
        assert divergence_in(run, "kind") == ("firmware",)
        assert "copy can.log" in verdict_on(run)["notes"][0]


def test_a_broken_summary_is_refused(run):
    (run / "summary.json").write_text("[]")
    assert "summary.json: is not" in one_line(eel_here("replay", run, "--verify"), 2)


@pytest.mark.parametrize("bus", [1, 2])
def test_a_real_time_run_repeats_with_a_stop_from_outside(tmp_path, bus):
    channels = tuple(secrets.token_hex(4) for _ in range(2))
    robot = eelbot.load_robot(SMALL)
    with (
        Address(None, "virtual", channels).open() as wire,
        can.Bus(channels[bus - 1], "virtual") as other,
    ):

        def stop(*_):
            other.send(can.Message(arbitration_id=0, is_extended_id=False))

        scenario, out = eelbot.load_scenario(SWIM, robot), Destination(tmp_path, "live", False, ())
        play(robot, scenario, None, out, stop, RealTime(wire, None, speed=3))
    assert json.loads((tmp_path / "summary.json").read_text())["final_state"] == "estop"
    verdict = verdict_on(tmp_path)
    assert (verdict["agree"], verdict["method"]) == (True, "exact")
    (tmp_path / "outside.csv").unlink()
    assert divergence_in(tmp_path, "message kind") == ("Estop", "added")
