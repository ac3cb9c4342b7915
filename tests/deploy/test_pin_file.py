"""A pin file as people edit and save it."""

import re
import subprocess

import pytest

from eelbot import load_robot
from eelbot.common.errors import InputError
from eelbot.deploy.bundle import build_bundle
from eelbot.deploy.modules import firmware_sources
from eelbot.deploy.pin_file import load_pin_file

STOCK = firmware_sources()["eelfw.boards.pins.nucleo_g474re"]


def test_a_copy_from_windows_is_the_same_text(tmp_path):
    text = "# Carte de Jörg\n" + STOCK.replace("20_000", "20 * 1000")
    (tmp_path / "mine.py").write_text(text, "utf-8-sig", newline="\r\n")
    assert load_pin_file("mine.py", tmp_path).text == text


@pytest.mark.parametrize(
    "old, new, encoding, message",
    [
        ("", "", "utf-16", ", line 1: not UTF-8"),
        ("20_000", "20,000", "utf-8", ", line 8: PWM_HZ must be one whole number"),
        ("20_000", "20.000", "utf-8", ", line 8: PWM_HZ must be one whole number"),
        ('"B10"', "\u201cB10\u201d", "utf-8", r", line \d+: invalid character"),
        ('"B10"', "B10", "utf-8", r", line \d+: B10 is not defined"),
        ("ENABLE", "enable", "utf-8", ": ENABLE is missing"),
        ("ARCH = ", "arch = ", "utf-8", ": ARCH is missing"),
        ('= "armv7emsp"', '= "x64"', "utf-8", ', line 4: ARCH must be "armv7emsp" or "armv7emdp"'),
        ('"STM32G4"', "4", "utf-8", ", line 3: CHIP must be a name in quotes"),
        ("2048", "2 * 1024", "utf-8", ", line 5: FLASH_PAGE_BYTES must be one whole number"),
    ],
)
def test_a_slip_is_found_before_any_board_is_flashed(tmp_path, old, new, encoding, message):
    (tmp_path / "mine.py").write_text(STOCK.replace(old, new), encoding)
    with pytest.raises(InputError, match=rf"mine\.py{message}"):
        load_pin_file("mine.py", tmp_path)


def names_on_the_board(pins):
    names = {}
    exec(pins.board_source(), names)
    del names["__builtins__"]
    return names


def test_a_file_of_release_0_1_gives_a_board_what_the_stock_file_does(tmp_path):
    old = re.sub(r"(?m)^(CHIP|ARCH|FLASH_PAGE_BYTES) = .*\n", "", STOCK)
    old = re.sub(r"(?ms)^SET_BITS = .*?^\)", "SET_BITS = [(0x40007008, 1 << 14)]", old)
    (tmp_path / "old.py").write_text(old)
    pins, stock = load_pin_file("old.py", tmp_path), load_pin_file()
    assert (pins.chip, pins.arch, pins.flash_page_bytes) == ("STM32G4", "armv7emsp", 2048)
    assert names_on_the_board(pins) == names_on_the_board(stock)
    assert "CHIP" not in names_on_the_board(stock)  # Each name would stay in the board's heap.


@pytest.mark.parametrize("chip, added", [("STM32G4", 3), ("STM32G474", 3), ("STM32H7", 0)])
def test_only_a_g4_gets_the_clocks_that_its_file_leaves_out(tmp_path, chip, added):
    text = re.sub(r"(?ms)^SET_BITS = .*?^\)", "SET_BITS = [(8, 1)]", STOCK)
    (tmp_path / "own.py").write_text(text.replace('"STM32G4"', f'"{chip}"'))
    assert len(names_on_the_board(load_pin_file("own.py", tmp_path))["SET_BITS"]) == 1 + added


def test_a_file_of_release_0_1_may_make_its_bits_a_const(tmp_path, micropython):
    old = re.sub(r"(?m)^(CHIP|ARCH|FLASH_PAGE_BYTES) = .*\n", "", STOCK)
    old = re.sub(r"(?ms)^SET_BITS = .*?^\)", "SET_BITS = const(((8, 1),))", old)
    (tmp_path / "old.py").write_text(old)
    (tmp_path / "own.py").write_text(load_pin_file("old.py", tmp_path).board_source())
    words = [micropython, "-c", "import own; print(own.SET_BITS[0], len(own.SET_BITS))"]
    assert subprocess.check_output(words, cwd=tmp_path, text=True) == "(8, 1) 4\n"


@pytest.mark.slow
def test_a_cortex_m7_board_needs_only_its_pin_file(tmp_path):
    text = STOCK.replace('"STM32G4"', '"STM32H7"').replace('= "armv7emsp"', '= "armv7emdp"')
    (tmp_path / "h7.py").write_text(re.sub(r"(?ms)^SET_BITS = .*?^\)", "SET_BITS = ()", text))
    bundle = build_bundle(load_robot({"boards": {"pins": str(tmp_path / "h7.py")}}))
    assert (bundle.arch, bundle.pins.chip) == ("armv7emdp", "STM32H7")
    assert names_on_the_board(bundle.pins)["SET_BITS"] == ()
    for role, files in bundle.files.items():
        assert files["robot_code.mpy"][2] >> 2 == 8 and bundle.image(role)
