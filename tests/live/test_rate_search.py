"""The link finds the head's rate. The port here gives noise at any other."""

import random
import time

import pytest

from eelbot.common.errors import InputError
from eelbot.live.transport import serial_link as link
from eelbot.live.transport.serial_link import RateSearch
from support.live import until


class Port:
    in_waiting = 0

    def __init__(self, _, baudrate, **__):
        self.baudrate, self.head_baud = baudrate, 115_200

    def read(self, size):
        time.sleep(0.002)
        is_right = self.baudrate == self.head_baud
        return b"t0C0100\r" * size if is_right else random.randbytes(20 * size)

    def write(self, text):
        pass

    def close(self):
        pass


def test_it_finds_the_old_rate_and_after_an_update_the_new_one(monkeypatch):
    ports = []
    monkeypatch.setattr(
        link.serial, "serial_for_url", lambda *a, **k: ports.append(Port(*a, **k)) or ports[0]
    )
    with link.open_link("COM5", 123_456) as wire:
        until(lambda: wire.receive(0.01))
        ports[0].head_baud = 123_456
        until(lambda: ports[0].baudrate == 123_456)
        wire.receive(0)
        until(lambda: wire.receive(0.01))


def test_an_update_can_leave_one_unusual_rate_for_another(monkeypatch):
    port = Port("COM5", 0)
    port.head_baud = 400_000

    def opened(name, baudrate, **_):
        assert name == "COM5"
        port.baudrate = baudrate
        return port

    monkeypatch.setattr(link.serial, "serial_for_url", opened)
    with link.open_link("COM5@400000", 123_456) as wire:
        until(lambda: wire.receive(0.01))
        for baud in (123_456, 400_000):  # on trial, and after a trial that has failed
            port.head_baud = baud
            until(lambda: port.baudrate == port.head_baud)


def test_a_rate_that_no_head_has_is_refused():
    with pytest.raises(InputError, match=r"COM5@9600: the rate must be at least 57,?600, not 9600"):
        link.open_link("COM5@9600", 921_600)


@pytest.mark.parametrize(
    "hear",
    [lambda ms: (0, False), lambda ms: (99 * (ms == 5), False), lambda ms: (90, ms % 80 == 0)],
    ids=["silence", "a burst as the head boots", "a very noisy line"],
)
def test_the_rate_stays(hear):
    tried = []
    search = RateSearch(921_600, tried.append)
    for ms in range(5000):
        search.add(*hear(ms), ms / 1000)
    assert tried == []


def test_in_lasting_noise_it_keeps_coming_back_to_the_rate_that_worked():
    tried = []
    search = RateSearch(921_600, tried.append)
    for ms in range(3000):
        search.add(90, False, ms / 1000)
    assert set(tried[1::2]) == {921_600} and {57_600, 3_000_000} < set(tried[::2])
