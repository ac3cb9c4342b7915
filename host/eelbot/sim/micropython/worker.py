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
_TICK, _POLL_AND_TICK, _SERVE, _BOOT = range(4)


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


class Board:
    def __init__(self, plan: "Any") -> None:
        self._plan = plan
        self._slot = _firmware.Slot(*plan["settings"])
        self._slot.io.firmware_digest = plan["digest"]
        self._boot(plan["zeroed"], False)

    def obey(self, command: int, argument: int, pipe: "Any") -> bytes:
        """Take the inputs, act, and return the outputs with one byte of result."""
        self._inputs.receive(pipe)
        result = 0
        if command == _SERVE:
            result = self._slot.serve(self._firmware)
        elif command == _BOOT:
            self._boot(False, bool(argument))
        else:
            _micropython.heap_lock()
            try:
                if command == _POLL_AND_TICK:
                    self._firmware.poll()
                self._firmware.tick(argument)
            finally:
                _micropython.heap_unlock()
        return self._outputs.pack() + bytes((result,))

    def _boot(self, is_zeroed: bool, is_torn: bool) -> None:
        self._firmware = self._slot.boot(is_zeroed, is_torn)
        self._inputs = Parcel(self._firmware, self._plan["in"])
        self._outputs = Parcel(self._firmware, self._plan["out"])


def serve(requests: "Any", replies: "BinaryIO") -> None:
    with open("boards.json") as file:
        boards = [Board(plan) for plan in json.load(file)]
    header = array("i", (0, 0, 0))
    while requests.readinto(header):
        replies.write(boards[header[0]].obey(header[1], header[2], requests))


if __name__ == "__main__":
    try:
        serve(sys.stdin.buffer, sys.stdout.buffer)
    except Exception as error:  # Uncaught, it would be printed into the replies.
        sys.print_exception(error, sys.stderr)  # type: ignore[attr-defined]
        sys.exit(1)
