"""The three compiled programs: a node's, the head's, and the updater that runs in place of either.

The timer's interrupt calls a program's `on_tick`, and the main loop calls its `poll`.
"""

from ..core.ports import CHANNELS, Io
from ..core.update.updater import Updater
from .board import FIN_CHANNELS, RESTART, Board
from .head.uart import Uart
from .watchdog import FLASH_WATCHDOG_MS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_FRAMES_PER_TICK = 7  # An adapter may send an image's words back to back.


class UpdaterProgram:
    """It never drives, so the motors stay off. On a node, the UART stays unbound."""

    def __init__(self, node: int, baud: int) -> None:
        channels = CHANNELS if node else FIN_CHANNELS
        self.board = Board(Io(), channels, FLASH_WATCHDOG_MS, _FRAMES_PER_TICK)
        self.uart = Uart(baud)
        self.firmware = Updater(self.board.io, self.uart.port, node)

    def on_tick(self) -> None:
        self.board.bus2.exchange()
        if self.firmware.is_head:
            self.uart.receive()
        self.firmware.tick(int(self.board.ticks_us()))
        self.board.note_tick()

    def poll(self) -> int:
        if self.firmware.is_head:
            self.firmware.link.transmit()
            self.uart.transmit()
        return RESTART if self.firmware.is_finished else self.board.wait_for_tick()


def make_program(
    name: str,
    settings: "dict[str, int]",
    motors: "list[dict[str, int]]",
    hardware: "dict[str, Any]",
) -> object:
    """`name` is "robot" or "updater". An image holds only its own role's modules."""
    if name == "updater":
        return UpdaterProgram(settings["node"], hardware.get("link_baud", 0))
    if settings["node"]:
        from .node.program import NodeProgram

        return NodeProgram(settings, motors)
    from .head.program import HeadProgram

    return HeadProgram(settings, motors, hardware)
