"""One fit, from its sources to its robot: first the motors and the battery, then the body."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from eelbot.analysis.series import rows_of
from eelbot.logs.trace import Series
from eelbot.model.robot import Robot
from eelbot.model.robot.names import motor_name
from eelbot.model.robot.pins import without_pins
from eelbot.model.robot.varied import scaled, with_motor_scaled
from eelbot.sim.world.guided_body import Motion

from ..studies.workers import Workers
from .bumps import (
    bumps_in,
    held_back,
    is_bumped,
    knocks_in,
    refuse_if_much_knocked,
    refuse_if_pushed,
    without_bumps,
)
from .channels import Channels, Comparer
from .estimate import Estimate
from .intervals import chosen_freedoms, estimates_at
from .motors import Place, Ratio, fit_windings, own_frictions
from .offsets import Offsets, sensed_motion
from .parameters import EFFICIENCY, LEAST_PLAY_DEG, PLAY, TRACK_SHIFT, Parameters
from .solver import Linearised, Solver
from .sources import Sources, another_robot
from .track import Track

MOST_ROUNDS = 7
_SETTLED = 25  # the square of a round's move, in the errors that it changes
_PROBE, _RATTLING_PROBE = 0.01, 0.3  # steps of the finite differences, in standard deviations
_PLAYS_DEG = 0.1, 0.25, 0.5, 1.0
_SHOWING_PLAY = "sinking_m_s", "yaw_rate_deg_s", "pitch_deg", "roll_deg"
_LEAST_GAIN_OF_PLAY = 0.1  # as a share of their errors
_MOST_SPEED_MISS = 0.1  # the median, as a share of the mean speed
_WILD = 1e4  # degrees or metres a second
_MOST_UNLIKE = 2.5  # a motor's constant, over the robot file's
_LEAST_EXPLAINED = {"motor_current_a": 0.7, "yaw_rate_deg_s": 0.7}  # shares of their variance
_PULLS = {
    "resistance_ohm": "a long wave, which loads the motors",
    "torque_nm_per_a": "a short, quick wave, which turns them fast",
}

Round = dict[str, Any]  # `x`, and `is_settled`


@dataclass(frozen=True)
class Outcome:
    robot: Robot
    estimates: dict[str, Estimate]
    before: Channels
    after: Channels
    bumps: Series  # their rows
    track: dict[str, Any] | None


class Fitting:
    """The constructor fits what needs no search, and refuses a log that is plainly another's."""

    def __init__(self, sources: Sources, pool: Workers) -> None:
        self._sources, self._pool = sources, pool
        self._knocks = knocks_in(sources.dive)
        refuse_if_much_knocked(sources.names, sources.dive, self._knocks)
        self._comparer = Comparer(sources.dive, sources.robot, sources.scales)
        self._estimates: dict[str, Estimate] = {}
        self._known: dict[bytes, Motion] = {}  # by the physical unknowns
        (self._first,) = self._swim([(sources.robot, Offsets())])
        if not abs(self._first.head).max() < _WILD:
            raise another_robot(sources.names, "this one cannot follow its strokes")
        if sources.fixes:
            self._comparer.track = Track(sources.fixes, sources.dive, self._first)
        robot = self._with_battery(self._with_windings(sources.robot))
        self._parameters = Parameters(robot, self._comparer.paddles.values(), bool(sources.fixes))
        self._is_physical = np.array([one.is_physical for one in self._parameters.all])
        bounds = np.array([one.bounds for one in self._parameters.all])
        self._solver = Solver(self._compare, bounds, self._knocks)

    def search(self, done: Sequence[Round], on_round: Callable[[Round], None]) -> Outcome:
        """Go on from the rounds that are done."""
        every = np.ones(len(self._is_physical), np.bool_)
        x: Series = np.array(done[-1]["x"]) if done else np.zeros(len(every))
        first = MOST_ROUNDS if done and done[-1]["is_settled"] else len(done)
        for number in range(first, MOST_ROUNDS):
            line = self._linearise(x)
            x = self._solver.descend(line, x, every)
            if number == 0 and not self._has_play(x):
                x = self._with_any_play(x)
            has_moved = np.sum((line.slopes @ (x - line.x)) ** 2) > _SETTLED
            is_settled = not (has_moved or self._has_play(x) != self._has_play(line.x))
            on_round({"x": x.tolist(), "is_settled": is_settled})
            if is_settled:
                break
        line = self._linearise(x)
        is_free = chosen_freedoms(self._parameters, line)
        x = self._solver.descend(line, line.best(is_free).clip(*self._solver.bounds.T), is_free)
        return self._outcome(x, estimates_at(self._parameters, line, x, is_free))

    def _has_play(self, x: Series) -> bool:
        return bool(self._parameters.values(x)[PLAY] > LEAST_PLAY_DEG)

    def _linearise(self, x: Series) -> Linearised:
        """Backlash makes the body rattle, and then only a long step shows a slope."""
        probes = np.full(len(x), _RATTLING_PROBE if self._has_play(x) else _PROBE)
        probes[self._parameters.place_of(PLAY)] *= self._has_play(x)
        return self._solver.linearise(x, probes)

    def _with_any_play(self, x: Series) -> Series:
        """No slope leads from none to some, so a few amounts are tried."""
        place = self._parameters.place_of(PLAY)
        play, points = self._parameters.all[place], np.tile(x, (1 + len(_PLAYS_DEG), 1))
        points[1:, place] = (np.array(_PLAYS_DEG) - play.start) / play.spread
        tried = (without_bumps(one, self._knocks) for one in self._compare(list(points)))
        errors = np.array(
            [[one[name].fitted_error() for name in _SHOWING_PLAY if name in one] for one in tried]
        )
        gains = np.log(errors[0] / errors).mean(axis=1)
        if gains.max() < _LEAST_GAIN_OF_PLAY:
            return x
        # The drag and the stiffnesses have so far been standing in for it.
        return np.where([one.is_ratio for one in self._parameters.all], 0, points[gains.argmax()])

    def _outcome(self, x: Series, estimates: dict[str, Estimate]) -> Outcome:
        comparer, (motion,) = self._comparer, self._motions([x])
        values, robot = self._parameters.values(x), self._parameters.robot_at(x)
        fitted = comparer.fitted(robot, motion, values)
        bumps, currents = bumps_in(fitted, self._knocks), fitted["motor_current_a"]
        is_calm, misses_a = ~is_bumped(currents.rows, bumps), currents.logged - currents.simulated
        frictions = own_frictions(robot, rows_of(comparer.moving, is_calm), misses_a[is_calm])
        if not self._has_play(x):  # A rattle would pass for friction.
            robot = self._with_own(robot, "no_load_a", frictions)
        # The sensors' errors go into no file, so finding them must not count as a gain.
        (given,) = self._swim([(self._sources.robot, self._parameters.offsets_at(x))])
        before = comparer.every(self._sources.robot, given, values)
        after = comparer.every(robot, motion, values)
        self._refuse_unexplained(x, without_bumps(after, bumps))
        track = None
        if comparer.track:
            comparer.track.refuse_if_unlike(motion, values[TRACK_SHIFT])
            track = comparer.track.facts(motion, values[TRACK_SHIFT])
        return Outcome(robot, estimates | self._estimates, before, after, bumps, track)

    def _refuse_unexplained(self, x: Series, after: Channels) -> None:
        for name, least in _LEAST_EXPLAINED.items():
            _, logged, simulated, _ = after[name]
            explained = 1 - np.var(logged - simulated) / np.var(logged)
            if not explained >= least:
                cause = f"at its best, this one explains {max(explained, 0):.0%} of {name}"
                raise another_robot(self._sources.names, cause)
        if (speed := after.get("speed_m_s")) is not None:
            share = np.median(abs(speed.simulated - speed.logged)) / speed.logged.mean()
            if share > _MOST_SPEED_MISS:
                raise held_back(self._sources.names, f"speed by {share:.0%}")
        # The search takes the load of a larger body for gears that lose all that they may.
        place = self._parameters.place_of(EFFICIENCY)
        if x[place] < 0 and np.isclose(x[place], self._solver.bounds[place, 0], atol=0.1):
            cause = "its motors work far harder than this one's body needs"
            raise another_robot(self._sources.names, cause)
        refuse_if_pushed(self._sources.names, after)

    def _with_windings(self, robot: Robot) -> Robot:
        found = fit_windings(robot, self._comparer.efforts, self._comparer.torques_nm(self._first))
        if not found:
            cause = "no motor's volts follow its current and its speed"
            raise another_robot(self._sources.names, cause)
        for key, (common, own) in found.items():
            start, name = getattr(robot.motors, key), f"motors.{key}"
            self._estimates[name] = estimate = Estimate.by_ratio(start, *common)
            if estimate.high > _MOST_UNLIKE * estimate.low:
                self._estimates[name] = replace(estimate, value=start, would_tell=_PULLS[key])
                continue
            if abs(common.log) > math.log(_MOST_UNLIKE):
                cause = f"its {name} is about {estimate.value:.3g}, not {start:.3g}"
                raise another_robot(self._sources.names, cause)
            beyond = {place: one._replace(log=one.log - common.log) for place, one in own.items()}
            robot = self._with_own(scaled(robot, {name: math.exp(common.log)}), key, beyond)
        return robot

    def _with_own(self, robot: Robot, key: str, ratios: dict[Place, Ratio]) -> Robot:
        for place, ratio in ratios.items():
            estimate = Estimate.by_ratio(getattr(robot.motor_at(*place), key), *ratio)
            start = getattr(self._sources.robot.motor_at(*place), key)
            self._estimates[f"{motor_name(*place)}.{key}"] = replace(estimate, start=start)
            robot = with_motor_scaled(robot, place, key, math.exp(ratio.log))
        return robot

    def _with_battery(self, robot: Robot) -> Robot:
        estimate = self._comparer.battery.estimate(robot.battery.resistance_ohm)
        self._estimates["battery.resistance_ohm"] = estimate
        battery = robot.battery.model_copy(update={"resistance_ohm": estimate.value})
        return robot.model_copy(update={"battery": battery})

    def _compare(self, points: Sequence[Series]) -> list[Channels]:
        parameters = self._parameters
        return [
            self._comparer.fitted(parameters.robot_at(x), motion, parameters.values(x))
            for x, motion in zip(points, self._motions(points), strict=True)
        ]

    def _motions(self, points: Sequence[Series]) -> list[Motion]:
        """Only the last few are kept, since each takes megabytes."""
        keys = [x[self._is_physical].tobytes() for x in points]
        new = {key: x for key, x in zip(keys, points, strict=True) if key not in self._known}
        at = self._parameters
        swum = self._swim([(at.robot_at(x), at.offsets_at(x)) for x in new.values()])
        known = self._known | dict(zip(new, swum, strict=True))
        self._known = dict(list(self._known.items())[-3:]) | {keys[0]: known[keys[0]]}
        return [known[key] for key in keys]

    def _swim(self, robots: Sequence[tuple[Robot, Offsets]]) -> list[Motion]:
        guides = self._sources.dive.guides
        jobs = [(without_pins(one), guide, off) for one, off in robots for guide in guides]
        done = dict(self._pool.finish(sensed_motion, jobs))
        parts = [done[at] for at in range(len(jobs))]
        return [
            Motion(*map(np.concatenate, zip(*parts[first : first + len(guides)], strict=True)))
            for first in range(0, len(parts), len(guides))
        ]
