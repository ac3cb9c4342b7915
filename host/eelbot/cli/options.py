"""Options that mean the same in every command."""

import math
from pathlib import Path
from typing import Annotated

import typer

from eelbot.common.errors import InputError
from eelbot.live.transport.address import Address

INTERRUPTED = 130

RobotFile = Annotated[
    Path | None,
    typer.Option(
        "--robot", metavar="FILE", help="The robot file; else a live robot's, or the default."
    ),
]
ComparedRobotFile = Annotated[
    Path | None,
    typer.Option("--robot", metavar="FILE", help="A robot file, to compare with the robot's own."),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]
RunFolder = Annotated[
    Path | None,
    typer.Option("--out", metavar="DIR", help="The run folder; else a new one in runs/."),
]
OpenReport = Annotated[bool, typer.Option("--open", help="Open the report in a browser.")]
Install = Annotated[
    bool, typer.Option("--install", help="If MicroPython is missing, get it from conda-forge.")
]
ReplaceRun = Annotated[bool, typer.Option("--force", help="Replace an earlier run there.")]
PlotFile = Annotated[
    Path | None, typer.Option("--out", metavar="FILE", help="The plots, NAME.html; else in runs/.")
]
ReplaceFiles = Annotated[bool, typer.Option("--force", help="Replace files that are there.")]
Port = Annotated[
    str | None,
    typer.Option("--port", metavar="PORT", help="The head's serial link; PORT@BAUD sets its rate."),
]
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
MotorName = Annotated[str, typer.Argument(metavar="MOTOR", help="Such as v03.q1 or fin.port.")]
Start = Annotated[
    float | None, typer.Option("--start", metavar="S", help="Seconds after the log's first frame.")
]
End = Annotated[float | None, typer.Option("--end", metavar="S", help="Likewise.")]
LogFile = Annotated[
    Path,
    typer.Argument(metavar="LOG", help="A run folder; or candump text, ASC, BLF, TRC, MF4 or CSV."),
]


def check_range(option: str, value: float | None, low: float, high: float, unit: str = "") -> None:
    if value is not None and not low <= value <= high:  # NaN too
        raise InputError(f"{option} must be from {low:,} to {high:,} {unit}".rstrip())


def check_suffix(out: Path | None, *suffixes: str) -> None:
    if out and out.suffix.lower() not in suffixes:
        raise InputError(f"--out {out}: must end in {' or '.join(suffixes)}")


def check_span(start_s: float | None, end_s: float | None) -> None:
    for option, t_s in (("--start", start_s), ("--end", end_s)):
        if t_s is not None and not 0 <= t_s < math.inf:
            raise InputError(f"{option} must be 0 or more seconds after the log's first frame")
    if end_s is not None and end_s <= (start_s or 0):
        raise InputError(f"--end must be later than --start, which is {start_s or 0:g}")


def file_or_new(out: Path | None, name: str, suffix: str) -> Path:
    """The file that `--out` names, else a new one in runs/."""
    if out is None:
        from eelbot.common.output.claim import hidden_beside
        from eelbot.common.output.names import dated

        paths = dated(Path("runs"), after=f"_{name}", suffix=suffix)
        return next(path for path in paths if not hidden_beside(path, ".lock").exists())
    check_suffix(out, suffix)
    return out


def address(port: str | None, interface: str | None, channels: list[str] | None) -> Address:
    return Address(port, interface, tuple(channels or ()))
