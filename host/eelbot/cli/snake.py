"""`eel snake`."""

import json
from typing import Annotated

import typer

from .options import Json, PlotFile, ReplaceFiles, RobotFile, file_or_new
from .progress import progress

_Pair = tuple[float, float]


def snake(
    links: Annotated[int, typer.Option(metavar="N", help="From 3 to 100.")] = 5,
    length_mm: Annotated[float, typer.Option(metavar="MM", help="Of each link.")] = 40.0,
    amplitude_deg: Annotated[_Pair, typer.Option(metavar="A1 A2", help="Of joints 1 and 2.")] = (
        40,
        -40,
    ),
    offset_deg: Annotated[_Pair, typer.Option(metavar="O1 O2", help="Likewise.")] = (0, 0),
    phase_deg: Annotated[_Pair, typer.Option(metavar="P1 P2", help="Likewise.")] = (0, 25),
    periods: Annotated[int, typer.Option(metavar="N", help="Up to 100.")] = 1,
    out: PlotFile = None,
    force: ReplaceFiles = False,
    robot_file: RobotFile = None,
    as_json: Json = False,
) -> None:
    """Run a gait on a wheeled snake, and plot its track.

    Joints 1 and 2 follow offset + amplitude sin(t + phase). The others are passive.
    """
    from eelbot.common.output import whole_file
    from eelbot.design.snake.page import snake_page
    from eelbot.design.snake.track import snake_track, summary_rows
    from eelbot.model.robot import load_robot

    load_robot(robot_file)  # It changes nothing, but a wrong one is refused as everywhere.
    out = file_or_new(out, "snake", ".html")
    with progress("Integrating", 1) as show_share:
        track = snake_track(
            links,
            length_mm,
            amplitude_deg=amplitude_deg,
            offset_deg=offset_deg,
            phase_deg=phase_deg,
            periods=periods,
            progress=show_share,
        )
    with whole_file(out, force, filter(None, [robot_file])) as file:
        file.write(snake_page(track))
    page = {"page": str(out)}
    lines = (f"{label:14}{text}" for label, text in (summary_rows(track.summary) | page).items())
    print(json.dumps(track.summary | page, allow_nan=False) if as_json else "\n".join(lines))
