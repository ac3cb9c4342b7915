"""The run folder."""

import dataclasses
import itertools
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import EelError, InputError
from ..files import to_toml
from ..logs import Frames, to_candump
from ..report import Event, Trace, sample_period_ms, write_report
from ..robot import Robot
from ..scenario import Scenario
from ..sim.recorder import SAMPLE_MS, Samples, Series
from .truth import to_csv, truth_columns, truth_rows

_FILES = ("can.log", "truth.csv", "robot.toml", "scenario.toml", "summary.json", "report.html")
_PLOTTED = [field.name for field in dataclasses.fields(Trace) if field.name != "events"]
_AVERAGED = ("mechanical_power_w", "electrical_power_w", "bus_load")


@dataclasses.dataclass(frozen=True)
class Destination:
    """Where a run should go. Making one fails at once if that would overwrite anything."""

    path: Path | None  # None: a new folder under runs/
    title: str
    force: bool = False
    inputs: tuple[Path, ...] = ()  # the files that the run was read from

    def __post_init__(self) -> None:
        if self.path is None:
            return
        try:
            if self.path.exists() and not self.path.is_dir():
                raise InputError(f"{self.path}: is a file, not a folder")
            taken = [name for name in _FILES if (self.path / name).exists()]
            if self.path.is_symlink() and not self.path.exists():
                raise InputError(f"{self.path}: is a link that leads nowhere")
            if self.path.exists() and not os.access(self.path, os.W_OK):
                raise InputError(f"{self.path}: Permission denied")
        except OSError as error:
            raise InputError(f"{self.path}: {error.strerror}") from None
        kept = {path.resolve() for path in self.inputs}
        lost = [name for name in taken if (self.path / name).resolve() not in kept]
        if lost and "can.log" not in taken:  # Then it is somebody's own work.
            raise InputError(f"{self.path}: is no run folder, yet holds {lost[0]}; choose another")
        if taken and not self.force:
            raise InputError(f"{self.path}: already holds {taken[0]}; use --force to overwrite")

    def create(self) -> Path:
        try:
            if self.path is not None:
                self.path.mkdir(parents=True, exist_ok=True)
                return self.path
            stem = f"{datetime.now():%Y-%m-%d_%H%M%S}_{self.title[:50]}"
            for attempt in itertools.count(1):
                path = Path("runs", stem if attempt == 1 else f"{stem}_{attempt}")
                if not path.exists():
                    break
            path.mkdir(parents=True)
        except OSError as error:
            raise InputError(
                f"{error.filename}: cannot make the folder: {error.strerror}"
            ) from None
        return path


class RunFolder:
    """Writes as the run goes, so that memory stays small and a killed run leaves its logs."""

    def __init__(self, destination: Destination, robot: Robot, scenario: Scenario) -> None:
        self.path = destination.create()
        self._title = destination.title
        self._robot = robot
        self._period_ms = sample_period_ms(scenario.duration_s, robot.vertebrae)
        self._plotted: dict[str, list[Series]] = {name: [] for name in _PLOTTED}
        inputs = {path.resolve() for path in destination.inputs}
        header = ",".join(truth_columns(robot.vertebrae)) + "\n"
        first = {"robot.toml": to_toml(robot), "scenario.toml": to_toml(scenario)}
        with self._writing():
            for name in _FILES:
                # A file that this run was read from keeps its comments.
                if (self.path / name).resolve() in inputs:
                    first.pop(name, None)
                else:
                    (self.path / name).unlink(missing_ok=True)
        self._append([*first.items(), ("truth.csv", header), ("can.log", "")])

    def add(self, samples: Samples, frames: Frames) -> None:
        self._append([("can.log", to_candump(frames)), ("truth.csv", to_csv(truth_rows(samples)))])
        kept = np.rint(samples.t_s * 1000) % self._period_ms == 0
        for name, parts in self._plotted.items():
            series = getattr(samples, name)
            parts.append(series if name in _AVERAGED else series[kept])

    def finish(self, summary: dict[str, Any], events: Sequence[Event]) -> None:
        self._append([("summary.json", json.dumps(summary, indent=2) + "\n")])
        series = {name: np.concatenate(self._plotted.pop(name)) for name in _PLOTTED}
        for name in _AVERAGED:
            series[name] = _means(series[name], len(series["t_s"]), self._period_ms // SAMPLE_MS)
        trace = Trace(**series, events=tuple(events))
        with self._writing():
            write_report(self.path / "report.html", self._title, self._robot, trace, summary)

    def _append(self, texts: Iterable[tuple[str, str]]) -> None:
        with self._writing():
            for name, text in texts:
                with (self.path / name).open("a", encoding="utf-8", newline="\n") as file:
                    file.write(text)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise EelError(f"{error.filename or self.path}: {error.strerror}") from None


def _means(series: Series, count: int, stride: int) -> Series:
    """Thin a series by averaging: picking samples would alias the slots and the stroke."""
    groups = series[1 : 1 + (count - 1) * stride].reshape(count - 1, stride, *series.shape[1:])
    means = groups.mean(axis=1)
    return np.concatenate([means[:1] if count > 1 else series[:1], means])
