"""The real mpremote drives the virtual board, and its flash outlasts what a real one does."""

import contextlib
import hashlib
import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from eelbot.common.errors import InputError
from support.paths import ROOT
from support.virtual import InstrumentedBoard

pytestmark = pytest.mark.slow
PAGE = 2048
MAIN = """
import machine, time
print("up", machine.reset_cause())
try:
    while True:
        time.sleep_ms(5)
finally:
    print("interrupted")
"""


def mpremote(board, *words, timeout_s=30):
    command = [sys.executable, "-m", "mpremote", "connect", board.port, *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True, timeout=timeout_s)


def test_it_looks_like_the_stock_firmware(board):
    probe = "import os, sys; print(os.uname().machine, os.getcwd(), os.listdir(), sys.path); 1 / 0"
    done = mpremote(board, "exec", probe)
    assert done.returncode == 1
    assert done.stdout.splitlines() == [
        "NUCLEO_G474RE with STM32G474 /flash ['boot.py', 'main.py'] "
        "['', '.frozen', '/flash', '/flash/lib']",
        "Traceback (most recent call last):",
        '  File "<stdin>", line 1, in <module>',
        "ZeroDivisionError: divide by zero",
    ]


def test_a_copied_file_is_kept_in_the_folder(tmp_path):
    data = random.Random(1).randbytes(5000)
    (tmp_path / "data").write_bytes(data)
    with InstrumentedBoard(tmp_path) as board:
        assert mpremote(board, "fs", "cp", tmp_path / "data", ":data").returncode == 0
    with InstrumentedBoard(tmp_path) as board:
        assert hashlib.sha256(data).hexdigest() in mpremote(board, "sha256sum", "data").stdout


def test_main_runs_after_each_hard_reset_but_not_after_the_raw_repls_soft_one(board, tmp_path):
    (tmp_path / "main.py").write_text(MAIN)
    mpremote(board, "fs", "cp", tmp_path / "main.py", ":", "+", "reset")
    board.wait_for("up 2")
    assert mpremote(board, "exec", "print(machine.reset_cause())").stdout == "0\n"
    assert "interrupted" in board.printed
    board.power_cycle()
    board.wait_for("up 1")
    assert board.boots == ["power", "soft", "hard", "soft", "power"]
    assert "up 0" not in board.printed


def test_the_watchdog_outlasts_a_soft_reset(board):
    board.write(b"\x01w = machine.WDT(timeout=30000)\x04\x02\x04")
    board.wait_for("MicroPython v", count=4)
    assert board.boots == ["power", "soft", "watchdog"]


def test_the_watchdog_ends_a_loop_that_never_waits(board):
    board.write(b"\x01machine.WDT(timeout=100)\nwhile True: pass\x04")
    board.wait_for("MicroPython v", count=2)
    assert board.boots == ["power", "watchdog"]


def test_a_silent_board_leaves_mpremote_waiting(board):
    board.is_silent = True
    with pytest.raises(subprocess.TimeoutExpired):
        mpremote(board, "exec", "pass", timeout_s=1)
    assert board.boots == ["power"]


def test_a_power_cut_tears_the_page_being_written(board, tmp_path):
    board.cut_power_at_write(2, unplug=True, is_readable=True)
    write = "f = pyb.Flash(start=0); f.writeblocks(200, b'x' * 3 * 2048); f.ioctl(3, 0)"
    assert mpremote(board, "exec", write).returncode == 1
    assert not board.is_powered
    pages = (tmp_path / "flash.bin").read_bytes()[200 * 512 :][: 3 * PAGE]
    assert pages == b"x" * (PAGE + PAGE // 2) + b"\xff" * (PAGE + PAGE // 2)
    board.power_cycle()
    assert mpremote(board, "exec", "print(6 * 7)").stdout == "42\n"


@pytest.mark.parametrize("wait_ms, left", [(0, b"a"), (1100, b"\xff"), (6000, b"b")])
def test_a_page_that_is_not_synced_is_first_erased_and_only_later_written(
    board, tmp_path, wait_ms, left
):
    board.write(
        b"\x01f = pyb.Flash(start=0); f.writeblocks(200, b'a' * 512); f.ioctl(3, 0)\n"
        b"f.writeblocks(200, b'b' * 512); pyb.delay(%d); machine.reset()\x04" % wait_ms
    )
    board.wait_for("MicroPython v", count=2)
    assert (tmp_path / "flash.bin").read_bytes()[200 * 512 :][:512] == left * 512


def test_a_flash_file_of_another_size_is_refused(tmp_path):
    (tmp_path / "flash.bin").write_bytes(b"mine")
    with pytest.raises(InputError, match=r"flash\.bin"):
        InstrumentedBoard(tmp_path)
    assert (tmp_path / "flash.bin").read_bytes() == b"mine"


def test_boards_end_with_a_program_that_is_killed(tmp_path):
    """One waits for its bench and one spins, so neither looks at its input."""
    program = """
import os, sys
from support.virtual import InstrumentedBoard
waits, spins = (InstrumentedBoard(f"{sys.argv[1]}/{n}") for n in range(2))
waits.set_lock_step(True), waits.power_cycle()
spins.wait_for(">>> "), spins.write(b"\\x01print(6 * 7)\\nwhile True: pass\\x04")
spins.wait_for("42")
for board in (waits, spins):
    print(board._process.pid, flush=True)
os.kill(os.getpid(), 9)
"""
    command = [sys.executable, "-c", program, tmp_path]
    pids = subprocess.run(
        command, cwd=ROOT / "tests", stdout=subprocess.PIPE, text=True, timeout=60
    ).stdout.split()

    def is_alive(pid):
        """A zombie has no command line."""
        with contextlib.suppress(OSError):
            return Path(f"/proc/{pid}/cmdline").read_bytes()

    deadline_s = time.monotonic() + 10
    while (left := list(filter(is_alive, pids))) and time.monotonic() < deadline_s:
        time.sleep(0.01)
    for pid in left:
        os.kill(int(pid), signal.SIGKILL)
    assert (len(pids), left) == (2, [])
