"""A power cut in the middle of a page leaves the old or the new, and a board that still boots."""

import runpy
import sys
import tarfile
import threading
import types
from pathlib import Path

import pytest
import unicorn
from unicorn import arm_const

import eelfw
from eelbot.deploy.repl import Repl
from support.flashed import fill_idle_slot, flashed, stub_bundle, virtual_bundle
from support.live import until
from support.paths import ROOT
from support.virtual import InstrumentedBoard

RETURNS = "def start(boot): print('eel: running')"
OPEN = """
import eelboot
container = eelboot.Container()
slots, label = container.slots(2), container.label
flash = eelboot.PagedFlash(container.first_block)
settings, fault = eelboot.Store(flash, 0), eelboot.Store(flash, 2)
"""
VECTORS, VTOR, FLASH_REGISTERS, ECCR_AT = 0x20000000, 0xE000ED08, 0x40022000, 0x18
ECCD, ECCD2, ECCIE = 1 << 31, 1 << 29, 1 << 24  # from stm32g474xx.h


def ask(board, code):
    repl = Repl(board.port, threading.Event())
    repl.wake(20)
    return repl.run([OPEN + code], 20).strip()


@pytest.mark.slow
@pytest.mark.parametrize(
    "write, read, found",
    [
        # The tear comes after 1,024 bytes, so a short record is whole by then.
        ("settings.save([7])", "settings.items", "[7]"),
        ("settings.save([7] * 300)", "settings.items", "[5]"),
        ("fault.save([7] * 300)", "fault.items", "[]"),
        ("label.save([3] * 300)", "label.items", "[2]"),
        ("slots.request_boot(2)", "slots.active", "1"),
        ("slots.write_page(0, slots.read(1, 0, 14))", "slots.version(0)", "None"),
    ],
)
def test_a_board_boots_with_a_torn_page_and_can_write_it_again(tmp_path, write, read, found):
    with InstrumentedBoard(flashed(tmp_path, stub_bundle(RETURNS), 2), speed=20) as board:
        board.wait_for(">>> ")
        ask(board, "settings.save([5])")
        board.cut_power_at_write(1)
        board.write(b"\x01" + (OPEN + write).encode() + b"\x04")
        until(lambda: not board.is_powered)
        runs = board.printed.count("eel: running")
        board.power_cycle()
        board.wait_for("eel: running", runs + 1, timeout_s=10)
        assert ask(board, f"print({read})") == found
        assert ask(board, f"{write}; {write}; print('written')") == "written"
        assert board.violations == []


@pytest.mark.slow
def test_behind_the_loader_of_release_0_1_the_bundle_survives_a_torn_page_itself(tmp_path):
    with tarfile.open(ROOT / "tests/specimens/0.1/virtual_boards.tar.xz") as archive:
        (tmp_path / "flash.bin").write_bytes(archive.extractfile("node/flash.bin").read())
    assert fill_idle_slot(tmp_path, virtual_bundle(), 1).switch()
    with InstrumentedBoard(tmp_path, speed=20) as board:
        board.wait_for("eel: running")
        Repl(board.port, threading.Event()).wake(20)
        board.cut_power_at_write(1)
        tear_settings = "f = pyb.Flash(start=0); f.writeblocks(76, bytes(2048)); f.ioctl(3, 0)"
        board.write(b"\x01import pyb; " + tear_settings.encode() + b"\x04")
        until(lambda: not board.is_powered)
        runs = board.printed.count("eel: running")
        board.power_cycle()
        board.wait_for("eel: running", runs + 1, timeout_s=10)
        assert board.violations == []


def installed_handler(monkeypatch, table):
    memory = {VTOR: table}
    monkeypatch.setitem(sys.modules, "machine", types.SimpleNamespace(mem32=memory))
    runpy.run_path(str(Path(eelfw.__path__[0], "boards", "ecc.py")))["tolerate_torn_pages"]()
    del memory[VTOR]
    return memory


def test_on_a_cortex_m4_the_handler_clears_the_flags_and_returns(monkeypatch):
    words = installed_handler(monkeypatch, VECTORS)
    assert {(address - VECTORS) // 4 for address in words} == {2, 7, 8, 9, 10}  # NMI, and reserved
    cpu = unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB | unicorn.UC_MODE_MCLASS)
    cpu.ctl_set_cpu_model(arm_const.UC_CPU_ARM_CORTEX_M4)
    cpu.mem_map(VECTORS, 0x1000)
    for address, word in words.items():
        cpu.mem_write(address, word.to_bytes(4, "little"))
    written, back = [], VECTORS + 0x800

    def note_write(_cpu, offset, size, value, _):
        written.append((offset, size, value))

    cpu.mmio_map(FLASH_REGISTERS, 0x1000, lambda *_: ECCD | ECCD2 | ECCIE, None, note_write, None)
    cpu.reg_write(arm_const.UC_ARM_REG_LR, back | 1)
    cpu.emu_start(words[VECTORS + 8], back, count=10)
    assert cpu.reg_read(arm_const.UC_ARM_REG_PC) == back
    assert written == [(ECCR_AT, 4, ECCD | ECCD2 | ECCIE)]


def test_a_vector_table_in_flash_is_left_alone(monkeypatch):
    assert installed_handler(monkeypatch, 0x08000000) == {}
