"""A node's reading of bus 1, with frames that cantools encodes from the DBC."""

import itertools

import pytest

from eelbot import load_robot
from eelbot.model.robot.settings import board_settings
from eelfw.core.can import codes
from eelfw.core.node.node import Node
from eelfw.core.ports import Io
from support.pool import dbc

SETTINGS = board_settings(load_robot(), 1)


def gait(mode, time_ms):
    message = dbc().get_message_by_name("Gait")
    values = {signal.name: 0 for signal in message.signals}
    return message.frame_id, message.encode(values | {"mode": mode, "time": time_ms})


def tick(node, now_ms, *arrivals):
    rx = node.io.bus1.rx
    for ident, data in arrivals:
        frame = rx.begin(ident, len(data))
        frame.data[: len(data)], frame.stamp_us = data, 1000 * now_ms
        assert rx.push()
    node.tick(1000 * now_ms)
    assert rx.is_empty()


def running_node(first_place=0):
    """Its last broadcast came at 60 ms. The next frame will lie at that place in its queue."""
    node = Node(Io(), *SETTINGS)
    node.zero()
    for now_ms in range(1, 61):
        tick(node, now_ms, *[gait("rest" if now_ms < 40 else "run", now_ms)] * (now_ms % 10 == 0))
    assert all(servo.is_on for servo in node.servos)
    node.io.bus1.rx.first = node.io.bus1.rx.end = first_place
    return node


@pytest.mark.parametrize("first_place", range(8))
def test_of_a_backlog_only_the_frame_that_is_in_time_is_obeyed(first_place):
    node = running_node(first_place)
    tick(node, 130, *(gait("rest", ms) for ms in range(70, 130, 10)), gait("run", 130))
    assert (node.safety.drive, node.clock.missed) == (codes.DRIVE_RUNNING, 6)


@pytest.mark.parametrize("stop", [(codes.ESTOP, b""), gait("stop", 2000)])
def test_a_stop_counts_wherever_it_is_in_the_queue(stop):
    for place, first_place in itertools.product(range(7), range(8)):
        node, backlog = running_node(first_place), [gait("run", ms) for ms in range(70, 130, 10)]
        backlog.insert(place, stop)
        tick(node, 120, *backlog)
        assert not any(servo.is_on for servo in node.servos)


def test_a_frame_of_another_length_or_identifier_is_nothing():
    node, (ident, data) = running_node(), gait("stop", 70)
    tick(node, 70, (ident, data[:7]), (ident + 1, data))
    assert node.safety.drive == codes.DRIVE_RUNNING


@pytest.mark.parametrize("ticks_off", range(1, 10))
def test_a_start_just_after_an_ease_begins_from_the_true_pose(ticks_off):
    node = running_node()
    node.safety.follow_mode(codes.MODE_REST)
    tick(node, 61)
    for motor in node.motors:
        motor.set_angle(20_000_000 if motor.settings.channel % 3 < 2 else 0)  # Water has bent it.
    node.safety.finish_easing()
    for now_ms in range(62, 62 + ticks_off):
        tick(node, now_ms)
    for _ in range(3):
        node.safety.follow_mode(codes.MODE_RUN)
    while not node.servos[0].is_on:
        now_ms += 1
        assert now_ms < 75
        tick(node, now_ms)
    assert node.servos[0].target_udeg == pytest.approx(20_000_000, abs=50_000)
