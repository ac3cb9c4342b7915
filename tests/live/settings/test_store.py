"""A board's flash, with the power cut at every byte."""

import binascii
import struct

import pytest

from eelbot import load_robot
from eelbot.model.robot.settings import ADJUSTABLE, board_settings
from eelfw.core.can import codes
from eelfw.core.settings import MotorSettings, Settings
from eelfw.core.settings_table import OF_A_MOTOR, OF_THE_HEAD
from eelfw.service.flash import PAGE_BYTES, Flash
from eelfw.service.settings import StoredSettings
from eelfw.service.store import Store


class PowerCut(Exception):
    pass


class CutFlash(Flash):
    """Erases from the start of the page, then writes, for as many bytes as the power lasts."""

    lasts = None

    def write(self, page, data):
        if self.lasts is None:
            return super().write(page, data)
        old = self.read(page)
        erased = min(self.lasts, len(data))
        self.pages[page] = (
            bytes(data[: self.lasts - erased])
            if erased == len(data)
            else b"\xff" * erased + old[erased:]
        )
        raise PowerCut


@pytest.mark.parametrize("earlier_saves", [0, 1, 2, 3])
def test_a_cut_at_any_byte_leaves_the_old_list_or_the_new(earlier_saves):
    old, new, outcomes = [7, -8, 9] if earlier_saves else [], [1, 2, 3, 4], []
    for lasts in range(61):
        flash = CutFlash()
        for _ in range(earlier_saves):
            Store(flash, 0).save(old)
        flash.lasts = lasts
        with pytest.raises(PowerCut):
            Store(flash, 0).save(new)
        after = Store(flash, 0)
        assert after.state != codes.STORE_LOST
        outcomes.append(after.items)
    assert outcomes == [old] * 60 + [new]


def record(version, number, items):
    body = b"EEL" + struct.pack(f"<BIH{len(items)}i", version, number, len(items), *items)
    return body + struct.pack("<I", binascii.crc32(body))


def test_format_1_is_read_and_a_later_format_is_not_guessed_at():
    flash = Flash()
    flash.pages[0] = record(1, 5, [0, 2, 1234])
    assert (Store(flash, 0).state, Store(flash, 0).items) == (codes.STORE_SAVED, [0, 2, 1234])
    flash.pages[1] = record(2, 6, [0, 2, 999])
    assert (Store(flash, 0).state, Store(flash, 0).items) == (codes.STORE_LOST, [])


def test_no_flipped_bit_is_believed():
    good = record(1, 1, [0, 1, 3000])
    for bit in range(8 * len(good)):
        flash = Flash()
        flash.pages[0] = (int.from_bytes(good) ^ 1 << bit).to_bytes(len(good))
        assert Store(flash, 0).items == []


def node_settings(flash):
    """What a node makes of its flash, and its first motor's settings."""
    board, motors = board_settings(load_robot(), 1)
    motors = [MotorSettings(motor) for motor in motors]
    return StoredSettings(flash, Settings(board), motors), motors[0]


def test_a_page_that_does_not_keep_its_bytes_is_reported():
    flash = Flash()
    flash.write = lambda page, data: None
    values, motor = node_settings(flash)
    values.stage(0, 1, 123)
    assert (values.commit(), motor.kp_v_per_rad) == (codes.REPLY_NOT_STORED, 4000)


def test_a_stored_set_with_one_bad_value_is_dropped_whole():
    flash = Flash()
    flash.pages[0] = record(1, 1, [0, 1, 3000, 0, 2, 99_999])
    values, motor = node_settings(flash)
    assert (values.state, motor.kp_v_per_rad) == (codes.STORE_LOST, 4000)


def test_every_setting_of_a_node_fits_a_page():
    assert len(record(1, 1, [0] * 3 * 6 * len(OF_A_MOTOR))) <= PAGE_BYTES


@pytest.mark.parametrize("name, lowest, highest", OF_A_MOTOR + OF_THE_HEAD)
def test_the_robot_file_has_the_firmwares_ranges(name, lowest, highest):
    table, key, scale = ADJUSTABLE[name]
    rules = type(getattr(load_robot(), table)).model_fields[key].metadata
    assert (round(rules[0].ge * scale), round(rules[1].le * scale)) == (lowest, highest)
