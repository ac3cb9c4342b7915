"""`eel hil`: its files, its exit status, and that the motors end up off whatever happens."""

import json
import signal
from xml.etree import ElementTree

import pytest

from eelbot.common.errors import EelError
from eelbot.hil import run
from eelbot.hil.suite import run_suite
from eelbot.protocol.frames import ESTOP
from support.live import until
from support.rigs import SimulatedRig, Truth, with_status
from support.shell import eel_here, one_line

RIG = "[robot]\nvertebrae = 4\nvertebrae_per_node = 1\n"
RIG += '[[board]]\nnode = 2\nkind = "motors"\nvirtual = true\n'


@pytest.fixture
def eel_hil(tmp_path, monkeypatch):
    def eel_hil(rig, *options, name="rig.toml"):
        monkeypatch.setattr(run, "assembled", rig.assembled)
        (tmp_path / name).write_text(RIG)
        return eel_here("hil", tmp_path / name, "--out", tmp_path / "out", *options)

    return eel_hil


def once_driven(rig, action):
    """Return the volts that were on the motors at that time."""
    truth, volts = Truth(rig.simulation), []

    def strike():
        volts.append(truth.volts.max())
        action()

    rig.whenever(lambda: not volts and truth.volts.max() > 5, strike)
    return truth, volts


@pytest.mark.slow
def test_a_failure_in_every_form(eel_hil, tmp_path):
    rig = SimulatedRig()
    rig.world.boards[2].drivers.encoder_gain[2] = -1
    result = eel_hil(rig, name="<b>&.toml")
    assert (result.returncode, result.stderr) == (1, "")
    assert "node 2: The encoder of v02.q3, on channel 2, counts against" in result.stdout
    assert "3 of 11 passed on virtual boards" in result.stdout

    suite = ElementTree.parse(tmp_path / "out/junit.xml").find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "errors")] == ["12", "1", "7"]
    assert suite.find("testcase[@name='direction']/failure").get("type") == "encoder_reversed"
    assert suite.find("testcase[@name='homing']/error").get("type") == "not_run"
    page = (tmp_path / "out/report.html").read_text("utf-8")
    assert "Swap its A and B" in page and "&lt;b&gt;&amp;.toml" in page
    assert " can1 102#" in (tmp_path / "out/can.log").read_text()

    before = (tmp_path / "out/junit.xml").read_bytes()
    assert "--force" in one_line(eel_hil(SimulatedRig()), 2)
    assert (tmp_path / "out/junit.xml").read_bytes() == before

    rig = SimulatedRig()
    once_driven(rig, lambda: signal.raise_signal(signal.SIGINT))
    assert eel_hil(rig, "--force").returncode == 130
    assert (tmp_path / "out/junit.xml").read_bytes() == before
    (log,) = tmp_path.glob("out/unfinished_*/can.log")
    lines = log.read_text().splitlines()
    assert len(lines) == len(set(lines)) > 100  # It is written in parts.


@pytest.mark.system
def test_a_pass_and_its_plots(eel_hil, tmp_path):
    from support.browser import chromium

    result = eel_hil(SimulatedRig(), "--json")
    summary = json.loads(result.stdout)
    assert (result.returncode, summary["passed"], summary["motors_off"]) == (0, True, True)
    assert summary == json.loads((tmp_path / "out/summary.json").read_text())
    with chromium() as browser:
        page, errors = browser.new_page(offline=True), []
        page.on("pageerror", lambda error: errors.append(error))
        page.goto((tmp_path / "out/report.html").as_uri())
        page.click("a[href='#step-response-2']")
        page.locator("#step-response-2 .scatterlayer .trace").nth(5).wait_for(state="attached")
        page.click("a[href='#stop-2']")
        assert page.locator("#stop-2 .annotation-text").text_content() == "stop"
        assert not errors


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_the_motors_off_and_a_report(eel_hil, tmp_path, number):
    rig = SimulatedRig()
    truth, volts = once_driven(rig, lambda: signal.raise_signal(number))
    result = eel_hil(rig, "--json")
    summary = json.loads(result.stdout)
    assert (result.returncode, result.stderr) == (130, "eel: interrupted\n")
    assert volts[0] > 0 and not truth.volts.any() and rig.bench.state == "estop"
    assert (summary["passed"], summary["motors_off"]) == (False, True)
    assert [check["status"] for check in summary["checks"]] == ["passed"] * 3 + ["not run"] * 8
    assert (tmp_path / "out/report.html").exists()


@pytest.mark.slow
@pytest.mark.parametrize("error", [ZeroDivisionError, KeyboardInterrupt, EelError])
def test_an_exception_leaves_the_motors_off(error):
    def fail():
        raise error("the adapter fell out")

    rig = SimulatedRig()
    truth, volts = once_driven(rig, fail)
    if error is EelError:
        outcome = run_suite(rig.bench)
        assert (outcome.error, outcome.has_passed) == ("the adapter fell out", False)
    else:
        with pytest.raises(error):
            run_suite(rig.bench)
    assert volts[0] > 0 and not truth.volts.any() and rig.bench.state == "estop"


@pytest.mark.slow
def test_somebody_elses_stop_is_never_cleared():
    rig = SimulatedRig()
    truth, _ = once_driven(rig, lambda: rig.simulation.external_frames.offer(2, (ESTOP.ident, b"")))
    outcome = run_suite(rig.bench)
    assert outcome.is_interrupted and "emergency stop" in outcome.error
    assert with_status(outcome, "not run")[0] == "direction"
    assert not truth.volts.any() and rig.bench.state == "estop"


@pytest.mark.slow
@pytest.mark.parametrize("state", ["unhomed", "homing"], ids=["in a jog", "in homing"])
def test_nothing_moves_when_the_kill_switch_is_released(state):
    rig, cut_ms = SimulatedRig(), []
    truth, curve_v = Truth(rig.simulation), rig.world.swimmer.battery._curve_v
    full_v = curve_v.copy()

    def press_and_release():
        if not cut_ms and rig.bench.state == state and truth.volts.max() > 5:
            cut_ms.append(rig.world.now_ms)
            curve_v[:] = 0.01
            rig.world.boards[0].drivers._supply_range_v = 1e-6  # A simulated head has no switch.
        elif cut_ms and rig.world.now_ms > cut_ms[0] + 1000:
            curve_v[:] = full_v

    rig.whenever(lambda: True, press_and_release)
    outcome = run_suite(rig.bench)
    assert (outcome.is_interrupted, outcome.error) == (True, "node 2 lost its motors' supply")
    rig.bench.wait(2000)
    assert not truth["motors_v"][truth["t_s"] > cut_ms[0] / 1000 + 0.9].any()


@pytest.mark.slow
def test_the_log_is_on_disk_before_the_first_check_ends(eel_hil, tmp_path):
    rig, log = SimulatedRig(), tmp_path / "out/can.log"

    def wait_for_the_disk():
        until(lambda: log.exists() and " can0 010#" in log.read_text())
        signal.raise_signal(signal.SIGINT)

    rig.whenever(lambda: rig.bench.state and rig.bench._stop, wait_for_the_disk)
    assert eel_hil(rig).returncode == 130


@pytest.mark.slow
def test_a_board_that_cannot_confirm_the_last_stop_is_named(eel_hil):
    rig = SimulatedRig()
    once_driven(rig, lambda: rig.world.boards[2].can2.set_broken(True))
    result = eel_hil(rig)
    assert result.returncode == 1
    assert result.stderr == "eel: node 2 did not confirm the stop: use the kill switch\n"
