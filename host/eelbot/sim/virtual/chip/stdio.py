"""`print`, `sys.stdin` and `sys.stdout`, on the console. On a strict board, writing takes time."""

from . import host
from .console import console
from .core import core
from .hints import Any

_POLL, _READABLE, _WRITABLE, _EINVAL = 3, 1, 4, 22
_BYTE_US = 87  # at 115200 baud
_NOTHING = object()


def timed_print(
    first: object = _NOTHING,
    second: object = _NOTHING,
    *more: object,
    sep: str = " ",
    end: str = "\n",
    file: Any = None,
) -> None:
    """Up to two values need no heap, so that a hard interrupt can print them."""
    with host.free_heap:
        text = sep.join([str(value) for value in (first, second) + more if value is not _NOTHING])  # noqa: RUF005
        text += end
        span_us = _BYTE_US * (len(text) + text.count("\n"))
    if file is None:
        host.sys.stdout.write(text)
        core.spend(span_us * host.is_strict)
    else:
        file.write(text)


def read_byte() -> int:
    while not console.unread:
        core.idle()
    byte = console.unread[0]
    console.unread[:1] = b""
    return byte


class RawStream(host.io.IOBase):  # type: ignore[misc]
    def readinto(self, buffer: bytearray) -> int:
        for i in range(len(buffer)):
            buffer[i] = read_byte()
        return len(buffer)

    def read(self, count: int) -> "bytes | str":
        return bytes(read_byte() for _ in range(count))

    def write(self, data: "bytes | str") -> int:
        console.write_raw(data.encode() if isinstance(data, str) else data)
        core.spend(_BYTE_US * len(data) * host.is_strict)
        return len(data)

    def ioctl(self, request: int, flags: int) -> int:
        if request != _POLL:
            return -_EINVAL
        core.wait(20)  # so that polling lets time pass
        console.listen(0)
        return flags & (_WRITABLE | (_READABLE if console.unread else 0))


class TextStream(RawStream):
    buffer = RawStream()

    def read(self, count: int) -> str:
        return "".join(chr(read_byte()) for _ in range(count)).replace("\r", "\n")

    def readline(self) -> str:
        line = ""
        while not line.endswith("\n"):
            while not console.unread:
                core.idle()
            received = bytes(console.unread).replace(b"\r", b"\n")
            count = received.find(b"\n") + 1 or len(received)
            line += received[:count].decode()
            console.unread[:count] = b""
        return line

    def write(self, data: "bytes | str") -> int:
        raw = data.encode() if isinstance(data, str) else bytes(data)
        RawStream.write(self, raw.replace(b"\n", b"\r\n"))
        return len(raw)
