"""`Dive`: the parts of some logs in which the robot swam, joined on one grid of rows."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.interpolate import BSpline
from scipy.sparse.linalg import spsolve

from eelbot.analysis.capture import Capture
from eelbot.analysis.series import is_covered, latest, value_at
from eelbot.common.errors import InputError
from eelbot.logs.signals import Columns
from eelbot.logs.trace import Series
from eelbot.model.robot import Robot
from eelbot.model.robot.kinematics import possible_joints
from eelbot.protocol import frames
from eelbot.protocol.schema import FrameType
from eelbot.sim.world.guided_body import ROW_S, Guide
from eelfw.core.can.codes import STATE_ARMED

from .offsets import down_at

FINS = 2  # come first among the motors
SETTLING_S = 5.0  # of each swim, in which the simulated body forgets how it began
BLOCK_S = 3.0  # Errors count as independent from one such block to the next.
LEAST_S = 20.0
_MOST_S = 150.0  # with 12 vertebrae. A longer robot gets less, so that a fit takes as long.
_MOST_S_AT_LEAST = 70.0
_PART_S = 35.0  # of those that are picked from a longer log
_GAP_S = 0.5
_KNOT_S = 0.07  # The cranks are smoothed to about half the rate of these.
_TOWED_S = 1.0
_HELD_OUT = 4  # One block in so many is not fitted.
_LEAST_DEG_S = 2.0  # of the fastest crank, for the robot to count as moving
_LEAST_SWIM_S = 2 * SETTLING_S  # of moving
_TWITCH_S = 0.5  # Less than this is lying still.


class Swim(NamedTuple):
    """A span of one log, and where its rows lie in the dive."""

    capture: Capture
    start_s: float
    first_row: int
    rows: int

    @property
    def t_s(self) -> Series:
        return self.start_s + ROW_S * np.arange(self.rows)


class _Span(NamedTuple):
    capture: Capture
    start_s: float
    end_s: float
    moving_s: float

    @property
    def is_swim(self) -> bool:
        return self.moving_s > _LEAST_SWIM_S


class Dive:
    """A sample's `row` is its time, as a place on that grid. Those of the settling are left out."""

    def __init__(self, captures: Sequence[Capture], robot: Robot) -> None:
        self.swims = list[Swim]()
        armed = [span for one in captures for span in _armed_spans(one, robot)]
        spans = [(one.capture, one.start_s, one.end_s) for one in armed if one.is_swim]
        self.swum_s = sum(end_s - start_s for _, start_s, end_s in spans)
        for capture, start_s, end_s in _at_most(spans, robot):
            first_row = sum(swim.rows for swim in self.swims)
            self.swims.append(Swim(capture, start_s, first_row, int((end_s - start_s) / ROW_S)))
        self.used_s = sum(ROW_S * swim.rows - SETTLING_S for swim in self.swims)
        if self.used_s < LEAST_S:
            longest_s = max((one.moving_s for one in armed), default=0)
            raise InputError(_too_little(captures, self.swum_s, longest_s))
        self.guides = [_guide(swim, robot) for swim in self.swims]
        self.speeds_rad_s = np.concatenate([guide.speeds_rad_s for guide in self.guides])

    @property
    def used_rows(self) -> Series:
        settling = SETTLING_S / ROW_S
        return np.concatenate([one.first_row + np.arange(settling, one.rows) for one in self.swims])

    def samples(self, frame: FrameType, number: int = 0) -> Columns:
        """A frame's signals, with `row` and `swim` in place of the time."""
        parts = []
        for index, swim in enumerate(self.swims):
            logged = swim.capture.read(frame, number)
            rows = (logged.pop("t_s") - swim.start_s) / ROW_S
            is_kept = (rows >= SETTLING_S / ROW_S) & (rows < swim.rows - 3)
            placed = {"row": swim.first_row + rows, "swim": np.full(len(rows), index)}
            parts.append({name: values[is_kept] for name, values in (logged | placed).items()})
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def efforts(self) -> Columns:
        """Each report of a crank's motor: `row`, `motor`, volts, amps, and how the crank moved."""
        parts, changes = [], np.gradient(self.speeds_rad_s, ROW_S, axis=0)
        for motor in range(FINS, self.speeds_rad_s.shape[1]):
            vertebra, q = divmod(motor - FINS, 3)
            logged = self.samples(frames.EFFORT, vertebra + 1)
            rows = logged["row"]
            parts.append(
                {
                    "row": rows,
                    "motor": np.full(len(rows), motor),
                    "volts": logged[f"q{q + 1}_voltage"],
                    "amps": logged[f"q{q + 1}_current"],
                    "rad_s": at_rows(self.speeds_rad_s[:, motor], rows),
                    "rad_s2": at_rows(changes[:, motor], rows),
                }
            )
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


class Bins:
    """Groups samples by time. Bins with under half of the usual count are left out."""

    def __init__(self, rows: Series, width_s: float) -> None:
        self._bins = (rows * ROW_S / width_s).astype(np.intp)
        self._counts = np.bincount(self._bins)
        self._is_full = 2 * self._counts > self._counts.max(initial=0)
        self._sample_rows, self.rows = rows, self.means(rows)

    def means(self, values: Series) -> Series:
        return np.asarray(
            np.bincount(self._bins, values)[self._is_full] / self._counts[self._is_full]
        )

    def slopes(self, values: Series) -> Series:
        """Per second, by least squares."""
        t_s = ROW_S * self._sample_rows
        mean_s = self.means(t_s)
        rise = self.means(t_s * values) - mean_s * self.means(values)
        return np.asarray(rise / (self.means(t_s**2) - mean_s**2))


def at_rows(series: Series, rows: Series) -> Series:
    return np.asarray(np.interp(rows, np.arange(len(series)), series))


def blocks_of(rows: Series) -> NDArray[np.intp]:
    return (rows * ROW_S / BLOCK_S).astype(np.intp)


def is_held_out(rows: Series) -> NDArray[np.bool_]:
    return np.asarray(blocks_of(rows) % _HELD_OUT == _HELD_OUT - 1)


def _too_little(captures: Sequence[Capture], swum_s: float, longest_s: float) -> str:
    names = ", ".join(capture.name for capture in captures)
    advice = "record a swim, such as examples/identify.toml"
    if longest_s < _TWITCH_S:
        cause = "it was not armed with every wrist homed and reporting, or its joints did not move"
        return f"{names}: the robot is lying still, so there is nothing to fit: {cause}; {advice}"
    if not swum_s:
        cause = f"the robot swims for only {longest_s:.1f} s at a time"
        return f"{names}: {cause}, and a fit needs {LEAST_S + SETTLING_S:g} s; {advice}"
    needs = f"{LEAST_S:g} s, besides the first {SETTLING_S:g} s of each swim"
    return f"{names}: the robot swims for only {swum_s:.0f} s, and a fit needs {needs}; {advice}"


def _armed_spans(capture: Capture, robot: Robot) -> Iterator[_Span]:
    """When it is armed and homed, and all that a fit needs is reported."""
    grid_s = capture.grid_s
    is_good = latest(capture.read(frames.HEAD_STATUS), "state", grid_s) == STATE_ARMED
    cranks = [capture.read(frames.CRANKS, v + 1) for v in range(robot.vertebrae)]
    head = (frames.HEAD_STATUS, frames.HEAD_ATTITUDE, frames.HEAD_WATER, frames.HEAD_FINS)
    for logged in (*cranks, *map(capture.read, head)):
        is_good &= is_covered(grid_s, logged["t_s"], _GAP_S)
    for node in range(1, robot.nodes + 1):
        every = (1 << len(robot.vertebrae_of(node))) - 1
        is_good &= latest(capture.read(frames.NODE_STATUS, node), "homed", grid_s) == every
    edges = np.flatnonzero(np.diff(is_good, prepend=False, append=False))
    for first, end in zip(edges[::2], edges[1::2], strict=True):
        span_s = grid_s[first:end]
        angles_deg = np.array([value_at(one, q, span_s) for one in cranks for q in ("q1", "q2")])
        is_moving = abs(np.diff(angles_deg) / np.diff(span_s)).max(axis=0) > _LEAST_DEG_S
        yield _Span(capture, span_s[0], span_s[-1], np.diff(span_s)[is_moving].sum())


def _at_most(
    spans: list[tuple[Capture, float, float]], robot: Robot
) -> list[tuple[Capture, float, float]]:
    """All of them, or else parts that are spread evenly through them."""
    most_s = max(_MOST_S * 12 / max(robot.vertebrae, 12), _MOST_S_AT_LEAST)
    if sum(end_s - start_s for _, start_s, end_s in spans) <= most_s:
        return spans
    parts = []
    for capture, start_s, end_s in spans:
        edges_s = np.linspace(start_s, end_s, int(np.ceil((end_s - start_s) / _PART_S)) + 1)
        parts += [(capture, *pair) for pair in pairwise(edges_s)]
    count = int(most_s / np.mean([end_s - start_s for _, start_s, end_s in parts]))
    return [parts[int((i + 0.5) * len(parts) / count)] for i in range(count)]


def _guide(swim: Swim, robot: Robot) -> Guide:
    capture, t_s = swim.capture, swim.t_s
    reports = [(capture.read(frames.HEAD_FINS), ["port", "starboard"])]
    reports += (
        (capture.read(frames.CRANKS, v + 1), ["q1", "q2", "q3"]) for v in range(robot.vertebrae)
    )
    curves = [_smooth_curve(logged, names, t_s) for logged, names in reports]
    angles_deg, speeds_deg_s = (np.hstack([one(t_s, order) for one in curves]) for order in (0, 1))
    joints_deg = possible_joints(angles_deg[0, FINS:].reshape(-1, 3), robot)
    attitude, water = capture.read(frames.HEAD_ATTITUDE), capture.read(frames.HEAD_WATER)
    roll, pitch = (np.radians(value_at(attitude, name, t_s)) for name in ("roll", "pitch"))
    is_towed = (t_s < t_s[0] + _TOWED_S) & water["speed"].any()
    return Guide(
        np.radians(np.nan_to_num(joints_deg)),
        np.radians(angles_deg),
        np.radians(speeds_deg_s),
        down_at(roll, pitch),
        value_at(water, "depth", t_s),
        np.where(is_towed, value_at(water, "speed", t_s), np.nan),
    )


def _smooth_curve(logged: Columns, names: Sequence[str], t_s: Series) -> BSpline:
    """A quintic spline by least squares. A slight stiffness carries it over lost frames."""
    degree, stiffness = 5, 1e-5
    is_near = (logged["t_s"] > t_s[0] - _GAP_S) & (logged["t_s"] < t_s[-1] + _GAP_S)
    at_s, values = logged["t_s"][is_near], np.column_stack([logged[n][is_near] for n in names])
    step_s = max(_KNOT_S, 1.25 * np.median(np.diff(at_s)))
    count = int((t_s[-1] - t_s[0] + 2 * _GAP_S) / step_s) + 1
    knots_s = t_s[0] - _GAP_S + step_s * np.arange(-degree, count + degree + 1)
    basis = BSpline.design_matrix(at_s, knots_s, degree)
    size = basis.shape[1]
    bends = sparse.diags_array([1.0, -3.0, 3.0, -1.0], offsets=range(4), shape=(size - 3, size))
    normal = sparse.csc_array(basis.T @ basis + stiffness * bends.T @ bends)
    return BSpline(knots_s, spsolve(normal, basis.T @ values), degree)
