"""The head's serial link, byte by byte."""

import binascii

import pytest

from eelbot import load_robot
from eelbot.model.robot.settings import board_settings
from eelbot.protocol.frames import OPERATOR_ACTION
from eelbot.protocol.pilot import UNTIMED, Pilot, with_crc
from eelbot.sim.mcu import Mcu
from eelfw.core.can import codes
from support.pool import Pool, dbc, decoded


class Terminal:
    def __init__(self):
        mcu = Mcu(*board_settings(load_robot(), 0))
        mcu.boot(True, False)
        self.head = mcu.firmware
        self.head.io.motors.supply_adc, self.head.sensors.hull_pa = 50_000, 5000

    def type(self, data):
        """One tick with these bytes. Return what the main loop then writes."""
        serial = self.head.serial
        serial.rx[: len(data)], serial.rx_length = data, len(data)
        self.head.tick(1000 * self.head.uptime_ms)
        self.head.link.transmit()
        return bytes(serial.tx[: serial.tx_length])

    def listen(self, ticks):
        return b"".join(self.type(b"") for _ in range(ticks))

    def send(self, ident, data):
        self.type(b"t%03X%d%s\r" % (ident, len(data), data.hex().encode()))
        self.listen(20)

    def status(self, name):
        self.listen(20)
        return getattr(self.head.status, name)


def test_it_answers_what_an_slcan_tool_sends_to_open_a_port():
    assert Terminal().type(b"C\rS8\r\rO\rO\r") == b"\r" * 4


def test_closed_it_passes_nothing_up():
    terminal = Terminal()
    terminal.type(b"C\r")
    assert terminal.listen(40) == b""
    terminal.type(b"O\r")
    assert b"t0C08" in terminal.listen(40)


def test_its_lines_are_slcan_frames_that_the_dbc_decodes():
    lines = Terminal().listen(160).decode().split("\r")[:-1]
    names = set()
    for line in lines:
        message = dbc().get_message_by_frame_id(int(line[1:4], 16))
        assert (line[0], int(line[4]), len(line)) == ("t", message.length, 5 + 2 * message.length)
        names.add(message.name)
    periodic = {m.name for m in dbc().messages if m.senders == ["Head"] and m.cycle_time}
    assert names == periodic - {"HeadCurrentCut"}  # This pack does not sag.


@pytest.mark.parametrize(
    "pieces",
    [
        [b"t0000\r"],
        [b"t0002beEF\n"],
        [b"t00", b"00", b"\r"],
        [b"\xff\x00noise" * 5 + b"t0000\r"],
        [b"t1230\r" * 30 + b"t0000\r"],
    ],
)
def test_an_emergency_stop_always_gets_through(pieces):
    terminal = Terminal()
    for piece in pieces:
        terminal.type(piece)
    assert terminal.status("state") == codes.STATE_ESTOP


@pytest.mark.parametrize(
    "line",
    [
        b"t000",
        b"t0001",
        b"t000100ff",
        b"t00G0",
        b"t8000",
        b"t0009" + b"00" * 9,
        b"T000000000",
        b"?",
    ],
)
def test_a_bad_line_rings_the_bell_and_does_nothing(line):
    terminal = Terminal()
    assert terminal.type(line + b"\r") == b"\a"
    assert terminal.status("state") != codes.STATE_ESTOP


def test_the_crc_is_ccitt_false_over_identifier_and_payload():
    assert binascii.crc_hqx(b"123456789", 0xFFFF) == 0x29B1  # the catalogue's check value
    ident, data = with_crc(
        OPERATOR_ACTION, {"counter": 5, "vertebra": 0, **UNTIMED, "action": 3, "number": 1}
    )
    assert (ident, data[2:]) == (0x082, bytes.fromhex("c504000000"))
    assert data[:2] == binascii.crc_hqx(bytes.fromhex("8200c504000000"), 0xFFFF).to_bytes(
        2, "little"
    )


def test_no_single_wrong_bit_is_obeyed():
    terminal = Terminal()
    ident, data = with_crc(
        OPERATOR_ACTION,
        {"counter": 5, "vertebra": 0, **UNTIMED, "action": codes.ACTION_CLEAR, "number": 9},
    )
    for bit in range(8 * len(data)):
        terminal.send(ident, (int.from_bytes(data) ^ 1 << bit).to_bytes(len(data)))
    assert terminal.status("action_number") == 0
    terminal.send(ident, data)
    assert terminal.status("action_number") == 9


@pytest.mark.parametrize("step, is_taken", [(0, False), (1, True), (31, True), (32, False)])
def test_the_counter_must_rise(step, is_taken):
    terminal = Terminal()
    terminal.send(
        *with_crc(
            OPERATOR_ACTION, {"counter": 60, "vertebra": 0, **UNTIMED, "action": 0, "number": 0}
        )
    )
    terminal.send(
        *with_crc(
            OPERATOR_ACTION,
            {"counter": (60 + step) % 64, "vertebra": 0, **UNTIMED, "action": 3, "number": 9},
        )
    )
    assert (terminal.status("action_number") == 9) is is_taken


def test_a_repeated_action_acts_once():
    terminal = Terminal()
    terminal.send(
        *with_crc(
            OPERATOR_ACTION,
            {"counter": 1, "vertebra": 0, **UNTIMED, "action": codes.ACTION_CLEAR, "number": 9},
        )
    )
    terminal.send(0, b"")
    terminal.send(
        *with_crc(
            OPERATOR_ACTION,
            {"counter": 2, "vertebra": 0, **UNTIMED, "action": codes.ACTION_CLEAR, "number": 9},
        )
    )
    assert terminal.status("state") == codes.STATE_ESTOP


def test_after_silence_an_arm_that_was_still_repeating_is_refused():
    terminal = Terminal()
    terminal.send(
        *with_crc(
            OPERATOR_ACTION, {"counter": 1, "vertebra": 0, **UNTIMED, "action": 0, "number": 0}
        )
    )
    terminal.listen(500)
    terminal.send(
        *with_crc(
            OPERATOR_ACTION,
            {"counter": 2, "vertebra": 0, **UNTIMED, "action": codes.ACTION_ARM, "number": 1},
        )
    )
    assert terminal.status("action_result") == codes.RESULT_STALE_ARM


def test_at_full_speed_all_of_both_buses_goes_up():
    pool = Pool().run_to(2)
    assert not decoded(pool.frames, "HeadBuses")["link_dropped"].any()


def test_a_slow_link_drops_reports_but_never_the_status():
    pool = Pool(robot={"boards": {"link_baud": 115200}})
    pool.simulation.uplink = uplink = bytearray()
    pool.run_to(2)
    assert decoded(pool.frames, "HeadBuses")["link_dropped"].any()
    assert uplink.count(b"t0C0") == pytest.approx(100, abs=1)


@pytest.mark.parametrize("offset_ms", range(2))
def test_an_operator_on_bus_2_loses_no_frame_of_its_bursts(offset_ms):
    pool, pilot = Pool([]), Pilot()
    pool.simulation.is_piloted = False
    for cycle in range(1, 50):
        pool.run_to(cycle * 0.02 + offset_ms / 1000)
        if cycle == 35:
            pilot.act("arm", cycle * 0.02)
        for frame in pilot.frames(cycle * 0.02):
            pool.simulation.external_frames.offer(2, frame)
    assert pool.state == "armed"
    assert pool.world.boards[0].io.bus2.overruns == 0
