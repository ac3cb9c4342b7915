"""The MicroPython end of `MicroPythonBackend`'s pipe. It is run with `mcu.py` put before it."""

import io
import json
import sys
from array import array

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..mcu import Mcu

_TICK, _TICK_AND_TRANSMIT, _SERVE, _BOOT = range(4)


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


def serve(requests: "Any", replies: "Any") -> None:
    """A request is a command, its argument and the inputs. A reply is the outputs and one byte."""
    setup = json.loads(requests.readline())
    mcu = Mcu(*setup["settings"])
    mcu.io.firmware_digest = setup["digest"]
    mcu.flash.pages = [bytes.fromhex(page) for page in setup["flash"]]

    def boot(is_zeroed: bool, is_torn: bool) -> "list[FieldMirror]":
        mcu.boot(is_zeroed, is_torn)
        return [FieldMirror(mcu.firmware, setup[name]) for name in ("inputs", "outputs")]

    inputs, outputs = boot(setup["zeroed"], False)
    header = array("i", (0, 0))
    while requests.readinto(header):
        inputs.receive(requests)
        (command, argument), result = header, 0
        firmware: Any = mcu.firmware
        if command == _SERVE:
            result = mcu.serve()
        elif command == _BOOT:
            inputs, outputs = boot(False, bool(argument))
        else:
            firmware.tick(argument)
            if command == _TICK_AND_TRANSMIT:
                firmware.link.transmit()
        replies.write(outputs.pack() + bytes((result,)))


if __name__ == "__main__":
    try:
        serve(sys.stdin.buffer, sys.stdout.buffer)
    except Exception as error:  # Uncaught, it would be printed into the replies.
        sys.print_exception(error, sys.stderr)  # type: ignore[attr-defined]
        sys.exit(1)
