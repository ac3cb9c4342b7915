"""The nodes' reports on bus 1: each in a turn of its own, and none in the broadcast's way."""

from itertools import pairwise

import pytest

from eelbot.protocol import frames as wire
from eelfw.core.can import codes
from eelfw.core.can.messages import NodeStatus
from eelfw.core.node.distress import Distress
from eelfw.core.ports import CanPort


class Leaking:
    def send(self, queue, number, sample_ms):
        status = NodeStatus()
        status.fault, status.wet = codes.FAULT_LEAK, 1
        status.sample_ms = sample_ms
        status.send(queue, number)


def sent(node, times_us, is_needed=True):
    """The time, the identifier and the contents of each frame, from ticks at those times."""
    port, frames = CanPort(), []
    distress = Distress(node, port, Leaking())
    for now_us in times_us:
        port.cancel = False
        distress.step(now_us % 2_560_000, is_needed)
        assert port.cancel  # No frame outlasts its tick.
        while not port.tx.is_empty():
            frame, status = port.tx.front(), NodeStatus()
            assert status.unpack(frame)
            frames.append((now_us, frame.ident, status))
            port.tx.pop()
    return frames


def test_nothing_is_sent_while_bus_2_works():
    assert sent(1, range(0, 400_000, 1000), is_needed=False) == []


@pytest.mark.parametrize("node", [1, 7, 48])
def test_a_report_is_the_nodes_status_with_the_time_of_its_sample(node):
    frames = sent(node, range(600, 2_560_000, 1000))
    assert len(frames) == 16
    for now_us, ident, status in frames:
        assert ident == wire.NODE_DISTRESS.ident + node
        assert (status.fault, status.wet) == (codes.FAULT_LEAK, 1)
        assert status.sample_ms == round(now_us / 1000) % 512


@pytest.mark.parametrize("tick_us", [975, 1000, 1025])
@pytest.mark.parametrize("node", [1, 48])
def test_one_leaves_every_160_ms_whatever_the_nodes_own_clock(node, tick_us):
    times_us = [now_us for now_us, _, _ in sent(node, range(0, 5_300_000, tick_us))]
    assert times_us[0] < 160_000 and times_us[-1] > 5_140_000
    assert all(abs(later - earlier - 160_000) <= tick_us for earlier, later in pairwise(times_us))


def test_the_48_nodes_take_turns_2_ms_apart_and_four_after_each_broadcast():
    turns_us = [10_000 * broadcast + 2000 * turn for broadcast in range(12) for turn in range(4)]
    for node, turn_us in enumerate(turns_us, 1):
        for late_us, count in ((-1, 0), (0, 1), (1499, 1), (1500, 0)):
            assert len(sent(node, [2_400_000 + turn_us + late_us])) == count
