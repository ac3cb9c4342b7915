"""`eel snake` runs a gait on the wheeled snake model, and plots the track that it makes."""

from ..options import PLOTS, File, FileOptions, command, file_or_new, option
from ..output import labelled, progress

_Pair = tuple[float, float]


@command
def snake(
    cli: FileOptions,
    links: int = option("--links N", "The number of links, from 3 to 100.", 5),
    length_mm: float = option("--length-mm MM", "The length of each link.", 40.0),
    amplitude_deg: _Pair = option("--amplitude-deg A1 A2", "The joints' amplitudes.", (40, -40)),
    offset_deg: _Pair = option("--offset-deg O1 O2", "The joints' offsets.", (0, 0)),
    phase_deg: _Pair = option("--phase-deg P1 P2", "The joints' phases.", (0, 25)),
    periods: int = option("--periods N", "How many periods to run, up to 100.", 1),
    out: File = PLOTS,
) -> None:
    """Run a gait on a wheeled snake, and plot its track.

    Joints 1 and 2 follow offset + amplitude sin(t + phase). The others are passive.
    """
    from eelbot.design.snake.page import snake_page
    from eelbot.design.snake.track import snake_track, summary_rows

    cli.given_robot()
    out = file_or_new(out, "snake", ".html")
    with progress("Integrating") as show_share:
        track = snake_track(
            links,
            length_mm,
            amplitude_deg=amplitude_deg,
            offset_deg=offset_deg,
            phase_deg=phase_deg,
            periods=periods,
            progress=show_share,
        )
    with cli.writing(out) as (file,):
        file.write(snake_page(track))
    page = {"page": str(out)}
    text = labelled(summary_rows(track.summary) | page, 14)
    cli.print(track.summary | page, text, allow_nan=False)
