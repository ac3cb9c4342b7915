"""A crash keeps its file, line and cause through the watchdog's reset and a power cycle."""

import pytest

from eelbot.deploy.modules import firmware_sources
from eelbot.live.settings.client import SettingsClient
from eelbot.protocol.frames import SETTING_REQUEST
from eelbot.protocol.pilot import with_crc
from eelbot.sim.connection import SimulatedConnection
from eelfw.core.can import codes
from support.flashed import fill_idle_slot, virtual_bundle
from support.pool import decoded

pytestmark = pytest.mark.slow
# The value of a request about a setting chooses the crash: one in compiled code, one in bytecode.
COMPILED = "eelfw.core.mailbox", "        self._requests.push_copy(frame)"
INTERPRETED = "eelfw.service.service", "        if kind == REQUEST_READ and key == IMU_KEY:"
EDITS = [
    (*COMPILED, "if frame.data[5] == 64: self.fault_motor = frame.data[5] << 28"),
    (*COMPILED, "for _ in range(30_000 * (frame.data[5] == 65)): self.fault_motor ^= 1"),
    (*INTERPRETED, "if request.value == 1: ()[0]"),
]


def line_of(module, line):
    return firmware_sources()[module].split("\n").index(line) + 1


@pytest.mark.parametrize("node", [0, 1])
@pytest.mark.parametrize(
    "value, place, text",
    [
        (64 << 6, COMPILED, "core/mailbox.py:{}: overflow"),
        (1, INTERPRETED, "service/service.py:{}: IndexError: tuple index out of range"),
    ],
    ids=["compiled", "interpreted"],
)
def test_a_board_tells_where_it_crashed(rig, node, value, place, text):
    pool, text = rig(node, edits=EDITS).run_to(1), text.format(line_of(*place))
    board, client = pool.boards[node], SettingsClient(SimulatedConnection(pool.simulation))
    assert client.read_crash(node) == ""
    request = {"number": 0, "request": 0, "key": 0, "motor": 1, "value": value}
    pool.simulation.send([with_crc(SETTING_REQUEST, request, node)])
    writes = board.page_writes
    pool.wait(0.8)
    assert (board.boots[-1], board.page_writes) == ("watchdog", writes)
    assert client.read_crash(node) == text
    pool.wait(4.2).simulation.power_cycle()
    assert pool.wait(1).state == "unhomed"
    assert decoded(pool.frames, f"Identity0{node}")["stored_fault"][-1] == codes.FAULT_EXCEPTION
    assert client.read_crash(node) == text


def test_compiled_code_that_runs_too_long_shows(rig):
    """A turn of its loop is 6 to 15 instructions, of one or two cycles at 170 MHz."""
    pool = rig(1, edits=EDITS).run_to(1)
    request = {"number": 0, "request": 0, "key": 0, "motor": 1, "value": 65 << 6}
    pool.simulation.send([with_crc(SETTING_REQUEST, request, 1)])
    longest_us = pool.watch(1.05, lambda: pool.backends[1].tick_us).max()
    assert 30_000 * 6 / 170 < longest_us < 30_000 * 30 / 170
    assert "the callback of timer 7 took longer than its period" in pool.boards[1].violations
    pool.boards[1].violations.clear()


def test_a_crash_on_trial_before_the_first_tick_is_told_by_the_old_version(rig, tmp_path):
    place = "eelfw.boards.wiring", "    _wire_drivers(board.drivers, pins)"
    text = firmware_sources()[place[0]].replace(place[1], "    ()[0]")
    pool = rig(1).run_to(1)
    pool.boards[1].power_off()
    bad = virtual_bundle(pool.robot, {place[0]: text})
    assert fill_idle_slot(tmp_path / "1", bad, 1).begin_trial()
    pool.boards[1].reset()
    client = SettingsClient(SimulatedConnection(pool.wait(2).simulation))
    assert client.read_crash(1).startswith(f"boards/wiring.py:{line_of(*place)}: IndexError")
