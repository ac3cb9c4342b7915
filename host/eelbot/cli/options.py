"""Options that mean the same in every command."""

from pathlib import Path
from typing import Annotated

import typer

INTERRUPTED = 130

RobotFile = Annotated[
    Path | None,
    typer.Option("--robot", metavar="FILE", help="The robot file; else the default robot."),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]
