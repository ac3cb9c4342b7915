"""Scripts pilot a live robot, and it stops when they end."""

import json
import subprocess
import sys
import threading

import can
import pytest

import eelbot
from eelbot import EelError, InputError
from eelbot.protocol.pilot import Pilot
from eelbot.protocol.sticks import Sticks
from support.live import LiveSimulation, until
from support.pool import CRUISE, decoded

SCRIPT = """
import eelbot, sys, time
robot = eelbot.connect(sys.argv[1])
robot.arm()
robot.steer(frequency_hz=0.5, amplitude_deg=14)
exec(sys.stdin.readline())
"""


@pytest.mark.parametrize("way", ["link", 1, 2])
def test_a_script_swims_and_leaves_the_motors_off(way):
    with LiveSimulation(way) as sim:
        with eelbot.connect(**sim.keywords) as robot:
            assert robot.state == "idle" and not (sim.frames["id"] == 0x080).any()
            robot.arm()
            robot.steer(frequency_hz=0.5, amplitude_deg=14, heading_deg=20)
            robot.wait(1.5)
            assert sim.is_driving() and robot.state == "armed"
            assert robot.read("HeadWarnings")["holds_heading"] == 1
            assert robot.read("gait")["frequency"] == 0.5
            assert robot.read("NodeStatus02")["drive"] == "running"
        assert not sim.world.swimmer.volts[2:].any()
        assert (sim.state, sim.faults) == ("idle", [])
        with pytest.raises(EelError, match="closed"):
            robot.arm()


@pytest.mark.slow
@pytest.mark.parametrize(
    "ending, faults",
    [("pass", []), ("1 / 0", []), ("import os; os.kill(os.getpid(), 9)", ["operator_lost"])],
)
def test_the_robot_stops_when_the_script_ends_or_dies(ending, faults):
    with LiveSimulation(speed=1) as sim:
        command = [sys.executable, "-c", SCRIPT, sim.address.port]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as script:
            until(sim.is_driving)
            script.communicate(ending.encode() + b"\n")
        until(lambda: not sim.is_driving())
        assert sim.faults == faults and sim.state != "armed"


def test_the_robot_stops_when_the_script_dies_and_another_of_its_threads_lives_on():
    ending = b"import threading; threading.Thread(target=sys.stdin.read).start(); 1 / 0\n"
    with LiveSimulation(speed=1) as sim:
        command = [sys.executable, "-c", SCRIPT, sim.address.port]
        with subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0) as script:
            until(sim.is_driving)
            script.stdin.write(ending)
            until(lambda: not sim.is_driving())
            assert script.poll() is None and sim.state == "idle"


@pytest.mark.parametrize(
    "stop, cause", [("estop", "emergency stop"), ("disarm", "before vertebra")]
)
def test_homing_that_another_thread_ends_is_no_success(stop, cause):
    with LiveSimulation(start="unknown") as sim, eelbot.connect(**sim.keywords) as robot:
        button = threading.Thread(target=lambda: until(sim.is_driving) and getattr(robot, stop)())
        button.start()
        with pytest.raises(EelError, match=cause):
            robot.home()
        button.join()


def test_somebody_elses_stop_counts_even_if_the_robot_is_stopped_already():
    with LiveSimulation(1) as sim, eelbot.connect(**sim.keywords) as robot:
        robot.estop()
        robot.wait(0.6)
        with can.Bus(sim.address.channels[0], "virtual") as bus:
            bus.send(can.Message(arbitration_id=0, is_extended_id=False))
        with pytest.raises(EelError, match="emergency stop"):
            robot.wait(20)


def test_a_pilot_that_hears_another_falls_silent_and_the_robot_eases():
    with LiveSimulation(1) as sim, eelbot.connect(**sim.keywords) as robot:
        robot.steer(frequency_hz=0.5, amplitude_deg=14)
        robot.arm()
        rival = Pilot()
        rival.sticks = Sticks(amplitude_deg=5)
        ident, data = rival.frames(0)[0]
        with can.Bus(sim.address.channels[0], "virtual") as bus:
            bus.send(can.Message(arbitration_id=ident, data=data, is_extended_id=False))
        with pytest.raises(EelError, match="another operator"):
            robot.wait(20)
        until(lambda: sim.faults == ["operator_lost"])


@pytest.mark.slow
def test_an_unhomed_robot_says_why_it_will_not_arm_and_can_be_homed():
    with LiveSimulation(robot={"vertebrae": 2}, start="unknown", speed=4) as sim:
        robot = sim.enter_context(eelbot.connect(**sim.keywords))
        with pytest.raises(EelError, match=r"arm refused: not_homed \(node 1\). Home the robot"):
            robot.arm()
        answered_ms = sim.world.now_ms  # The timeline gets the operator's frames a part later.
        until(lambda: sim.world.now_ms > answered_ms + 200)
        refusal = sim.timeline.refusals[0]
        assert (sim.peak_v, refusal["action"], refusal["name"]) == (0, "arm", "not_homed")
        robot.zero(vertebra=1)
        assert robot.status()["nodes"][0]["homed"] == [1]
        robot.home(vertebra=2)
        assert abs(sim.world.swimmer.joints_rad[1]).max() < 0.02
        robot.arm()


def test_anyone_can_stop_the_robot_but_only_one_can_pilot_it():
    with LiveSimulation(1) as sim, eelbot.connect(**sim.keywords) as pilot:
        pilot.steer(frequency_hz=0.5, amplitude_deg=14)
        with eelbot.connect(**sim.keywords) as watcher:
            with pytest.raises(EelError, match="another operator"):
                watcher.arm()
            pilot.arm()
            until(sim.is_driving)
            watcher.estop()
        with pytest.raises(EelError, match="emergency stop"):
            pilot.wait(1000)
        until(lambda: not sim.is_driving())
        pilot.clear()
        pilot.estop()
        pilot.wait(0.1)  # Its own stop is no surprise.


def test_a_fault_ends_a_wait_with_its_remedy():
    with LiveSimulation() as sim, eelbot.connect(**sim.keywords) as robot:
        robot.arm()
        sim.world.boards[2].io.is_wet = True
        with pytest.raises(EelError, match=r"stopped: leak \(node 2\). Clear, arm degraded"):
            robot.wait(1000)


def test_bad_commands_are_refused_before_anything_is_sent():
    with LiveSimulation() as sim, eelbot.connect(**sim.keywords) as robot:
        for call, cause in [
            (lambda: robot.steer(frequency=1), "did you mean frequency_hz"),
            (lambda: robot.steer(action="arm"), "unknown key"),
            (lambda: robot.steer(amplitude_deg=90), "amplitude_deg"),
            (lambda: robot.steer(yaw_bend_deg=float("nan")), "yaw_bend_deg"),
            (lambda: robot.home(5), "from 1 to 4"),
            (lambda: robot.read("HeadWter"), "did you mean HeadWater"),
        ]:
            with pytest.raises(InputError, match=cause):
                call()
        assert not (sim.frames["bus"] == 3).any()


def test_a_robot_file_for_another_robot_is_refused():
    with LiveSimulation() as sim, pytest.raises(InputError, match="another number of vertebrae"):
        eelbot.connect(**sim.keywords, robot={"vertebrae": 6})


def test_a_script_can_leave_a_run_folder(tmp_path):
    with LiveSimulation() as sim, eelbot.connect(**sim.keywords, out=tmp_path) as robot:
        robot.arm()
        robot.wait(0.3)
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert (summary["final_state"], summary["interrupted"]) == ("idle", False)
    assert eelbot.load_robot(tmp_path / "robot.toml").vertebrae == 4


def test_the_simulation_puts_each_bus_on_its_channel_and_echoes_nothing():
    with LiveSimulation(2, at=[CRUISE]) as sim:
        first, second = (sim.enter_context(can.Bus(c, "virtual")) for c in sim.address.channels)
        until(sim.is_driving)
        second.send(can.Message(arbitration_id=0))  # extended: not a stop
        second.send(can.Message(arbitration_id=0x7AB, is_extended_id=False, data=b"\1"))
        until(lambda: (sim.frames["id"] == 0x7AB).any())
        assert sim.state == "armed"
        first.send(can.Message(arbitration_id=0, is_extended_id=False))
        until(lambda: not sim.is_driving())
        assert sim.state == "estop" and decoded(sim.frames, "Gait")["mode"][-1] == 0
        heard = [
            {bus.recv(0).arbitration_id for _ in range(bus.queue.qsize())}
            for bus in (first, second)
        ]
    assert heard[0] == {0x010}
    assert {0x000, 0x080, 0x0C0, 0x201} < heard[1] and not {0x010, 0x7AB} & heard[1]


def test_python_can_opens_the_link_as_an_adapter():
    with LiveSimulation(at=[CRUISE]) as sim:
        bus = can.Bus(sim.address.port, "slcan", bitrate=1_000_000, sleep_after_open=0)
        with bus:
            until(lambda: (heard := bus.recv(1)) and heard.arbitration_id == 0x0C0)
            bus.send(can.Message(arbitration_id=0, is_extended_id=False))
            until(lambda: sim.state == "estop")
