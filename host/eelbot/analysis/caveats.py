"""Writes a report's notes: what the log lacks, and how that limits the figures."""

import itertools
from collections.abc import Iterator, Mapping
from typing import Any

from eelbot.logs.readers.log import Log
from eelbot.model.robot import Robot

from .capture import Capture
from .robot_match import is_logged_robot, wrong_file
from .wrists import BodySeries

_NEGLIGIBLE_S = 0.25


def robot_caveats(log: Log, capture: Capture, robot: Robot, is_given: bool) -> Iterator[str]:
    if not (is_given or is_logged_robot(capture, robot)):
        yield "No robot file: lengths, motors and battery are taken to be the default robot's."
    if mismatch := wrong_file(log, capture, robot):
        yield mismatch


def caveats(capture: Capture, body: BodySeries, summary: Mapping[str, Any]) -> Iterator[str]:
    duration_s, heard_s, track_s = (summary[key] for key in ("duration_s", "heard_s", "track_s"))
    if not heard_s:
        yield "The log holds nothing from the robot, or too little to measure."
        return
    if duration_s - heard_s > _NEGLIGIBLE_S:
        yield (
            f"The robot is silent for {duration_s - heard_s:.1f} of {duration_s:.1f} s. Means, "
            "distance and energy cover the rest, and the track goes on from where it stopped."
        )
    yield from capture.timestamps.notes()
    if summary["bus1_load"] is None:
        yield "The log holds nothing of bus 1, so the gait is unknown."
    if summary["bus2_load"] is None:
        yield "The log holds nothing of bus 2, which carries every measurement."
        return
    if heard_s - track_s > _NEGLIGIBLE_S:
        yield (
            f"The head's attitude and speed are known for only {track_s:.1f} s, and the track and "
            "the distance cover no more."
        )
    head_s = duration_s * summary["bus_health"][0]["heard_share"]
    if heard_s - head_s > _NEGLIGIBLE_S:
        yield f"The head is heard for only {head_s:.1f} s, and the energy covers no more."
    if summary["final_state"] is None:
        yield "The head is silent at the end, so its last state and any later fault are unknown."
    if dropped := summary["link_dropped"]:
        yield (
            f"The link dropped at least {dropped:,} frames. If the log came through it, the buses "
            "carried more than it shows."
        )
    if body.unheard:
        yield f"No crank angles came from {_vertebrae(body.unheard)}."
    if body.unhomed:
        yield (
            "The shape is unknown, and the track less sure, while a wrist has no zero: "
            f"{_vertebrae(body.unhomed)}."
        )
    if body.impossible:
        yield (
            f"At times no pose of the wrist gives the crank angles of {_vertebrae(body.impossible)}"
            ". Check its encoders, and the robot file's [wrist]."
        )


def _vertebrae(numbers: list[int]) -> str:
    """Such as "vertebrae 1 to 4, 7"."""
    runs = (list(run) for _, run in itertools.groupby(enumerate(numbers), lambda n: n[1] - n[0]))
    spans = (f"{run[0][1]} to {run[-1][1]}" if run[1:] else str(run[0][1]) for run in runs)
    return f"vertebra{'e' * (len(numbers) > 1)} {', '.join(spans)}"
