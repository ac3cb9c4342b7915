"""Load a compiled program from the files that `eel build` writes."""

import gc

from .compiled import WRITE, attach, guarded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


def load_objects(root: str, name: str, settings: "dict[str, Any]") -> "Any":
    """Return the root object of the program "robot" or "updater"."""
    size, changes = settings[name]
    gc.collect()  # The code and the block each need one long gap in the heap.
    call = __import__(name + "_code").call
    gc.collect()
    block = bytearray(size)
    _read_file(f"{root}/{name}_state.bin", block)
    for at in range(0, len(changes), 2):  # All nodes share that file, and differ in a few words.
        call(block, 4 * changes[at] << 8 | WRITE, changes[at + 1])
    return attach(call, block, _read_file(f"{root}/{name}_members.bin", None))


def interrupt_handler(
    owner: object, method: str, on_error: "Callable[[BaseException], None]"
) -> "Any":
    """An exception that left an interrupt would end it with the last duty cycles still on."""
    return guarded(owner, method, on_error)


def _read_file(path: str, into: "bytearray | None") -> "Any":
    """An open file takes 4 kB, which are free again when this returns."""
    with open(path, "rb") as file:
        return file.read() if into is None else file.readinto(into)
