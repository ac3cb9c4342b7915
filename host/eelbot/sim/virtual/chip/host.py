"""The process's ends towards `VirtualBoard`, and the unix port's own modules."""

import json
from array import array

from . import layout

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

sys: "Any" = __import__("sys")
gc: "Any" = __import__("gc")
io: "Any" = __import__("io")
micropython: "Any" = __import__("micropython")
select: "Any" = __import__("select")
time: "Any" = __import__("time")
uctypes: "Any" = __import__("uctypes")
vfs: "Any" = __import__("vfs")

plan: "dict[str, Any]" = json.loads(__import__("os").getenv("EEL_VIRTUAL_PLAN"))
inputs = array("i", [0] * layout.IN_WORDS)
outputs = array("i", [0] * layout.OUT_WORDS)
_bench: "Any" = None if plan["bench"] is None else open(plan["bench"], "r+b")  # noqa: SIM115
is_attached = _bench is not None
is_strict = not plan["is_lenient"]
lasting: "Any" = open(plan["lasting"], "r+b")  # noqa: SIM115
scratch = io.BytesIO(4096)
_reported: "set[str]" = set()


def bytes_of(words: "array[int]", first_word: int, count: int) -> bytearray:
    """A window on the same memory."""
    window: bytearray = uctypes.bytearray_at(uctypes.addressof(words) + 4 * first_word, count)
    return window


def map_counter(address: int) -> "Any":
    """Memory at a fixed address, as an object with the one word `ns`."""
    read_write, private_anonymous = 3, 0x1002 if sys.platform == "darwin" else 0x22
    mmap = __import__("ffi").open(None).func("p", "mmap", "pLiiil")
    if mmap(address, 4, read_write, private_anonymous, -1, 0) != address:
        raise OSError("the address of the compiled code's counter is taken")
    return uctypes.struct(address, {"ns": uctypes.UINT32})


def unlock_heap() -> int:
    """Returns how often to lock it again."""
    depth = 0
    micropython.heap_lock()
    while micropython.heap_unlock():
        depth += 1
    return depth


class FreeHeap:
    """Lets the model allocate inside a hard interrupt, for what the real port does in C."""

    def __init__(self) -> None:
        self._depth = 0

    def __enter__(self) -> None:
        self._depth = unlock_heap()

    def __exit__(self, kind: object, error: object, trace: object) -> None:
        for _ in range(self._depth):
            micropython.heap_lock()


free_heap = FreeHeap()


def size_of(buffer: object) -> int:
    """In bytes, whatever its items are. The bytes are left in `scratch`."""
    scratch.seek(0)
    size: int = scratch.write(buffer)
    scratch.seek(0)
    return size


def tell(kind: str, value: object) -> None:
    """Messages travel among the printed text, after a byte that UTF-8 never has."""
    sys.stdout.write(b"\xff" + json.dumps([kind, value]).encode() + b"\n")


def show_life() -> None:
    sys.stdout.write(b"\xff\n")


def violation(text: str, detail: object = "") -> None:
    """Record, once, what a real board would get wrong without a word."""
    with free_heap:
        text = text.format(detail)
        if text not in _reported:
            _reported.add(text)
            tell("violation", text)


def await_step() -> None:
    if not _bench.readinto(inputs):
        leave()


def finish_step() -> None:
    _bench.write(outputs)


def stop(why: str, kept: "Any" = None) -> None:
    """Run no further line, not even a `finally`. The host ends the process."""
    unlock_heap()
    if is_attached:
        for i in range(layout.OUT_WORDS):
            if kept is None or i not in kept["outputs"]:
                outputs[i] = 0
        finish_step()
    tell("stop", [why, kept])
    time.sleep(60)
    leave()


def leave() -> None:
    """The host has gone."""
    unlock_heap()
    __import__("ffi").open(None).func("v", "_exit", "i")(0)
