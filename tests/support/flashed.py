"""Virtual boards that have been flashed already, without the seconds that `eel flash` takes."""

import base64
import contextlib
import functools
import hashlib
import importlib
import sys
import tempfile
import threading
import zlib
from pathlib import Path

from eelbot.deploy.bundle import (
    ROLES,
    SETTINGS,
    Bundle,
    build_bundle,
    installer_source,
    loader_files,
    role_of,
)
from eelbot.deploy.concatenate import join_modules
from eelbot.deploy.modules import bytecode, firmware_sources
from eelbot.deploy.repl import Repl
from eelbot.model.robot import load_robot
from eelbot.sim.virtual import native_arch
from eelfw.service.flash import PAGE_BYTES, Flash
from eelfw.service.slots import Slots
from eelfw.service.store import Store
from support.virtual import InstrumentedBoard

LOADER = "eelfw.boards.loader"
LABEL_BLOCK, FIRST_BLOCK = 64, 72
RUNS = """
import machine

def start(boot):
    print("eel: running")
    while True:
        machine.idle()
"""


class FileFlash(Flash):
    """A virtual board's pages, as its firmware numbers them. Write only while the board is off."""

    def __init__(self, folder, first_block=FIRST_BLOCK):
        self._path, self._start = Path(folder, "flash.bin"), first_block * 512

    def read(self, page):
        return self._path.read_bytes()[self._start + page * PAGE_BYTES :][:PAGE_BYTES]

    def write(self, page, data):
        with self._path.open("r+b") as file:
            file.seek(self._start + page * PAGE_BYTES)
            file.write(bytes(data).ljust(PAGE_BYTES, b"\xff"))


@contextlib.contextmanager
def edited_firmware(changes):
    """Meanwhile, `eelfw` is a copy in which `changes` replace modules, by their dotted names."""

    def unload():
        names = [name for name in sys.modules if name.partition(".")[0] == "eelfw"]
        return {name: sys.modules.pop(name) for name in names}

    with tempfile.TemporaryDirectory() as folder:
        for name, text in (firmware_sources() | changes).items():
            path = Path(folder, *name.split(".")).with_suffix(".py")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, "utf-8")
        original = unload()
        sys.path.insert(0, folder)
        importlib.invalidate_caches()
        try:
            yield
        finally:
            sys.path.remove(folder)
            unload()
            sys.modules.update(original)


def virtual_bundle(robot=None, changes=None):
    """`changes` replaces the source of modules, by dotted name."""
    with edited_firmware(changes) if changes else contextlib.nullcontext():
        return build_bundle(robot or load_robot(), native_arch())


def stub_bundle(start=RUNS, loader_tail=""):
    """The real loader, and in place of the robot only this text as `eelfw.boards.start`."""
    code = {"eelfw/boards/start.mpy": bytecode("eelfw.boards.start", start)}
    files = {"head": code | {SETTINGS: b"{}\n"}, "node": code | {SETTINGS: b"{}\n" * 6}}
    text = join_modules(firmware_sources(), [LOADER])[LOADER].text + loader_tail
    loader = loader_files() | {"eelboot.mpy": bytecode("eelboot", text, False)}
    return Bundle(zlib.crc32((start + loader_tail).encode()), native_arch(), files, loader)


def flashed(folder, bundle, node):
    """Fill a folder for `InstrumentedBoard(folder)`, which then boots the bundle as that node."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    Path(folder, "flash.bin").write_bytes(_volume(tuple(bundle.loader.items())))
    Store(FileFlash(folder, LABEL_BLOCK), 0).save([node])
    assert fill_idle_slot(folder, bundle, node).switch()
    return folder


def slots_of(folder, node):
    return Slots(FileFlash(folder), ROLES[role_of(node)])


def fill_idle_slot(folder, bundle, node):
    slots, image = slots_of(folder, node), bundle.image(role_of(node))
    for page, at in enumerate(range(0, len(image), PAGE_BYTES)):
        slots.write_page(page, image[at : at + PAGE_BYTES])
    return slots


@functools.cache
def _volume(loader):
    """The loader and an empty container, put there by the real installer."""
    steps = [installer_source(), "it = Installer(); it.reserve()"]
    for name, content in loader:
        fields = name, base64.b64encode(content).decode(), hashlib.sha256(content).hexdigest(), None
        steps.append(f"it.write_file{fields}")
    with tempfile.TemporaryDirectory() as folder, InstrumentedBoard(folder, speed=100) as board:
        board.wait_for(">>> ")
        Repl(board.port, threading.Event()).run(steps, 60)
        return Path(folder, "flash.bin").read_bytes()
