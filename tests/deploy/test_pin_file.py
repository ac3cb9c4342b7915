"""A pin file as people edit and save it."""

import pytest

from eelbot.common.errors import InputError
from eelbot.deploy.modules import firmware_sources
from eelbot.deploy.pin_file import read_pin_file

STOCK = firmware_sources()["eelfw.boards.pins.nucleo_g474re"]


def test_a_copy_from_windows_is_the_same_text(tmp_path):
    text = "# Carte de Jörg\n" + STOCK.replace("20_000", "20 * 1000")
    (tmp_path / "mine.py").write_text(text, "utf-8-sig", newline="\r\n")
    assert read_pin_file(tmp_path / "mine.py", STOCK) == text


@pytest.mark.parametrize(
    "old, new, encoding, message",
    [
        ("", "", "utf-16", ", line 1: not UTF-8"),
        ("20_000", "20,000", "utf-8", ", line 4: PWM_HZ must be one whole number"),
        ("20_000", "20.000", "utf-8", ", line 4: PWM_HZ must be one whole number"),
        ('"B10"', "\u201cB10\u201d", "utf-8", r", line \d+: invalid character"),
        ('"B10"', "B10", "utf-8", r", line \d+: B10 is not defined"),
        ("ENABLE", "enable", "utf-8", ": ENABLE is missing"),
    ],
)
def test_a_slip_is_found_before_any_board_is_flashed(tmp_path, old, new, encoding, message):
    (tmp_path / "mine.py").write_text(STOCK.replace(old, new), encoding)
    with pytest.raises(InputError, match=rf"mine\.py{message}"):
        read_pin_file(tmp_path / "mine.py", STOCK)
