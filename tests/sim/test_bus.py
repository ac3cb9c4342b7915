"""The bus model, uncompiled, against the CAN standard."""

import re

import numpy as np
import pytest
from crccheck.crc import Crc15Can

from eelbot.analysis.buses import wire_bits
from eelbot.logs import FRAME_DTYPE
from eelbot.protocol.frame_bits import GAP_BITS, frame_bits
from eelbot.sim.electronics.bus import CanBus
from eelbot.sim.electronics.controller import CanController
from eelbot.sim.electronics.crystal import Crystal
from eelbot.sim.electronics.sniffer import Sniffer
from eelfw.core.can import codes
from eelfw.core.ports import CanPort

pytestmark = pytest.mark.filterwarnings("ignore:overflow")  # the generator means to wrap


def bits_on_the_wire(ident, data):
    body = f"0{ident:011b}000{len(data):04b}" + "".join(f"{byte:08b}" for byte in data)
    body += f"{Crc15Can.calc(int(body, 2).to_bytes(-(-len(body) // 8))):015b}"
    sent = ""
    for bit in body:
        sent += bit
        if re.search("0{5}$|1{5}$", sent):
            sent += "10"[int(bit)]
    return len(sent) + 10


def test_the_simulator_and_the_report_count_the_same_stuff_bits():
    rng, logged, expected = np.random.default_rng(0), np.zeros(300, FRAME_DTYPE), []
    for row in logged:
        ident, length = int(rng.integers(2048)), int(rng.integers(9))
        data = rng.choice([0, 255, 0x3C, rng.integers(256)], 8).astype(np.uint8)
        row["id"], row["length"], row["data"] = ident, length, data
        expected.append(bits_on_the_wire(ident, data[:length]))
        assert frame_bits(ident, length, data) == expected[-1]
    assert (wire_bits(logged) - GAP_BITS).tolist() == expected


class Wires:
    def __init__(self, count):
        seeds = np.random.default_rng(0)
        self.ports = [CanPort() for _ in range(count)]
        self.ports[0].accept(codes.ESTOP)
        self.ports[0].accept(0, mask=0)
        self.controllers = tuple(CanController(port, Crystal(seeds, 0, 0)) for port in self.ports)
        self.sniffer = Sniffer()
        self.bus = CanBus(2, self.controllers, self.sniffer, seeds)

    def send(self, sender, at_us, *idents):
        self.bus.advance(1000 * at_us)
        for ident in idents:
            self.ports[sender].tx.begin(ident, 0)
            self.ports[sender].tx.push()
        self.controllers[sender].serve(1000 * at_us)
        self.bus.wake()

    def log(self):
        self.bus.advance(5e6)
        return self.sniffer.take()


def test_the_lowest_waiting_identifier_wins_but_interrupts_nothing():
    wires = Wires(4)
    wires.send(1, 0, 0x700)
    wires.send(2, 10, 0x300, 0x100)
    wires.send(3, 20, 0x200)
    log = wires.log()
    assert list(log["id"]) == [0x700, 0x100, 0x200, 0x300]
    ends_us = np.cumsum([bits_on_the_wire(int(ident), b"") + 3 for ident in log["id"]]) - 3
    assert log["t_s"] * 1e6 == pytest.approx(ends_us)


@pytest.mark.parametrize("masked_until_ns, kept", [(0, 6), (5e6, 3)])
def test_frames_past_a_fifos_room_are_lost_and_counted_but_not_a_stop(masked_until_ns, kept):
    wires = Wires(5)
    wires.controllers[0].masked_until_ns = masked_until_ns
    for sender in (1, 2, 3):
        wires.send(sender, 0, *range(3 * sender, 3 * sender + 3))
    wires.send(4, 900, codes.ESTOP)
    assert len(wires.log()) == 10
    rx = wires.ports[0].rx
    assert [frame.ident for frame in rx.frames[: rx.end]] == [*range(3, 3 + kept), codes.ESTOP]
    assert wires.ports[0].overruns == 9 - kept
    assert wires.ports[1].rx.is_empty()  # Without a filter, nothing arrives.


def test_on_a_cut_bus_a_frame_waits_and_its_sender_goes_passive():
    wires = Wires(2)
    wires.bus.is_cut = True
    wires.send(1, 0, 5)
    wires.send(1, 2000, 5)
    assert (wires.ports[1].pending, wires.ports[1].state) == (1, codes.BUS_PASSIVE)
    wires.bus.is_cut = False
    assert list(wires.log()["id"]) == [5]


def test_a_cancelled_frame_never_leaves():
    wires = Wires(2)
    wires.bus.is_cut = True
    wires.send(1, 0, 5)
    wires.ports[1].cancel = True
    wires.send(1, 1000)
    wires.bus.advance(2e6)
    wires.bus.is_cut = False
    assert len(wires.log()) == 0
