"""Each motor's own constants, from its volts, amps and speed, and how they are pooled."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from eelbot.analysis.series import rows_of
from eelbot.logs.signals import Columns
from eelbot.logs.trace import Series
from eelbot.model.robot import Robot
from eelbot.model.robot.hardware import MotorTable
from eelbot.sim.physics.motor import STICKING_RAD_S

from .dive import FINS, blocks_of, is_held_out

Place = tuple[int, int]  # a vertebra, and its motor from 1

MOVING_RAD_S = 0.1  # Near a reversal, friction may be holding a crank with any force.
_LEAST_SAMPLES = 100
_OUTLIER = 5  # standard deviations
_STANDS_OUT = 3.5  # standard errors
_MAD_TO_SIGMA = 1.48


class Ratio(NamedTuple):
    """The logarithm of a measured value over the robot file's, and its standard error."""

    log: float
    error: float


class Pooled(NamedTuple):
    common: Ratio
    own: dict[Place, Ratio]  # of the motors that differ from it


def place_of(motor: int) -> Place:
    vertebra, q = divmod(int(motor) - FINS, 3)
    return vertebra + 1, q + 1


def constants_of(robot: Robot, motors: NDArray[np.intp], name: str) -> Series:
    """An attribute of the `MotorTable` of each of those motors."""
    tables = (robot.motor_at(*place_of(m)) for m in range(FINS, FINS + 3 * robot.vertebrae))
    return np.array([getattr(table, name) for table in tables])[motors - FINS]


def fit_windings(robot: Robot, efforts: Columns, torques_nm: Series) -> dict[str, Pooled]:
    """Fit volts = resistance x amps + constant x speed. `torques_nm` need only be roughly right.

    The noise of a current would make a plain regression too low. So the current is first explained
    by the torque and the motion, which do not have that noise.
    """
    resistances, constants = {}, {}
    efforts = rows_of(efforts | {"nm": torques_nm}, ~is_held_out(efforts["row"]))
    for motor in np.unique(efforts["motor"]):
        own, table = rows_of(efforts, efforts["motor"] == motor), robot.motor_at(*place_of(motor))
        if len(own["row"]) >= _LEAST_SAMPLES and (found := _fit_winding(own, table)):
            resistances[place_of(motor)], constants[place_of(motor)] = found
    if not resistances:
        return {}
    return {
        "resistance_ohm": pooled(resistances, 0.005),
        "torque_nm_per_a": pooled(constants, 0.005),
    }


def _fit_winding(own: Columns, table: MotorTable) -> tuple[Ratio, Ratio] | None:
    speeds, ones = own["rad_s"], np.ones(len(own["row"]))
    terms = np.column_stack(
        [table.resistance_ohm * own["amps"], table.back_emf_v_s_per_rad * speeds, ones]
    )
    causes = np.column_stack(
        [own["nm"], speeds, np.tanh(speeds / STICKING_RAD_S), own["rad_s2"], ones]
    )
    is_kept = ones > 0
    for _ in range(2):
        explained = causes[is_kept] @ np.linalg.lstsq(causes[is_kept], terms[is_kept])[0]
        ratios = np.linalg.lstsq(explained, own["volts"][is_kept])[0]
        misses_v = own["volts"] - terms @ ratios
        noise_v = misses_v[is_kept].std()
        is_kept = abs(misses_v) <= _OUTLIER * _MAD_TO_SIGMA * np.median(abs(misses_v)) + noise_v
    if ratios[:2].min() <= 0 or np.linalg.matrix_rank(explained) < 3:
        return None
    errors = noise_v * np.sqrt(np.diag(np.linalg.inv(explained.T @ explained))) / ratios
    return Ratio(np.log(ratios[0]), errors[0]), Ratio(np.log(ratios[1]), errors[1])


def own_frictions(robot: Robot, efforts: Columns, misses_a: Series) -> dict[Place, Ratio]:
    """The motors whose friction differs from `robot`'s, by what its currents leave unexplained."""
    found = {}
    is_used = ~is_held_out(efforts["row"])
    for motor in np.unique(efforts["motor"]):
        is_own = is_used & (efforts["motor"] == motor)
        no_load_a = robot.motor_at(*place_of(motor)).no_load_a
        if is_own.sum() >= _LEAST_SAMPLES and no_load_a:
            shares = (misses_a * np.sign(efforts["rad_s"]))[is_own] / no_load_a
            by_block = np.bincount(blocks_of(efforts["row"][is_own]), shares - shares.mean())
            ratio = max(1 + shares.mean(), 0.05)
            error = np.linalg.norm(by_block) / len(shares) / ratio
            found[place_of(motor)] = Ratio(np.log(ratio), error)
    return pooled(found, 0.08).own if found else {}


def pooled(ratios: Mapping[Place, Ratio], least_error: float) -> Pooled:
    """One value for the motors that agree. `least_error` is what the method itself can be off."""
    logs, errors = np.array(list(ratios.values())).T
    errors = np.hypot(errors, least_error)
    is_sharp = errors <= 3 * np.median(errors)
    middle = np.median(logs[is_sharp])
    stands_out = abs(logs - middle) > _STANDS_OUT * errors
    if 2 * stands_out.sum() > is_sharp.sum():  # They are all different.
        spread = logs[is_sharp].std()
        common = Ratio(logs[is_sharp].mean(), spread / np.sqrt(is_sharp.sum()))
        stands_out = errors < spread / 2
    else:
        weights = errors[~stands_out] ** -2
        error = np.hypot(weights.sum() ** -0.5, least_error / 2.5)
        common = Ratio(np.average(logs[~stands_out], weights=weights), error)
    pairs = zip(ratios, logs, errors, stands_out, strict=True)
    return Pooled(common, {place: Ratio(log, error) for place, log, error, own in pairs if own})


def predicted_amps(robot: Robot, efforts: Columns, torques_nm: Series) -> Series:
    """What each motor draws to give its crank that torque, as the physics' gearmotor would."""
    nm_per_a, no_load_a, efficiency, rotor_kg_m2, ratio = (
        constants_of(robot, efforts["motor"], name)
        for name in (
            "back_emf_v_s_per_rad",
            "no_load_a",
            "gear_efficiency",
            "rotor_kg_m2",
            "gear_ratio",
        )
    )
    way = np.clip(efforts["rad_s"] / STICKING_RAD_S, -1, 1)
    needed_nm = torques_nm + rotor_kg_m2 * ratio**2 * efforts["rad_s2"] + nm_per_a * no_load_a * way
    return np.asarray(needed_nm / nm_per_a / (1 - (1 - efficiency) * way * np.sign(needed_nm)))


def predicted_volts(robot: Robot, efforts: Columns, amps: Series) -> Series:
    ohms = constants_of(robot, efforts["motor"], "resistance_ohm")
    nm_per_a = constants_of(robot, efforts["motor"], "back_emf_v_s_per_rad")
    return np.asarray(ohms * amps + nm_per_a * efforts["rad_s"])
