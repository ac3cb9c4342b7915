"""Compares a simulated run's log with a rerun, frame by frame, timestamps included."""

import dataclasses
import json
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from eelbot.common.errors import InputError
from eelbot.logs import FRAME_DTYPE, Frames
from eelbot.logs.arrays import Records, is_classic_data
from eelbot.logs.buses import USUAL_CHANNELS
from eelbot.logs.readers.log import Log
from eelbot.model.robot import Robot
from eelbot.model.scenario import load_scenario

from ..verdict import Divergence, Place, Verdict
from .mismatch import explain, other_firmware, other_robot
from .rerun import Rerun

_PART_MS = 500
_AHEAD = 20_000  # frames: more than a part of two flooded buses
_LINE_DTYPE = np.dtype([*FRAME_DTYPE.descr, ("line", "i8")])


def is_simulated_run(folder: Path) -> bool:
    """Whether `eel sim` wrote this folder, even if its large truth.csv has been deleted."""
    return (folder / "scenario.toml").exists() and (
        (folder / "truth.csv").exists()
        or _summary(folder).get("runtime") in ("cpython", "micropython")
    )


def verify_exactly(log: Log, robot: Robot, show_progress: Callable[[float], None]) -> Verdict:
    folder = log.path.parent
    scenario, summary = load_scenario(folder / "scenario.toml", robot), _summary(folder)
    end_ms = round(100 * summary.get("duration_s", scenario.duration_s)) * 10
    rerun = Rerun(folder, robot, scenario)
    with closing(_Lines(log)) as lines, rerun.simulation:
        comparison = _Comparison(log, lines, robot, is_whole=bool(summary))
        first = lines.peek(_AHEAD)
        divergence = other_firmware(first) or other_robot(first, robot)
        world = rerun.simulation.world
        while not divergence and world.now_ms < end_ms and not comparison.is_over:
            simulated = rerun.run(min(world.now_ms + _PART_MS, end_ms), lines.peek(_AHEAD))
            mismatch, bad = comparison.match(simulated), rerun.bad_command
            is_cut_by_the_kill = bad and comparison.is_over and bad.t_s >= comparison.last_s
            found = filter(None, [None if is_cut_by_the_kill else bad, mismatch])
            divergence = min(found, key=lambda one: one.t_s, default=None)
            show_progress(world.now_ms / end_ms)
        divergence = divergence or comparison.leftover()

    notes, compared_s = [], end_ms / 1000 if summary and not divergence else comparison.last_s
    if divergence and divergence.kind == "firmware":
        notes.append("To compare it within tolerances, copy can.log out, and give --robot.")
    if not summary:
        notes.append("The run has no summary.json, so it was killed: compared as far as it goes.")
    elif summary.get("interrupted"):
        notes.append(f"The run was interrupted at {end_ms / 1000:g} s of {scenario.duration_s:g}.")
    return Verdict("exact", divergence, compared_s, comparison.frames, notes)


class _Comparison:
    def __init__(self, log: Log, lines: "_Lines", robot: Robot, is_whole: bool) -> None:
        self.frames = 0  # that agree, and the time of the last
        self.last_s = 0.0
        self.is_over = False  # The log of a killed run has ended.
        self._log = log
        self._lines = lines
        self._robot = robot
        self._is_whole = is_whole

    def match(self, simulated: Frames) -> Divergence | None:
        """Take as many frames from the log as the simulation has just made."""
        logged = self._lines.peek(len(simulated) + 1)
        count = min(len(logged), len(simulated))
        differs = (logged["data"][:count] != simulated["data"][:count]).any(axis=1)
        for name in ("t_s", "bus", "id", "length"):
            differs |= logged[name][:count] != simulated[name][:count]
        if self._log.stats.damage:
            differs |= logged["line"][:count] > self._log.stats.damage[0].place
        same = int(np.argmax(np.append(differs, True)))
        self._lines.drop(same)
        self.frames += same
        self.last_s = float(simulated["t_s"][same - 1]) if same else self.last_s
        if same == len(simulated):
            return None
        rest = logged[same:]
        if not self._is_whole and _is_cut_off(rest, simulated[same]):
            self.is_over = True
            return None
        return self._explain(rest[0] if len(rest) else None, simulated[same])

    def leftover(self) -> Divergence | None:
        """A divergence if the log goes on after the simulation has ended."""
        rest = self._lines.peek(1)
        if self.is_over or not (len(rest) or self._log.stats.damage):
            return None
        return self._explain(rest[0] if len(rest) else None, None)

    def _explain(self, logged: np.void | None, simulated: np.void | None) -> Divergence:
        line = None if logged is None else int(logged["line"])
        damage = self._log.stats.damage[0] if self._log.stats.damage else None
        if not damage or (line and line < damage.place):
            return dataclasses.replace(explain(self._robot, logged, simulated), line=line)
        # The line either stood for the next frame, or for none.
        lost = Divergence(self.last_s, Place(), None, None, None)
        if simulated is not None and (logged is None or logged["t_s"] > simulated["t_s"]):
            lost = explain(self._robot, None, simulated)
        return dataclasses.replace(lost, kind="damaged", line=damage.place, cause=damage.cause)


def _is_cut_off(rest: Frames, simulated: np.void) -> bool:
    """Whether the log ends here. A kill can cut a line so that it reads as a shorter frame."""
    return not len(rest) or (len(rest) == 1 and rest["length"][0] < simulated["length"])


def _summary(folder: Path) -> dict[str, Any]:
    """The run's summary.json; empty if the run never finished."""
    path = folder / "summary.json"
    try:
        summary: dict[str, Any] = json.loads(path.read_bytes())
        # A live run that was killed has a summary, but no figures in it.
        if summary.get("runtime") != "live" and not 0 <= summary["duration_s"] < 1e9:
            raise ValueError
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except (ValueError, TypeError, KeyError, AttributeError):
        raise InputError(f"{path}: is not a run's summary, with a duration_s") from None
    return summary


class _Lines:
    """The log as a queue of frames with their `line`. One that no simulator writes is on bus 0."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._chunks = log.chunks()
        self._waiting = np.zeros(0, _LINE_DTYPE)

    def peek(self, count: int) -> Frames:
        """The next frames. There are fewer only at the end of the log."""
        while len(self._waiting) < count and (records := next(self._chunks, None)) is not None:
            self._waiting = np.concatenate([self._waiting, self._as_written(records)])
        return self._waiting[:count]

    def drop(self, count: int) -> None:
        self._waiting = self._waiting[count:]

    def close(self) -> None:
        self._chunks.close()

    def _as_written(self, records: Records) -> Frames:
        frames = np.empty(len(records), _LINE_DTYPE)
        frames[["t_s", "id", "length", "line"]] = records[["t_s", "id", "length", "place"]]
        frames["data"] = records["data"][:, :8]
        # By name: the reader goes by content, but an operator may also speak on bus 2.
        buses = np.array([USUAL_CHANNELS.get(name, 0) for name in self._log.stats.channels])
        frames["bus"] = buses[records["channel"]] * is_classic_data(records)
        return frames
