"""The chip's connections to `VirtualBoard` in the host process, and the unix port's modules."""

import json
from array import array

from . import layout
from .hints import Any

sys: Any = __import__("sys")
gc: Any = __import__("gc")
io: Any = __import__("io")
micropython: Any = __import__("micropython")
select: Any = __import__("select")
time: Any = __import__("time")
uctypes: Any = __import__("uctypes")
vfs: Any = __import__("vfs")

config: "dict[str, Any]" = json.loads(__import__("os").getenv("EEL_VIRTUAL_BOARD"))
inputs = array("i", [0] * layout.IN_WORDS)
outputs = array("i", [0] * layout.OUT_WORDS)
_socket: Any = None if config["socket"] is None else open(config["socket"], "r+b")  # noqa: SIM115
is_in_lock_step = _socket is not None
is_strict = not config["is_lenient"]
backup: Any = open(config["backup"], "r+b")  # noqa: SIM115
scratch = io.BytesIO(4096)
_reported: "set[str]" = set()


def bytes_of(words: "array[int]", first_word: int, count: int) -> bytearray:
    """A window on the same memory."""
    window: bytearray = uctypes.bytearray_at(uctypes.addressof(words) + 4 * first_word, count)
    return window


def map_counter(address: int) -> Any:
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


def notify(kind: str, value: object) -> None:
    """Send the host a message, among the printed text and after a byte that UTF-8 never has."""
    sys.stdout.write(b"\xff" + json.dumps([kind, value]).encode() + b"\n")


def send_heartbeat() -> None:
    sys.stdout.write(b"\xff\n")


def violation(text: str, detail: object = "") -> None:
    """Record, once, what a real board would get wrong silently."""
    with free_heap:
        text = text.format(detail)
        if text not in _reported:
            _reported.add(text)
            notify("violation", text)


def await_step() -> None:
    if not _socket.readinto(inputs):
        exit_process()


def finish_step() -> None:
    _socket.write(outputs)


def stop(why: str, kept: Any = None) -> None:
    """Reset: run no further line, not even a `finally`. The host ends the process."""
    unlock_heap()
    if is_in_lock_step:
        for i in range(layout.OUT_WORDS):
            if kept is None or i not in kept["outputs"]:
                outputs[i] = 0
        finish_step()
    notify("stop", [why, kept])
    time.sleep(60)
    exit_process()


def exit_process() -> None:
    """For when the host has gone."""
    unlock_heap()
    __import__("ffi").open(None).func("v", "_exit", "i")(0)
