"""A head and a node on real MicroPython: the loader, the board layer and the updater together."""

import contextlib
import dataclasses

import pytest

from eelbot.deploy.bundle import SETTINGS
from eelbot.deploy.bundle_folder import write_bundle
from eelbot.deploy.modules import bytecode, firmware_sources
from eelbot.live import requests
from eelbot.live.transport.address import Address
from support.flashed import flashed, slots_of, virtual_bundle
from support.shell import eel_here
from support.updating import Workbench
from support.virtual import InstrumentedBoard, attach

pytestmark = pytest.mark.slow


@contextlib.contextmanager
def virtual_robot(folder):
    bench = Workbench({"vertebrae": 2})
    old = virtual_bundle(bench.robot)
    with contextlib.ExitStack() as stack:
        boards = {
            node: stack.enter_context(InstrumentedBoard(flashed(folder / str(node), old, node)))
            for node in (0, 1)
        }
        attach(stack.enter_context(bench.simulation), boards)
        yield bench, old, boards
        assert [board.violations for board in boards.values()] == [[], []]


def confirmed_versions(folder):
    boards = [slots_of(folder / str(node), node) for node in (0, 1)]
    return [slots.version(slots.active) for slots in boards]


def test_both_run_the_new_code(micropython, tmp_path):
    with virtual_robot(tmp_path) as (bench, _, boards):
        changed = firmware_sources()["eelfw.boards.start"] + "print('new code')\n"
        new = virtual_bundle(bench.robot, {"eelfw.boards.start": changed})
        assert [board.result for board in bench.update(new)] == ["updated", "updated"]
        for board in boards.values():
            board.wait_for("new code", 2)  # on trial, and for good
            assert "watchdog" not in board.boots
    assert confirmed_versions(tmp_path) == [new.version] * 2


def test_the_command_reports_a_crash_on_trial(micropython, tmp_path, monkeypatch):
    with virtual_robot(tmp_path) as (bench, old, boards):
        crash = {"eelfw/__init__.mpy": bytecode("eelfw.__init__", "1 // 0")}
        files = {role: crash | {SETTINGS: its[SETTINGS]} for role, its in old.files.items()}
        write_bundle(dataclasses.replace(old, version=old.version ^ 1, files=files), tmp_path / "b")
        # The command then runs in the robot's time.
        monkeypatch.setattr(Address, "open", lambda *_: contextlib.nullcontext())
        monkeypatch.setattr(requests, "WireConnection", lambda _: bench)
        result = eel_here("update", "--port", "unused", "--bundle", tmp_path / "b")
        boards[1].wait_for("ZeroDivisionError")
    outcome = f"FAILED     it did not come up on trial; it is back on {old.version:08x}"
    assert result.stdout.splitlines()[:2] == [f"head     {outcome}", f"node 1   {outcome}"]
    assert (result.returncode, result.stderr) == (1, "eel: the update failed on: head, node 1\n")
    assert confirmed_versions(tmp_path) == [old.version] * 2
