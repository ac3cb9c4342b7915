"""Options that mean the same in every command."""

from pathlib import Path
from typing import Annotated

import typer

from ..live.address import Address

INTERRUPTED = 130

RobotFile = Annotated[
    Path | None,
    typer.Option("--robot", metavar="FILE", help="The robot file; else the default robot."),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]
RunFolder = Annotated[
    Path | None,
    typer.Option("--out", metavar="DIR", help="The run folder; else a new one in runs/."),
]
ReplaceRun = Annotated[bool, typer.Option("--force", help="Replace an earlier run there.")]
Port = Annotated[str | None, typer.Option("--port", metavar="PORT", help="The head's serial link.")]
Interface = Annotated[
    str | None,
    typer.Option("--interface", metavar="NAME", help="A python-can interface, such as socketcan."),
]
Channels = Annotated[
    list[str] | None,
    typer.Option(
        "--channel", metavar="NAME", help="Its channel. Twice: bus 1, then everything else."
    ),
]


def address(port: str | None, interface: str | None, channels: list[str] | None) -> Address:
    return Address(port, interface, tuple(channels or ()))
