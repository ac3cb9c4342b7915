"""Runs on MicroPython: holds every board's firmware, and ticks the one that the host names.

Each tick runs with the heap locked, so any allocation in it ends the run with an error.
"""

import io
import json
import sys
from array import array

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, BinaryIO

_micropython = __import__("micropython")
_firmware = __import__("firmware")  # sim/firmware.py, copied beside this file


class Parcel:
    """The other end of `remote.Parcel`."""

    def __init__(self, board: object, paths: "list[str]") -> None:
        self._places = []
        self._numbers = array("i")  # low and high halves: items of 64 bits would be long integers
        self._buffers: list[Any] = [self._numbers]
        for path in paths:
            owner, names = board, path.split(".")
            for name in names[:-1]:
                owner = getattr(owner, name)
            if isinstance(getattr(owner, names[-1]), (int, bool)):  # Here a bool is no int.
                self._places.append((owner, names[-1]))
                self._numbers.extend(array("i", (0, 0)))
            else:
                self._buffers.append(getattr(owner, names[-1]))
        self._bytes = bytearray(self.pack())

    def pack(self) -> bytes:
        for i, (owner, name) in enumerate(self._places):
            self._numbers[2 * i] = number = getattr(owner, name)
            self._numbers[2 * i + 1] = -1 if number < 0 else 0
        stream = io.BytesIO()
        for buffer in self._buffers:
            stream.write(buffer)
        return stream.getvalue()

    def receive(self, pipe: "Any") -> None:
        pipe.readinto(self._bytes)
        stream = io.BytesIO(self._bytes)
        for buffer in self._buffers:
            stream.readinto(buffer)
        for i, (owner, name) in enumerate(self._places):
            setattr(owner, name, self._numbers[2 * i])


def serve(requests: "Any", replies: "BinaryIO") -> None:
    boards: list[tuple[Any, Parcel, Parcel]] = []
    with open("boards.json") as file:
        for plan in json.load(file):
            board = (_firmware.boot_node if boards else _firmware.boot_head)(*plan["boot"])
            boards.append((board, Parcel(board, plan["in"]), Parcel(board, plan["out"])))
    header = array("i", (0, 0, 0))
    while requests.readinto(header):
        number, now_us, polls = header
        board, inputs, outputs = boards[number]
        inputs.receive(requests)
        _micropython.heap_lock()
        try:
            if polls and number == 0:
                board.poll()
            board.tick(now_us)
        finally:
            _micropython.heap_unlock()
        replies.write(outputs.pack())


if __name__ == "__main__":
    try:
        serve(sys.stdin.buffer, sys.stdout.buffer)
    except Exception as error:  # Uncaught, it would be printed into the replies.
        sys.print_exception(error, sys.stderr)  # type: ignore[attr-defined]
        sys.exit(1)
