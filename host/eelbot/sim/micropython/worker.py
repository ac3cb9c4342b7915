"""Runs on MicroPython: holds every board's firmware as written, and ticks the one that is named."""

import io
import json
import sys
from array import array

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, BinaryIO

_firmware = __import__("firmware")  # sim/firmware.py, copied beside this file
_TICK, _TICK_AND_TRANSMIT, _SERVE, _BOOT = range(4)


class Parcel:
    """The other end of `remote.Parcel`."""

    def __init__(self, firmware: object, paths: "list[list[Any]]") -> None:
        self._places = []
        self._numbers = array("i")
        self._buffers: list[Any] = [self._numbers]
        for path in paths:
            owner: Any = firmware
            for step in path[:-1]:
                owner = owner[step] if isinstance(step, int) else getattr(owner, step)
            if isinstance(getattr(owner, path[-1]), (int, bool)):  # Here a bool is no int.
                self._places.append((owner, path[-1]))
                self._numbers.append(0)
            else:
                self._buffers.append(getattr(owner, path[-1]))
        self._bytes = bytearray(self.pack())

    def pack(self) -> bytes:
        for i, (owner, name) in enumerate(self._places):
            self._numbers[i] = getattr(owner, name)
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
            setattr(owner, name, self._numbers[i])


class Board:
    def __init__(self, plan: "Any") -> None:
        self._plan = plan
        self._slot = _firmware.Slot(*plan["settings"])
        self._slot.io.firmware_digest = plan["digest"]
        self._slot.carry(bytes(plan["image"]))
        self._boot(plan["zeroed"], False)

    def obey(self, command: int, argument: int, pipe: "Any") -> bytes:
        """Take the inputs, act, and return the outputs with one byte of result."""
        self._inputs.receive(pipe)
        result = 0
        if command == _SERVE:
            result = self._slot.serve()
        elif command == _BOOT:
            self._boot(False, bool(argument))
        else:
            self._slot.firmware.tick(argument)
            if command == _TICK_AND_TRANSMIT:
                self._slot.firmware.link.transmit()
        return self._outputs.pack() + bytes((result,))

    def _boot(self, is_zeroed: bool, is_torn: bool) -> None:
        self._slot.boot(is_zeroed, is_torn)
        self._inputs = Parcel(self._slot.firmware, self._plan["in"])
        self._outputs = Parcel(self._slot.firmware, self._plan["out"])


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
