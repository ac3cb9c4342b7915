"""Start each board's firmware. This file also runs on MicroPython, so it imports no host code."""

from eelfw.board import Flash, Io, Sensors, SerialPort
from eelfw.head.head import Head
from eelfw.node.node import Node


class FragileFlash(Flash):
    def __init__(self) -> None:
        super().__init__()
        self.writes = 0
        self._last_page = 0

    def write(self, page: int, data: bytes) -> None:
        super().write(page, data)
        self.writes += 1
        self._last_page = page

    def tear(self) -> None:
        """The power went halfway through the last write."""
        data = self.pages[self._last_page]
        self.pages[self._last_page] = data[: len(data) // 2]


class Slot:
    """What stays of a board when its firmware restarts."""

    def __init__(self, settings: "dict[str, int]", motors: "list[dict[str, int]]") -> None:
        self.io = Io()
        self.flash = FragileFlash()
        self.serial = SerialPort()  # These two are the head's.
        self.sensors = Sensors()
        self._settings = settings
        self._motors = motors

    def boot(self, is_zeroed: bool, is_torn: bool) -> "Head | Node":
        if is_torn:
            self.flash.tear()
        settings, motors = dict(self._settings), [dict(motor) for motor in self._motors]
        firmware: Head | Node
        if settings["node"]:
            firmware = Node(self.io, self.flash, settings, motors)
        else:
            firmware = Head(self.io, self.flash, self.serial, self.sensors, settings, motors)
        if is_zeroed:
            firmware.zero()
        return firmware

    def serve(self, firmware: "Head | Node") -> int:
        """Run the main loop's work, and return how many pages it wrote."""
        before = self.flash.writes
        firmware.serve()
        return self.flash.writes - before
