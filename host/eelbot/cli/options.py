"""Declares commands and options. An option that several commands have is declared here, once."""

import functools
import inspect
import math
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from eelbot.common.errors import InputError
from eelbot.live.transport.address import Address

INTERRUPTED = 130

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


def option(usage: str, text: str, default: Any = None, **settings: Any) -> Any:
    """A parameter's default that makes it an option. `usage` is such as "--timeout S"."""
    flag, _, metavar = usage.partition(" ")
    return typer.Option(default, flag, metavar=metavar or None, help=text, **settings)


def switch(flag: str, text: str) -> Any:
    return option(flag, text, False)


def argument(name: str, text: str, default: Any = ...) -> Any:
    return typer.Argument(default, metavar=name, help=text, show_default=False)


def _shared(usage: str, text: str) -> Any:
    flag, _, metavar = usage.partition(" ")
    return typer.Option(flag, metavar=metavar or None, help=text)


File = Path | None  # None: the option was not given
Seconds = float | None
RobotFile = Annotated[
    File, _shared("--robot FILE", "The robot file. Default: the robot's own, or the baseline.")
]
ComparedRobotFile = Annotated[
    File, _shared("--robot FILE", "Compare this robot file with the robot's own.")
]
NewRobotFile = Annotated[
    File, _shared("--robot FILE", "The robot file to install. Default: keep the board's.")
]
BundleFolder = Annotated[
    File, _shared("--bundle DIR", "Install this output of eel build. Default: build it now.")
]
RunFolder = Annotated[File, _shared("--out DIR", "The run folder. Default: a new one in runs/.")]
PlotFile = Annotated[File, _shared("--out FILE", "The .html page. Default: a new one in runs/.")]
Json = Annotated[bool, _shared("--json", "Print one JSON object and nothing else.")]
OpenReport = Annotated[bool, _shared("--open", "Open the report in a browser.")]
Install = Annotated[bool, _shared("--install", "Get MicroPython from conda-forge if needed.")]
ReplaceRun = Annotated[bool, _shared("--force", "Replace an earlier run in that folder.")]
ReplaceFiles = Annotated[bool, _shared("--force", "Replace files that already exist.")]
Start = Annotated[Seconds, _shared("--start S", "Start this long after the log's first frame.")]
End = Annotated[Seconds, _shared("--end S", "End this long after the log's first frame.")]
Port = Annotated[str | None, _shared("--port PORT", "The head's serial port, or PORT@BAUD.")]
Interface = Annotated[
    str | None, _shared("--interface NAME", "A python-can interface, such as socketcan.")
]
Channels = Annotated[
    list[str] | None,
    _shared("--channel NAME", "The interface's channel. With two, the first is bus 1."),
]
LOG = argument("LOG", "A run folder, or a log in candump, ASC, BLF, TRC, MF4 or CSV format.")


def command(function: Callable[..., None]) -> Callable[..., None]:
    """Register a subcommand. A parameter `address` stands for --port, --interface and --channel."""

    def run(
        port: Port = None, interface: Interface = None, channels: Channels = None, **others: Any
    ) -> None:
        function(address=Address(port, interface, tuple(channels or ())), **others)

    own = dict(inspect.signature(function).parameters)
    if not own.pop("address", None):
        return app.command()(function)
    *three, _ = inspect.signature(run).parameters.values()
    run.__signature__ = inspect.Signature([*three, *own.values()])  # type: ignore[attr-defined]
    return app.command()(functools.update_wrapper(run, function))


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
    """The file that `--out` names, or else a new one in runs/."""
    if out is None:
        from eelbot.common.output.claim import hidden_beside
        from eelbot.common.output.names import dated

        paths = dated(Path("runs"), after=f"_{name}", suffix=suffix)
        return next(path for path in paths if not hidden_beside(path, ".lock").exists())
    check_suffix(out, suffix)
    return out


def inputs(*paths: Path | None) -> tuple[Path, ...]:
    """The files that a command reads, which its output must not replace."""
    return tuple(filter(None, paths))
