"""`eel flash`, the real mpremote and the real loader, on virtual boards."""

import contextlib
import dataclasses
import json
import os
import random
import signal
import subprocess
import threading
import time

import pytest

from eelbot import load_robot
from eelbot.deploy import survey
from eelbot.deploy.bundle_folder import write_bundle
from eelbot.deploy.flashing import flash_board
from eelbot.deploy.pin_file import load_pin_file
from eelbot.deploy.repl import Repl
from eelbot.model.robot.carried import CARRIED, carried_file
from eelfw.service.slots import ROBOT
from eelfw.service.store import Store
from support.flashed import (
    RUNS,
    FileFlash,
    fill_idle_slot,
    flashed,
    slots_of,
    stub_bundle,
    virtual_bundle,
)
from support.shell import EEL, eel_here, one_line
from support.virtual import InstrumentedBoard

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("micropython")]

CALIBRATION = [8, 1, 1500]
FILL = """
with open("mine.dat", "wb") as file:
    file.seek((__import__("os").statvfs("/flash")[3] - {spare}) * 512)
"""


@pytest.fixture
def old():
    return stub_bundle()


@pytest.fixture
def new():
    return stub_bundle(RUNS + f"NOISE = {random.Random(1).randbytes(4500)}")  # to fill three pages


@pytest.fixture
def new_loader():
    return stub_bundle(loader_tail="\nNEWER = 1\n")


@pytest.fixture
def board(tmp_path, old):
    """Node 2, calibrated, and running the old version."""
    Store(FileFlash(flashed(tmp_path, old, 2)), 0).save(CALIBRATION)
    with InstrumentedBoard(tmp_path, speed=10) as board:
        board.wait_for("eel: running")
        yield board


@pytest.fixture
def blank(tmp_path):
    with InstrumentedBoard(tmp_path, speed=10) as board:
        board.wait_for(">>> ")
        yield board


def on(board, code):
    repl = Repl(board.port, threading.Event())
    repl.wake(20)
    return repl.run([code], 60).strip()


def after_power_cycle(board):
    """What it prints, up to running or a prompt."""
    board.power_off()
    start = len(board.printed)
    board.power_cycle()
    wait_until(lambda: board.printed[start:].endswith(("eel: running\n", ">>> ")))
    return board.printed[start:]


def wait_until(condition):
    deadline_s = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline_s
        time.sleep(0.002)


def runs(bundle, node=2):
    return f"eel: node {node} version {bundle.version:08x}\neel: running\n"


def calibration(folder):
    return Store(FileFlash(folder), 0).items


def volume(folder):
    """All but the container."""
    return (folder / "flash.bin").read_bytes()[: 64 * 512]


@pytest.mark.parametrize("option", ["--head", "--node=3"])
def test_a_bare_board_then_boots_the_real_firmware(tmp_path, option):
    bundle, node = virtual_bundle(), 0 if option == "--head" else 3
    write_bundle(bundle, tmp_path / "bundle")
    with InstrumentedBoard(tmp_path) as board:
        words = "flash", option, "--port", board.port, "--bundle", tmp_path / "bundle"
        if not node:
            assert "carries no robot file; build it with --robot" in one_line(eel_here(*words), 2)
        result = eel_here(*words, "--robot", os.devnull)
        assert result.returncode == 0, result.stdout
        assert result.stdout.endswith(f"  ok      runs {bundle.version:08x}, had none\n")
        assert after_power_cycle(board) == runs(bundle, node)
        assert board.violations == []


def test_three_boards_with_the_middle_one_silent(tmp_path, new):
    write_bundle(new, tmp_path / "bundle")
    with contextlib.ExitStack() as stack:
        boards = [stack.enter_context(InstrumentedBoard(tmp_path / str(n), 10)) for n in range(3)]
        boards[1].is_silent = True
        rows = (f"[[board]]\nnode = {n}\nport = '{one.port}'\n" for n, one in enumerate(boards))
        (tmp_path / "robot.toml").write_text("".join(rows))
        options = ["--robot", tmp_path / "robot.toml", "--bundle", tmp_path / "bundle"]
        result = eel_here("flash", *options, "--timeout", 3, "--json")
        errors = [one["error"] for one in json.loads(result.stdout)["boards"]]
        assert errors == [None, "was silent for 3 s", None]
        assert (result.returncode, result.stderr) == (1, "eel: not flashed: node 1\n")
        assert [after_power_cycle(boards[n]) for n in (0, 2)] == [runs(new, 0), runs(new, 2)]


def test_a_new_version_needs_no_room_and_keeps_the_calibration(tmp_path, board, old, new):
    on(board, FILL.format(spare=0))
    before = volume(tmp_path)
    result = flash_board(new, 2, board.port)
    assert (result.error, result.version_before) == (None, f"{old.version:08x}")
    assert after_power_cycle(board) == runs(new)
    assert (calibration(tmp_path), volume(tmp_path)) == (CALIBRATION, before)


def test_a_new_loader_on_a_full_volume_changes_nothing(tmp_path, board, old, new_loader):
    on(board, FILL.format(spare=3))
    before = (tmp_path / "flash.bin").read_bytes()
    needed = -(-len(new_loader.loader["eelboot.mpy"]) // 512) * 512
    error = flash_board(new_loader, 2, board.port).error
    assert f"full: {needed:,} bytes are needed, 1,536 are" in error
    board.wait_for(runs(old), count=2)
    assert (tmp_path / "flash.bin").read_bytes() == before


def test_a_first_install_needs_the_end_of_the_volume(tmp_path, blank, new):
    on(blank, FILL.format(spare=200))
    before = (tmp_path / "flash.bin").read_bytes()
    assert "its file system is full" in flash_board(new, 1, blank.port).error
    assert (tmp_path / "flash.bin").read_bytes() == before
    on(blank, "import os\nwith open('x', 'w') as f: f.write('x')\nos.remove('mine.dat')")
    assert "a file lies in the last 128 kB" in flash_board(new, 1, blank.port).error


def test_the_users_files_stay(blank, new):
    files = {"main.py": "print('mine')", "main_1.py": "older", "eelfw.py": "raise OSError"}
    on(blank, f"for n, t in {files}.items():\n  with open(n, 'w') as f: f.write(t)")
    result = flash_board(new, 1, blank.port)
    assert (result.error, result.notes) == (None, ["its own main.py is kept as main_2.py"])
    kept = on(blank, "for n in ('main_2.py', 'main_1.py', 'eelfw.py'): print(open(n).read())")
    assert kept.splitlines() == list(files.values())


# Three pages of the image; then the record: the trial, its boot, its end, and the switch.
# A record is short, so the half page that a cut leaves has all of it. test_slots.py tears those.
@pytest.mark.parametrize("write", [2, 4, 6, 7])
def test_a_cut_leaves_a_whole_version_and_the_calibration(tmp_path, board, old, new, write):
    assert len(new.image("node")) // 2048 == 2
    board.cut_power_at_write(write, unplug=True)
    assert not flash_board(new, 2, board.port).ok
    assert not board.is_powered
    assert after_power_cycle(board) == runs(new if write == 7 else old)
    assert calibration(tmp_path) == CALIBRATION


def test_the_calibration_outlives_a_cut_that_ruins_the_volume(tmp_path, board, new_loader):
    board.cut_power_at_write(4, unplug=True, is_readable=True)
    assert not flash_board(new_loader, 2, board.port).ok
    with (tmp_path / "flash.bin").open("r+b") as file:
        file.write(b"\xff" * 2048)  # The worst that this cut can do: FAT's page is left erased.
    assert "eel:" not in after_power_cycle(board)
    result = flash_board(new_loader, 2, board.port)
    assert result.notes == ["found the calibration of an earlier install, and kept it"]
    assert (after_power_cycle(board), calibration(tmp_path)) == (runs(new_loader), CALIBRATION)


def test_a_loader_is_replaced_even_after_a_cut_in_its_renaming(board, old, new_loader):
    on(board, "import os; os.rename('eelboot.mpy', 'eelnext.mpy')")
    assert after_power_cycle(board) == runs(old)
    assert flash_board(new_loader, 2, board.port).error is None
    code = "import eelboot, os; print(eelboot.NEWER, sorted(os.listdir()))"
    assert on(board, code) == "1 ['boot.py', 'eelboot.mpy', 'eelslots.bin', 'main.py']"


def test_another_nodes_calibration_is_never_applied_unasked(tmp_path, board, old, new):
    assert "is node 2, and holds its calibration" in flash_board(new, 3, board.port).error
    board.wait_for(runs(old), count=2)
    result = flash_board(new, 3, board.port, "keep")
    assert (result.notes, calibration(tmp_path)) == (
        ["was node 2; its calibration is kept"],
        CALIBRATION,
    )
    result = flash_board(new, 0, board.port, "erase")
    assert (result.notes, calibration(tmp_path)) == (["was node 3; its calibration is erased"], [])
    assert after_power_cycle(board) == runs(new, 0)


@pytest.mark.parametrize(
    ("lie", "message"),
    [
        (("it.version[:3]", "(1, 28, 0)"), "runs MicroPython 1.28.0; install 1.29"),
        (("os.uname().machine", "'PYBv1.1 with STM32F405RG'"), "the chip must be an STM32G4"),
        (("", ""), "cannot run a bundle that is built for armv7emsp"),
    ],
)
def test_the_wrong_board_is_left_alone(blank, new, monkeypatch, lie, message):
    monkeypatch.setattr(survey, "_IDENTIFY", survey._IDENTIFY.replace(*lie))
    writes = blank.page_writes
    assert message in flash_board(dataclasses.replace(new, arch="armv7emsp"), 1, blank.port).error
    assert blank.page_writes == writes


def test_the_pin_file_names_the_chip_and_its_pages(blank, new, monkeypatch):
    pins = load_pin_file().text.replace('"STM32G4"', '"STM32H7"').replace("2048", "131_072")
    carried = {CARRIED: carried_file(load_robot({"boards": {"pins": "h7.py"}}), pins)}
    bundle = dataclasses.replace(new, files={role: carried | new.files[role] for role in new.files})
    assert "the chip must be an STM32H7" in flash_board(bundle, 1, blank.port).error
    other_chip = survey._IDENTIFY.replace("os.uname().machine", "'NUCLEO_H743ZI with STM32H743'")
    monkeypatch.setattr(survey, "_IDENTIFY", other_chip)
    result = flash_board(bundle, 1, blank.port)
    assert result.ok and "its flash has large pages" in result.notes[0]


def test_eel_flash_keeps_the_old_version_if_the_new_one_crashes(board, old):
    error = flash_board(stub_bundle("1 / 0"), 2, board.port).error
    assert error == (
        "the bundle did not come up (ZeroDivisionError: divide by zero); "
        f"it goes back to {old.version:08x}"
    )
    assert after_power_cycle(board) == runs(old)


@pytest.mark.parametrize(
    ("start", "cause"),
    [
        ("def start(boot):\n    raise ValueError", "hard"),
        ("def start(boot):\n    pass", "hard"),
        ("raise SystemExit", "hard"),
        ("hog = []\nwhile True:\n    hog.append(bytearray(9999))", "hard"),
        # A long loop, since the model spends its time on each turn, and 8 s of them must pass.
        pytest.param("while True:\n" + 100 * "    globals().get(0)\n", "watchdog", id="spin"),
    ],
)
def test_a_bundle_that_does_not_come_up_is_rolled_back(tmp_path, board, old, start, cause):
    bad = stub_bundle(start)
    board.power_off()
    assert fill_idle_slot(tmp_path, bad, 2).begin_trial()
    board.reset()
    board.wait_for(runs(old), count=2)
    assert f"version {bad.version:08x} on trial" in board.printed
    assert (board.boots, slots_of(tmp_path, 2).is_on_trial) == (["power", "hard", cause], False)


@pytest.mark.parametrize("after", ["", "with open('eelslots.bin', 'w') as f: f.seek(128 * 1024)"])
def test_the_loader_keeps_off_blocks_that_are_not_its_own(tmp_path, board, after):
    on(board, f"import os\nos.remove('eelslots.bin')\n{after}")
    board.power_off()
    slots_of(tmp_path, 2).request_boot(ROBOT)  # A boot would strike this out.
    writes = board.page_writes
    assert "eel: cannot boot: eelslots.bin is gone, has moved" in after_power_cycle(board)
    assert board.page_writes == writes


def test_the_repl_can_mount_the_bundle_but_not_write_to_it(board, old):
    code = """
import eelboot
eelboot.mount()
boot = eelboot.mount()
import eelfw.boards.start
with open(boot["root"] + "/settings.jsonl") as file:
    print(boot["version"], len(file.read()), eelfw.boards.start.start.__name__)
for name, mode in (("/eel/settings.jsonl", "w"), ("/eel/none", "r")):
    try:
        open(name, mode)
    except OSError as error:
        print(error.errno)
"""
    size = len(old.files["node"]["settings.jsonl"])
    assert on(board, code).split() == [str(old.version), str(size), "start", "30", "2"]


def test_ctrl_c_leaves_no_mpremote_behind(tmp_path, board, old, new):
    write_bundle(new, tmp_path / "bundle")
    command = [*EEL, "flash", "--node=2", f"--port={board.port}", f"--bundle={tmp_path}/bundle"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, process_group=0) as process:
        wait_until(lambda: "raw REPL" in board.printed)
        board.is_silent = True  # mpremote now waits for ever.
        process.send_signal(signal.SIGINT)
        assert "FAILED  interrupted" in process.communicate(timeout=30)[0]
    assert process.returncode == 130
    with pytest.raises(ProcessLookupError):
        os.killpg(process.pid, 0)
    assert after_power_cycle(board) == runs(old)
