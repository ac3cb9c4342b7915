from pathlib import Path

import pytest

from eelbot.common.errors import InputError
from eelbot.hil.rig import Tolerances, load_rig
from eelfw.boards.node.rig_lines import FROM_BOARD, pack, unpack
from support.paths import ROOT

CAN = '[can]\ninterface = "virtual"\nbus1 = 0\nbus2 = 1\n'


def board(node=1, kind="motors", more=""):
    return f'[[board]]\nnode = {node}\nkind = "{kind}"\n{more}\n'


VIRTUAL = board(more="virtual = true")
PORT = 'port = "COM5"'


@pytest.mark.parametrize(
    "text, message",
    [
        ("", "board: missing"),
        ("format = 2\n" + VIRTUAL, "format"),
        (board(), "a real board needs [can]"),
        (CAN + VIRTUAL, "virtual boards use no adapters"),
        (CAN + board(2) + VIRTUAL, "real and virtual boards cannot share a rig"),
        (CAN + board(2) + board(1, "serial", PORT), "real motors need real time"),
        (CAN + board(0, "serial", PORT), "the head's sensors cannot be simulated"),
        (CAN + board(1, "serial"), "needs its port"),
        (CAN + board(1, "motors", PORT), "only a real serial board"),
        (CAN + board(1, "serial", PORT) + board(2, "serial", PORT), "another board has this port"),
        (CAN.replace("= 1", "= 0") + board(), "each bus needs a channel of its own"),
        (CAN.replace("virtual", "sockcan") + board(), "did you mean socketcan?"),
        ('robot_file = "robots\\new.toml"\n' + VIRTUAL, "line 1: robot_file: a backslash in"),
        ('robot_file = "C:\\Users\\r.toml"\n' + VIRTUAL, "a backslash in double quotes"),
        (CAN + board(1, "serial", "port = /dev/ttyACM0"), "straight quotes"),
        (CAN + board(1, "serial", "port = 5"), "line 8: board[1].port: must be text in quotes"),
        (VIRTUAL * 2, "listed twice"),
        (board(7, more="virtual = true"), "is node 7, but the robot has 6 nodes"),
        ('robot_file = "r.toml"\n[robot]\n' + VIRTUAL, "either this or [robot]"),
        ("[robot]\nvertebrae = 1\n" + VIRTUAL, "line 2: robot.vertebrae"),
        ("[tolerances]\ntick = 5\n" + VIRTUAL, "did you mean tick_us?"),
    ],
)
def test_what_cannot_work_is_refused(tmp_path, text, message):
    (tmp_path / "rig.toml").write_text(text)
    with pytest.raises(InputError, match=r"rig\.toml") as refusal:
        load_rig(tmp_path / "rig.toml")
    assert message in str(refusal.value)


def test_the_robot_file_is_found_beside_the_rig_unless_another_is_given(tmp_path):
    (tmp_path / "Mine.toml").write_text("vertebrae = 8")
    (tmp_path / "other.toml").write_text("vertebrae = 4")
    (tmp_path / "rig.toml").write_text('robot_file = "Mine.toml"\n' + VIRTUAL)
    assert load_rig(tmp_path / "rig.toml").robot.vertebrae == 8
    assert load_rig(tmp_path / "rig.toml", tmp_path / "other.toml").robot.vertebrae == 4


def test_a_rig_from_windows_means_the_same_here(tmp_path):
    (tmp_path / "Jörg's robots").mkdir()
    (tmp_path / "Jörg's robots/new.toml").write_text("vertebrae = 8")
    text = (
        'robot_file = "Jörg\'s robots\\\\new.toml"\n' + CAN + board(1, "serial", "port = 'COM12 '")
    )
    (tmp_path / "rig.toml").write_text(text, "utf-8-sig", newline="\r\n")
    rig = load_rig(tmp_path / "rig.toml")
    assert (rig.robot.vertebrae, rig.boards[1].port) == (8, "COM12")


def test_the_rigs_that_ship(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    virtual, bench = load_rig(Path("virtual")), load_rig(ROOT / "hil/bench.toml")
    assert virtual.is_virtual and {b.kind for b in virtual.boards.values()} == {"motors", "serial"}
    assert bench.is_real_time and bench.tolerances == Tolerances(clock_error_ms=1)


def test_a_serial_line_holds_no_ctrl_c_and_shows_any_damage():
    values = (3, 1, 3, -3, 0x303, 4096, -4096, 13)
    line = pack(FROM_BOARD, *values)
    assert line.isprintable() and unpack(FROM_BOARD, line) == values
    for at in range(len(line.rstrip("=")) - 1):
        for damaged in (line[:at] + line[at + 1 :], line[:at] + "7" + line[at + 1 :]):
            if damaged != line:
                with pytest.raises(ValueError):
                    unpack(FROM_BOARD, damaged)
