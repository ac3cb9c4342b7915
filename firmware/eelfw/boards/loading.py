"""Load a compiled program from the files that `eel build` writes.

Its objects all lie in one block of bytes, and its native module gives a proxy for each. A proxy's
numbers can be read and set, and its methods called. Looking one up allocates, so keep what an
interrupt needs. See `eelbot/compiler/micropython/entry.ll`.
"""

import gc
import struct
import sys

import vfs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_ROOT, _BIND, _TAKE_TRAP, _GUARD = -1, -2, -3, -4  # the native module's operations
_REST = "/eelrest"
_IS_FILE, _ENOENT = 0x8000, 2


class _Rest:
    """A file system with one module, to be read once: what is left of an open file."""

    def __init__(self, file: "Any") -> None:
        self._files = [file]

    def mount(self, is_read_only: bool, may_format: bool) -> None:
        pass

    def stat(self, path: str) -> "tuple[int, ...]":
        if path != "/updater_code.mpy":
            raise OSError(_ENOENT)
        return (_IS_FILE,) + (0,) * 9

    def open(self, path: str, mode: str) -> "Any":
        return self._files.pop()


def _mount_rest(path: str, start: int) -> None:
    """The updater's module follows the robot's in one file, since they have much in common."""
    file = open(path, "rb")  # noqa: SIM115 (the import closes it)
    while start:
        start -= len(file.read(min(start, 256)))
    vfs.mount(_Rest(file), _REST)
    sys.path.append(_REST)


class Runtime:
    def __init__(self, root: str, name: str, settings: "dict[str, Any]") -> None:
        """`name` is "robot" or "updater"."""
        size, changes, code_at = settings[name]
        gc.collect()  # The code and the block each need one long gap in the heap.
        if code_at:
            _mount_rest(root + "/robot_code.mpy", code_at)
        self._call = call = __import__(name + "_code").call
        gc.collect()
        block = bytearray(size)
        with open(f"{root}/{name}_state.bin", "rb") as file:
            file.readinto(block)
        for at in range(0, len(changes), 2):  # All nodes share that file but for a few words.
            struct.pack_into("i", block, 4 * changes[at], changes[at + 1])
        self.program = call(_ROOT, block, size)
        # After an exception, this gives the place in the machine code that it came from, or 0.
        self.take_trap = call(_BIND, _TAKE_TRAP)

    def guard(self, method: "Callable[[], None]", on_error: "Any") -> "Any":
        """An interrupt handler. An exception that left one would leave the last duty cycles on."""
        return self._call(_BIND, _GUARD, method, on_error)
