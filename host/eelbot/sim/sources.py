"""Which sources the cached machine code comes from. This module needs no numba.

The physics and the firmware are compiled apart, so an edit to one does not recompile the other.
"""

import ast
import functools
import hashlib
import platform
import sys
from collections.abc import Iterable
from pathlib import Path

import llvmlite

import eelfw
from eelbot.common.cache import cache_dir

COMPILING = "Compiling the simulator, once. This takes about half a minute."
_HOST = Path(__file__).parents[1]
_FIRMWARE = Path(eelfw.__file__).parent
_WORLD_PACKAGES = ("model/robot", "sim/electronics", "sim/jit", "sim/physics")
_WORLD_MODULES = ("entry.py", "recorder.py", "status_feed.py", "world.py")


@functools.cache
def simulator_digest() -> str:
    """Of all that decides a run. It is the same on every computer that has the same version."""
    return _digest([_world_digest(), _core_digest(), *_texts(_HOST / "sim", _FIRMWARE / "service")])


@functools.cache
def compiler_digest() -> str:
    return _digest(_texts(_HOST / "compiler"))


def compiled_dir() -> Path:
    return cache_dir() / "compiled" / _world_digest()


def firmware_code_dir() -> Path:
    target = f"{sys.platform}-{platform.machine()}-{llvmlite.__version__}"
    return cache_dir() / "firmware" / _core_digest() / target


def is_compiled() -> bool:
    return any(compiled_dir().rglob("*.nbc"))


@functools.cache
def _world_digest() -> str:
    """Of the firmware, the models of the electronics call only the frame queue."""
    queue = ast.unparse(ast.parse((_FIRMWARE / "core/can/queue.py").read_text("utf-8")))
    modules = [(_HOST / "sim" / name).read_text("utf-8") for name in _WORLD_MODULES]
    return _digest([queue, *modules, *_texts(*(_HOST / name for name in _WORLD_PACKAGES))])


@functools.cache
def _core_digest() -> str:
    settings = (_HOST / "model/robot/settings.py").read_text(
        "utf-8"
    )  # Its names are fields of the core.
    return _digest([settings, *_texts(_FIRMWARE / "core"), compiler_digest()])


def _texts(*folders: Path) -> list[str]:
    paths = (path for one in folders for path in sorted(one.rglob("*"), key=Path.as_posix))
    return [path.read_text("utf-8") for path in paths if path.suffix in (".py", ".ll")]


def _digest(texts: Iterable[str]) -> str:
    return hashlib.sha256("".join(texts).encode()).hexdigest()[:16]
