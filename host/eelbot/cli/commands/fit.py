"""`eel fit` fits a robot file to the logs of a dive."""

from pathlib import Path
from typing import Any

from ..options import File, argument, command, option, switch
from ..output import labelled, open_in_browser, tell
from .studies import StudyOptions, resumable


@command
def fit(
    cli: StudyOptions,
    logs: list[Path] = argument(
        "LOG...", "Run folders, or logs in any format that eel decode reads."
    ),
    track: File = option("--track FILE", "An overhead camera's CSV: t_s, north_m, east_m."),
    opens: bool = switch("--open", "Open the page in a browser."),
) -> None:
    """Fit a robot file to the logs of a dive.

    It starts from --robot, or else from the first run folder's robot.toml. examples/identify.toml
    is a dive for it. After a kill, the same command goes on from where it was.
    """
    from eelbot.common.output import OutputFolder
    from eelbot.design.fit.api import fit_folder, fit_key, run_fit
    from eelbot.design.fit.fitting import MOST_ROUNDS
    from eelbot.design.fit.sources import Sources
    from eelbot.design.studies.folder import PAGE, ROBOT

    cli.given_robot()
    if cli.out:  # Reading the logs may take a while, so a busy folder is refused first.
        OutputFolder(cli.out, ()).close()
    sources = Sources(logs, cli.robot_file, track)
    path = cli.out or Path("runs", f"fit_{fit_key(sources)}")
    folder = fit_folder(path, sources, cli.force)

    def show(rounds: int) -> None:
        tell(f"round {rounds} of at most {MOST_ROUNDS} is done")

    with resumable(folder, "rounds"):
        tell(f"fitting {sources.dive.used_s:.0f} s of swimming")
        summary = run_fit(sources, folder, cli.workers, cli.scheduler, show).summary
    files = {"robot": str(path / ROBOT), "page": str(path / PAGE)}
    cli.print(
        summary | {"resumed": len(folder.finished)} | files, *_lines(summary), labelled(files, 7)
    )
    if opens:
        open_in_browser(path / PAGE)


def _lines(summary: dict[str, Any]) -> list[str]:
    lines = [f"{'':30}{'start':>10} {'fitted':>10}  95 % interval"]
    for key, one in summary["values"].items():
        if not one["would_tell"]:
            lines.append(
                "{:30}{start:10.4g} {value:10.4g}  {low:.4g} to {high:.4g}".format(key, **one)
            )
    if summary["left_alone"]:
        lines.append("\nleft alone, and what would tell:")
        lines.append(
            labelled({k: summary["values"][k]["would_tell"] for k in summary["left_alone"]}, 30)
        )
    if bumped_s := summary["bumped_s"]:
        lines.append(f"\n{bumped_s:.0f} s are left out after sudden errors, as at a wall")
    if track := summary["track"]:
        turned = (
            f"turned by {track['rotation_deg']:g} deg" + ", after mirroring" * track["is_mirrored"]
        )
        ahead = f"{track['clock_offset_s']:.2f} s ahead"
        lines.append(f"\nthe camera's clock is {ahead}, and its axes are {turned}")
    lines.append(f"\n{'rms error, where not fitted':30}{'before':>10} {'after':>10}")
    lines += (
        "{:30}{before:10.3g} {after:10.3g}".format(key, **one)
        for key, one in summary["errors"].items()
    )
    return [*lines, ""]
