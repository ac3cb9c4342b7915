"""A jog, from the client through the link and the firmware to the physics."""

import numpy as np
import pytest

from eelbot import EelError
from eelbot.live.bringup.client import ProbeError
from eelbot.live.bringup.jog import Jogger
from eelbot.live.bringup.keyboard import meanings
from eelbot.live.settings.client import SettingsClient
from eelbot.live.settings.names import parse
from eelbot.protocol.frames import ESTOP, HEAD_FINS, NODE_STATUS, PROBE_REQUEST
from eelbot.protocol.pilot import with_crc
from live.bringup.probed_robot import OHMS, ProbedRobot

BOTH = pytest.mark.parametrize("name", ["v02.q2", "fin.starboard"])
COUNTS_PER_DEG = 2048 * 400 / 360


def verdict_of(call, *arguments):
    with pytest.raises(ProbeError) as caught:
        call(*arguments)
    return caught.value.verdict


def jog_request(motor, ticket):
    values = {"number": 9, "probe": 2, "ticket": ticket, "value": 100, "amount": 0}
    return with_crc(PROBE_REQUEST, values | {"motor": motor.number}, motor.node)


@pytest.mark.parametrize("name, sign", [("v02.q2", 1), ("v03.q1", -1), ("fin.port", -1)])
def test_an_unhomed_motor_moves_alone_and_its_channel_shows_it(name, sign):
    wiring = {"vertebra": 3, "motor": 1, "channel": 4, "drive_sign": -1, "encoder_sign": -1}
    probed = ProbedRobot(robot={"motor": [wiring]}, start="unknown", pose_deg=np.zeros((3, 3)))
    motor, wired = probed.motor(name), -1 if name == "v03.q1" else 1
    during = probed.client.jog(motor, sign * 0.06, 0.1)
    assert during[motor.channel].current_adc * sign * wired > 0
    assert probed.driven_ms(0.3) <= 1 and probed.driven() == [name]
    moved_deg = probed.seen(name)[0][-1]
    assert sign * moved_deg > 1
    counts = probed.client.read_channels(motor.node)[motor.channel].counts
    assert (counts + 32768) % 65536 - 32768 == pytest.approx(
        wired * moved_deg * COUNTS_PER_DEG, 0.02
    )
    reading = probed.client.read_motor(motor.node, motor.number)
    assert (reading.angle_deg, reading.is_homed) == (pytest.approx(moved_deg, 0.02), False)


@pytest.mark.parametrize("kind", ["encoder_stuck", "encoder_reversed"])
def test_a_bad_encoder_stops_no_jog(kind):
    probed = ProbedRobot(fault=[{"kind": kind, "vertebra": 1, "motor": 1}])
    probed.client.jog(probed.motor("v01.q1"), 0.18, 0.1)
    assert probed.seen("v01.q1")[0][-1] > 5 and probed.faults == []
    assert probed.client.read_motor(1, 1).angle_deg <= 0


@pytest.mark.parametrize("sensing", [1, 0, -1], ids=["sound", "dead", "reversed"])
def test_the_cap_holds_on_a_stop_and_in_a_reversal_whatever_is_sensed(sensing):
    probed = ProbedRobot()
    probed.world.boards[1].drivers._current_span_a /= sensing or 1e-9
    motor, ticket = probed.motor("v01.q3"), probed.client.ticket(1)
    for current_a in [8] * 15 + [-8] * 10 + [8] * 10:
        probed.client.drive(motor, ticket, current_a)
        probed.exchange([], 0.01)
    assert np.abs(probed.seen("v01.q3")[1]).max() == pytest.approx(0.18, 0.08)
    assert probed.volts.max() == pytest.approx(0.18 * OHMS, 0.02)


@BOTH
def test_silence_ends_it_and_the_same_request_never_restarts_it(name):
    probed = ProbedRobot()
    keep = probed.start(name)
    assert 103 < probed.driven_ms(0.3) <= 131  # from the answer
    assert verdict_of(keep) == "lapsed"
    assert probed.driven_ms(0.05) == 0


def test_the_motor_is_off_150_ms_after_the_last_request_wherever_that_falls_among_the_reports():
    """A slow crystal walks the node's ticks past the head's."""
    probed = ProbedRobot(fault=[{"kind": "clock_drift", "node": 1, "ppm": -4000}])
    motor, driven_ms = probed.motor("v01.q1"), []
    for _ in range(60):
        request = jog_request(motor, probed.client.ticket(motor.node))
        probed.exchange([request], 0.001)
        driven_ms.append(1 + probed.driven_ms(0.17))
    assert min(driven_ms) > 128 and max(driven_ms) <= 150


@BOTH
def test_a_stalled_link_starts_nothing(name):
    probed = ProbedRobot()
    motor = probed.motor(name)
    late = jog_request(motor, probed.client.ticket(motor.node))
    probed.exchange([], 0.15)
    for _ in range(5):
        probed.exchange([late], 0.02)
    ident, data = jog_request(motor, probed.client.ticket(motor.node))
    probed.exchange([(ident, bytes([data[0] ^ 1]) + data[1:])], 0.04)
    assert probed.driven() == []
    probed.exchange([(ident, data)], 0.04)
    assert probed.driven() == [name]


@BOTH
def test_an_emergency_stop_ends_it_even_if_cleared_at_once(name):
    probed = ProbedRobot()
    keep = probed.start(name)
    probed.exchange([(ESTOP.ident, b"")], 0.001)
    assert probed.driven_ms(0.03) <= 20
    assert verdict_of(probed.client.ticket, probed.motor(name).node) == "estop"
    probed.simulation.pilot.act("clear", probed.now_s)
    assert probed.driven_ms(0.1) == 0 and probed.state == "idle"
    assert verdict_of(keep) == "estop"
    probed.start(name)


@BOTH
def test_a_swim_takes_over_and_refuses_more_until_it_has_eased(name):
    probed = ProbedRobot()
    keep, node = probed.start(name), probed.motor(name).node
    probed.simulation.pilot.act("arm", probed.now_s)
    assert verdict_of(lambda: [keep() for _ in range(30)]) == "moving"
    probed.run_to(1)
    assert verdict_of(probed.client.ticket, node) == "moving"
    assert (probed.state, probed.faults) == ("armed", [])
    assert abs(np.degrees(probed.world.swimmer.angle_rad[probed.index(name)])) < 0.1
    assert verdict_of(probed.act("disarm").client.ticket, node) == "moving"
    probed.run_to(3.2).start(name)


def test_losing_bus_1_ends_it():
    probed = ProbedRobot(fault=[{"t_s": 0.1, "kind": "bus_cut", "bus": 1}])
    keep = probed.start("v01.q1")
    assert verdict_of(lambda: [keep() for _ in range(50)]) == "bus1_lost"
    assert probed.now_s < 0.25 and probed.driven_ms(0.05) == 0


def test_a_missing_node_is_named():
    probed = ProbedRobot(fault=[{"kind": "node_reset", "node": 2, "for_s": 9}])
    with pytest.raises(ProbeError, match="node 2: no_answer"):
        probed.client.read_channels(2)
    assert verdict_of(probed.client.read_motor, 0, 3) == "unknown"
    assert verdict_of(probed.client.read_channel, 1, 6) == "unknown"


@pytest.mark.parametrize("name", ["v01.q1", "fin.port"])
def test_status_shows_it_and_neither_its_board_nor_the_head_writes_flash(name):
    probed = ProbedRobot()
    keep, node = probed.start(name), probed.motor(name).node
    frame = NODE_STATUS if node else HEAD_FINS
    heard = dict(probed.exchange([], 0.09))
    assert frame.message(node).decode(heard[frame.ident + node])["drive"] == "probing"
    for word in (f"{name}.kp_v_per_rad=3000", "limits.depth_m=9"):
        keep()
        with pytest.raises(EelError, match="armed"):
            SettingsClient(probed).write(parse(probed.robot, [word])[1])
    assert [slot.flash.writes for slot in probed.world.mcus] == [0, 0, 0]


@BOTH
def test_a_drivers_fault_ends_a_jog_and_a_swim(name):
    probed = ProbedRobot()
    keep, motor = probed.start(name), probed.motor(name)
    probed.world.mcus[motor.node].io.motors.faults = 1 << motor.channel
    assert probed.driven_ms(0.01) <= 3 and verdict_of(keep) == "driver_fault"
    probed.act("arm").run_to(1)
    assert probed.faults == ["driver_fault"] and probed.volts[probed.index(name)] == 0


def test_timing_is_read_and_reset():
    probed = ProbedRobot(fault=[{"t_s": 0.2, "kind": "clock_drift", "node": 2, "ppm": -4000}])
    probed.world.mcus[2].io.longest_tick_us = 43_210
    assert probed.client.read_timing(2) == (43_210, pytest.approx(0, abs=20))
    probed.client._ask(2, "timing", value=1)
    assert probed.run_to(0.24).client.read_timing(2) == (0, pytest.approx(100, abs=60))


def hold(probed, jogger, key, for_s):
    """As a keyboard repeats it, 30 times a second."""
    end_s, due_s = probed.now_s + for_s, probed.now_s
    while probed.now_s < end_s:
        is_due = probed.now_s >= due_s
        due_s += is_due / 30
        jogger.step([key] if key and is_due else [], probed.now_s)
        probed.exchange([], 0.005)


def test_a_key_that_stays_down_does_not_restart_what_was_stopped():
    probed = ProbedRobot()
    jogger = Jogger(probed.client, probed.motor("v01.q1"), 0.03)
    hold(probed, jogger, "up", 0.2)
    assert probed.volts.any()
    hold(probed, jogger, None, 0.13)
    assert not probed.volts.any()
    hold(probed, jogger, "down", 0.1)
    probed.exchange([], 0.2)  # The computer stalls.
    hold(probed, jogger, "down", 1)
    assert (jogger.trouble.verdict, probed.volts.any()) == ("lapsed", False)
    hold(probed, jogger, None, 0.9)
    hold(probed, jogger, "down", 0.1)
    assert probed.world.swimmer.volts.min() < 0


def test_keys_of_both_systems():
    assert meanings("+\x1b[C\x1bOB\xe0H\x00P x\x1b[1;5Aq") == [
        *("up", "up", "down", "up", "down", "estop", "other", "other", "quit")
    ]


@pytest.mark.slow
def test_random_probes_among_swims_and_stops_break_no_rule():
    """Outside a swim and its ease: one motor a board, soon after a request, and none in a stop."""
    rng, probed = np.random.default_rng(0), ProbedRobot()
    boards = (probed.world.head, *probed.world.nodes)
    swum_s, asked_s, driven = -9.0, [-9.0] * 3, 0
    for turn in range(1500):
        node = turn // 40 % 3
        if turn % 100 == 0:
            action = rng.choice(["arm", "estop", "estop", *["clear"] * 5])
            probed.simulation.pilot.act(
                "estop" if probed.state == "armed" else str(action), probed.now_s
            )
        values = {"number": 0, "probe": rng.choice([*range(8), 1, 1, 2, 2, 3, 3])}
        values |= {"motor": rng.integers(4), "ticket": boards[node]._probe.interlock.ticket}
        values |= {"value": rng.integers(-8192, 8192), "amount": rng.integers(512)}
        probed.exchange(
            [with_crc(PROBE_REQUEST, {k: int(v) for k, v in values.items()}, node)], 0.008
        )
        asked_s[node] = probed.now_s
        swum_s = probed.now_s if probed.state == "armed" else swum_s
        if probed.now_s > swum_s + 0.05 and probed.state != "armed" and turn % 100 > 4:
            on = np.array([np.count_nonzero(volts) for volts in np.split(probed.volts, [2, 8])])
            assert (
                on <= (probed.now_s - np.array(asked_s) < 0.15) * (probed.state != "estop")
            ).all()
            driven += on.any()
    assert driven > 20
