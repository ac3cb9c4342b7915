"""The MicroPython end of `MicroPythonBackend`'s pipe. It is run with `mcu.py` put before it."""

import io
import json
import sys
from array import array

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..mcu import Mcu

_TICK, _TICK_AND_TRANSMIT, _SERVE, _BOOT, _SET_UP = range(5)


class FieldMirror:
    """Packs and unpacks attributes in the format of `micropython._Fields`."""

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


class WorkerBoard:
    def __init__(self, setup: "Any") -> None:
        self._setup = setup
        self._mcu = Mcu(*setup["settings"])
        self._mcu.io.firmware_digest = setup["digest"]
        self._mcu.flash.pages = [bytes.fromhex(page) for page in setup["flash"]]
        self._boot(setup["zeroed"], False)

    def run(self, command: int, argument: int, pipe: "Any") -> bytes:
        """Read the inputs, do the command, and return the outputs with one byte of result."""
        self._inputs.receive(pipe)
        firmware: Any = self._mcu.firmware
        result = 0
        if command == _SERVE:
            result = self._mcu.serve()
        elif command == _BOOT:
            self._boot(False, bool(argument))
        else:
            firmware.tick(argument)
            if command == _TICK_AND_TRANSMIT:
                firmware.link.transmit()
        return self._outputs.pack() + bytes((result,))

    def _boot(self, is_zeroed: bool, is_torn: bool) -> None:
        self._mcu.boot(is_zeroed, is_torn)
        self._inputs = FieldMirror(self._mcu.firmware, self._setup["inputs"])
        self._outputs = FieldMirror(self._mcu.firmware, self._setup["outputs"])


def serve(requests: "Any", replies: "Any") -> None:
    boards, header = {}, array("i", (0, 0, 0))
    while requests.readinto(header):
        node, command, argument = header
        if command == _SET_UP:
            boards[node] = WorkerBoard(json.loads(requests.read(argument)))
            replies.write(b"\0")
        else:
            replies.write(boards[node].run(command, argument, requests))


if __name__ == "__main__":
    try:
        serve(sys.stdin.buffer, sys.stdout.buffer)
    except Exception as error:  # Uncaught, it would be printed into the replies.
        sys.print_exception(error, sys.stderr)  # type: ignore[attr-defined]
        sys.exit(1)
