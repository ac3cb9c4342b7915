"""The public function `eelbot.simulate`, and the `Run` that it returns."""

import os
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from eelbot.common.toml_file import Source
from eelbot.logs import Frames
from eelbot.logs.writers.run_folder import Destination, named_folder
from eelbot.model.robot import Robot
from eelbot.model.scenario import Scenario, load_both

from ..micropython import choose_interpreter
from ..world.recorder import Samples
from .play import play
from .truth import truth_columns, truth_rows


@dataclass(frozen=True)
class Run:
    """The result of `simulate`. docs/reference/files.md describes the keys and columns."""

    summary: dict[str, Any]
    """As in summary.json."""
    truth: dict[str, NDArray[np.float64]] = field(repr=False)
    """The columns of truth.csv, unrounded."""
    setpoints_deg: NDArray[np.float64] = field(repr=False)
    """The commanded q1, q2, q3, by row of `truth` and vertebra; NaN while a wrist is off."""
    frames: NDArray[np.void] = field(repr=False)
    """The frames of can.log: `t_s`, `bus` (1, 2, or 3 for the operator), `id`, `length`, `data`."""
    folder: Path | None
    """The run folder, if one was asked for."""


def simulate(
    scenario: Scenario | Source | None = None,
    robot: Robot | Source | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    force: bool = False,
    runtime: Literal["cpython", "micropython"] = "cpython",
) -> Run:
    """Swim a scenario with the real firmware. Each input is an object, a file or a mapping.

    The defaults are the built-in tour, and the robot.toml beside a scenario file or else the
    default robot. With `out`, also write a run folder there; `force` lets it replace an earlier
    run. A missed expectation raises nothing: see `summary["passed"]`.
    """
    title = Path(scenario).stem if isinstance(scenario, str | os.PathLike) else "simulation"
    robot, scenario, inputs = load_both(scenario, robot)
    destination = None if out is None else Destination(named_folder(out), title, force, inputs)
    rows, setpoints, frames = [], [], []

    def keep(samples: Samples, new_frames: Frames) -> None:
        rows.append(truth_rows(samples))
        setpoints.append(samples.setpoints_deg)
        frames.append(new_frames)

    with destination or nullcontext():
        summary, folder = play(robot, scenario, choose_interpreter(runtime), destination, keep)
    if summary["interrupted"]:
        raise KeyboardInterrupt
    truth = dict(zip(truth_columns(robot.vertebrae), np.concatenate(rows).T, strict=True))
    return Run(summary, truth, np.concatenate(setpoints), np.concatenate(frames), folder)
