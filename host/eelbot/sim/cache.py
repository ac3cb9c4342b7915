"""Name the cache folders of compiled code by a hash of its sources. This does not import numba.

The world's loop and the firmware are compiled apart, so an edit to one does not recompile the
other.
"""

import functools
import platform
import sys
from pathlib import Path

import llvmlite

import eelfw
from eelbot.common.cache import cache_dir
from eelbot.compiler.source import compiler_digest, source_digest
from eelfw.core.can import codes

COMPILING = "Compiling the simulator, once. This takes about half a minute."
_SIM = Path(__file__).resolve().parent
_HOST, _FIRMWARE = _SIM.parent, Path(eelfw.__file__).resolve().parent
# All that the loop is compiled from. `jit` refuses to compile our code from anywhere else.
_LOOP_SOURCES = (
    *(_SIM / name for name in ("constants.py", "electronics", "jit", "physics", "world")),
    _HOST / "model/robot/linkage.py",
    _HOST / "protocol/frame_bits.py",
    _FIRMWARE / "core/can/queue.py",
)


def is_loop_source(path: Path) -> bool:
    return any(map(path.resolve().is_relative_to, _LOOP_SOURCES))


def compiled_dir() -> Path:
    return cache_dir() / "compiled" / _loop_digest()


def is_compiled() -> bool:
    return any(compiled_dir().rglob("*.nbc"))


def firmware_code_dir() -> Path:
    target = f"{sys.platform}-{platform.machine()}-{llvmlite.__version__}"
    return cache_dir() / "firmware" / _firmware_digest() / target


@functools.cache
def simulator_digest() -> str:
    """Of all the code that decides a run's result."""
    folders = _SIM, _HOST / "model/robot", _FIRMWARE / "service"
    return source_digest(folders, _loop_digest(), _firmware_digest())


@functools.cache
def _loop_digest() -> str:
    """The electronics also compile in the firmware's numbers for bus states and reset causes."""
    numbers = [item for item in vars(codes).items() if item[0].startswith(("BUS_", "RESET_"))]
    return source_digest(_LOOP_SOURCES, repr(numbers))


@functools.cache
def _firmware_digest() -> str:
    return source_digest([_FIRMWARE / "core"], compiler_digest())
