"""What python-can's drivers and pyserial do otherwise than one would think."""

import os
import re

import can
import pytest
import serial

from eelbot.common.errors import EelError
from eelbot.deploy.repl import device_of
from eelbot.live.transport.adapter import Adapter
from eelbot.live.transport.serial_link import open_link
from eelbot.logs.buses import bus_of
from eelbot.protocol.wire import message
from support.live import until
from support.logs import read, write


@pytest.fixture
def pty():
    ours, theirs = os.openpty()
    yield ours, os.ttyname(theirs)
    os.close(ours), os.close(theirs)


def next_frames(wire):
    heard = []
    until(lambda: heard.extend(wire.receive(0.01)) or heard)
    return [(one.arbitration_id, bytes(one.data)) for one in heard]


@pytest.mark.parametrize("noise", [b"B0\r", b"t1\r", b"t1012ZZZZ\r", b"t101401\r", b"t1\xff1\r"])
def test_an_slcan_adapter_outlasts_a_broken_line(pty, monkeypatch, noise):
    monkeypatch.setattr(can, "rc", {"sleep_after_open": 0})
    with Adapter("slcan", [pty[1]]) as wire:
        os.write(pty[0], noise)
        heard = []
        until(
            lambda: os.write(pty[0], b"t12320102\r") and (heard.extend(wire.receive(0.02)) or heard)
        )
    assert {(one.arbitration_id, bytes(one.data)) for one in heard} == {(0x123, b"\1\2")}


@pytest.mark.parametrize("end", [b"\r", b"\r\n", b"\n", b"\rz\r"])
def test_an_slcan_adapter_may_end_its_lines_in_any_way(pty, monkeypatch, end):
    monkeypatch.setattr(can, "rc", {"sleep_after_open": 0})
    with Adapter("slcan", [pty[1]]) as wire:
        lines = [b"t1231%02X" % n + end for n in range(100)]
        os.write(pty[0], b"".join([b"B0\r", *lines[:50], b"t1232AA\r", *lines[50:]]))
        heard = wire.receive(5)
        wire.stop_reading()  # What still waits must come too.
        heard += wire.receive(0)
    assert [one.data[0] for one in heard] == list(range(100))
    assert wire.lost_frames() == 1  # The first line was only the end of one.


def test_an_adapter_that_pads_and_hands_back_what_it_sends(monkeypatch):
    """As gs_usb does."""

    def send(bus, frame, timeout):
        frame.data.extend(bytes(8 - len(frame.data)))
        bus.queue.put(can.Message(arbitration_id=0, is_extended_id=False, is_rx=False))
        bus.queue.put(can.Message(arbitration_id=0x123, is_extended_id=False))

    monkeypatch.setattr("can.interfaces.virtual.VirtualBus.send", send)
    with Adapter("virtual", ["echoing"]) as wire:
        wire.send(stop := message(3, 0, b""))
        assert next_frames(wire) == [(0x123, b"")] and stop.data == b""


def test_a_live_wire_and_a_log_of_one_channel_agree_on_every_bus(tmp_path):
    _, records = read(write(tmp_path / "a.log", *(f"(1.0) x {i:03X}#" for i in range(0x800))))
    assert records["bus"].tolist() == [bus_of(ident) for ident in range(0x800)]
    assert [bus_of(ident) for ident in (0, 0x010, 0x080, 0x43F, 0x540, 0x7FF)] == [2, 1, 3, 2, 3, 2]


@pytest.mark.parametrize(
    "reason, cause",
    [
        (FileNotFoundError(2, "Le fichier est introuvable."), "no such port"),
        (PermissionError(13, "Accès refusé."), "another program is using this port"),
    ],
)
def test_windows_gives_its_reasons_only_as_text(monkeypatch, reason, cause):
    def refuse(name, *_, **__):
        raise serial.SerialException(f"could not open port {name!r}: {reason!r}")

    monkeypatch.setattr(serial, "serial_for_url", refuse)
    with pytest.raises(EelError, match=f"^COM5: {cause}$"):
        open_link("COM5", 921_600)


def test_a_pseudo_terminal_is_opened_at_a_rate_that_macos_lists(pty):
    with open_link(pty[1], 921_600) as link:
        assert link._port.baudrate <= 230_400


def test_a_com_port_reaches_mpremote_as_a_valid_pattern():
    assert re.fullmatch(device_of(r"\\.\COM12"), "COM12")
