"""A script that makes no call is no pilot."""

import inspect
import math

import pytest

import eelbot
from eelbot import EelError, InputError
from support.live import LiveSimulation, until


def test_a_script_that_hangs_is_disarmed_and_learns_of_it(caplog):
    with LiveSimulation() as sim, eelbot.connect(**sim.keywords, timeout_s=0.5) as robot:
        robot.steer(frequency_hz=0.5, amplitude_deg=14)
        robot.arm()
        robot.wait(3)  # At twice real time, that is three timeouts.
        assert sim.state == "armed"
        until(lambda: not sim.is_driving())
        assert (robot.state, sim.faults) == ("idle", [])
        assert "no call for 0.5 s" in caplog.text
        with pytest.raises(EelError, match=r"disarmed: the script made no call for 0\.5 s"):
            robot.arm()
        robot.steer(frequency_hz=0.6)
        robot.wait(0.5)
        assert sim.state == "idle" and not sim.is_driving()
        robot.arm()
        robot.wait(0.5)
        assert sim.state == "armed"


def test_a_pause_with_the_robot_at_rest_is_no_error():
    with LiveSimulation() as sim, eelbot.connect(**sim.keywords, timeout_s=0.05) as robot:
        robot.clear()
        end_ms = sim.world.now_ms + 1000
        until(lambda: sim.world.now_ms > end_ms)
        robot.steer(frequency_hz=0.5)


def test_a_listener_disarms_nobody():
    at = [{"t_s": 0.1, "action": "arm"}]
    with LiveSimulation(1, at=at) as sim, eelbot.connect(**sim.keywords, timeout_s=0.05) as robot:
        end_ms = sim.world.now_ms + 1000
        until(lambda: sim.world.now_ms > end_ms)
        assert robot.read("HeadStatus")["state"] == "armed"


def test_the_emergency_stop_works_before_the_script_has_learnt():
    with LiveSimulation() as sim, eelbot.connect(**sim.keywords, timeout_s=0.2) as robot:
        robot.arm()
        until(lambda: sim.state == "armed")
        until(lambda: sim.state == "idle")
        robot.estop()
        assert robot.state == "estop"


def test_the_default_is_ten_seconds():
    assert inspect.signature(eelbot.connect).parameters["timeout_s"].default == 10


@pytest.mark.parametrize("timeout_s", [0, -1, math.nan, None, "10", True])
def test_a_timeout_that_is_no_time_is_refused(timeout_s):
    with pytest.raises(InputError, match="timeout_s must be more than 0"):
        eelbot.connect("./none", timeout_s=timeout_s)


@pytest.mark.parametrize("duration_s", [math.nan, "3"])
def test_so_is_a_wait_which_would_hold_the_timeout_off_for_ever(duration_s):
    refusal = pytest.raises(InputError, match="duration_s must be a number")
    with LiveSimulation() as sim, eelbot.connect(**sim.keywords) as robot, refusal:
        robot.wait(duration_s)
