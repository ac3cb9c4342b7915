"""Where a live robot is: a serial port, or a CAN interface with its channels."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from eelbot.common.errors import InputError

if TYPE_CHECKING:
    from eelbot.model.robot import Robot
    from eelbot.protocol.wire import Wire


@dataclass(frozen=True)
class Address:
    port: str | None = None
    interface: str | None = None
    channels: Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.port is not None and (self.interface or self.channels):
            raise InputError("give either --port, or --interface with --channel; not both")
        if self.channels and not self.interface:
            raise InputError("--channel needs --interface, such as socketcan")
        if self.interface is not None and not 1 <= len(self.channels) <= 2:
            raise InputError("--interface needs one --channel, or two: bus 1, then bus 2")
        if len(set(self.channels)) < len(self.channels):
            raise InputError(f"--channel {self.channels[0]}: given twice; once carries both buses")
        if "" in (self.port, self.interface, *self.channels):
            raise InputError("a port, an interface or a channel cannot be empty")

    def __bool__(self) -> bool:
        return bool(self.port or self.interface)

    def __str__(self) -> str:
        return self.port or f"{self.interface} {' and '.join(self.channels)}"

    @property
    def is_virtual(self) -> bool:
        """Whether this address cannot lead to a real robot."""
        interface = (self.interface or "").lower()
        is_vcan = interface == "socketcan" and all(map(_is_vcan, self.channels))
        return is_vcan or interface == "virtual"

    def require(self) -> None:
        if not self:
            raise InputError("name the robot: --port PORT, or --interface NAME --channel NAME")

    def open(self, robot: "Robot | None" = None) -> "Wire":
        """The robot file gives the link's rate."""
        self.require()
        if self.port:
            from eelbot.model.robot import load_robot

            from .serial_link import open_link

            return open_link(self.port, (robot or load_robot()).boards.link_baud)
        from .adapter import Adapter

        return Adapter(str(self.interface).lower(), self.channels)


def _is_vcan(channel: str) -> bool:
    """Whether it is a vcan. Go by the name: Linux lists a serial adapter as virtual too."""
    is_named_so = bool(re.fullmatch(r"vcan\d*", channel))
    return is_named_so and not Path("/sys/class/net", channel, "device").exists()
