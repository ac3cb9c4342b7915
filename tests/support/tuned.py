"""Tune one motor of a robot, give every motor those gains, and swim before and after."""

import tomllib
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from eelbot import load_robot, load_scenario
from eelbot.live.bringup.motors import motor_named
from eelbot.live.bringup.tuning.procedure import Tuner
from eelbot.sim.connection import SimulatedConnection
from eelbot.sim.simulation import Simulation
from support.identified import unlike_its_file
from support.paths import EXAMPLES
from support.pool import CRUISE

MOTORS = ("v06.q1", "fin.port", "v03.q3", "v01.q2", "v04.q1")
_SMALL = tomllib.loads((EXAMPLES / "robots/small.toml").read_text())
_DEFAULT_GAINS = {"kp_v_per_rad": 4000, "ki_v_per_rad_s": 2000, "kd_v_s_per_rad": 50}
# Robots that the default gains do not suit. Their files are true.
TOO_SOFT = {
    "150 ohms": {"motors": {"resistance_ohm": 150}},
    "a gear of 360, 110 ohms": {"motors": {"gear_ratio": 360, "resistance_ohm": 110}},
    "a gear of 320, a heavier rotor": {"motors": {"gear_ratio": 320, "rotor_kg_m2": 8e-7}},
    "a gear of 500, a heavier rotor": {"motors": {"gear_ratio": 500, "rotor_kg_m2": 1e-6}},
}
RINGING = {
    "the small robot": _SMALL | {"motors": _SMALL["motors"] | _DEFAULT_GAINS},
    "6 ohms": {"motors": {"resistance_ohm": 6}},
    "a coarse encoder": {"motors": {"encoder_counts": 64, "resistance_ohm": 20}},
}
UNSUITED = TOO_SOFT | RINGING
_SWIM_S, _STILL_S = 12, 10


class Swim(NamedTuple):
    troubles: list
    tracking_deg: float  # rms, of the worst motor
    power_w: float
    ringing_a: float  # rms of the worst motor's current above about 50 Hz, swimming or still
    swaying_deg: float  # the worst motor's swing, once the robot has held still


def swim(flashed, body, frequency_hz=0.5):
    """By the physics, at every millisecond of the last stroke and of the last second."""
    flashed, body = load_robot(flashed), load_robot(body)
    at = [CRUISE | {"frequency_hz": frequency_hz}, {"t_s": _SWIM_S, "amplitude_deg": 0}]
    scenario = load_scenario({"duration_s": _SWIM_S + _STILL_S, "at": at}, flashed)
    simulation = Simulation(flashed, scenario, body=body)
    world, motors = simulation.world, body.motors
    servos = [servo for node in world.nodes for servo in node.servos]

    def watch(from_s, to_s):
        link, seen = SimulatedConnection(simulation), []
        while world.now_ms < 1000 * from_s:
            link.exchange([], 1)
        for now_ms in range(1000 * from_s, 1000 * to_s):
            simulation.advance(now_ms + 1)
            swimmer = world.swimmer
            seen.append(np.array([swimmer.volts, swimmer.speed_rad_s, swimmer.angle_rad]))
            if now_ms % 20 == 0:
                targets_deg = np.array([servo.target_udeg for servo in servos]) / 1e6
                errors_deg.append(targets_deg - np.degrees(swimmer.angle_rad[2:]))
                world.recorder.take(), world.sniffer.take()
        volts, rad_s, angle_rad = np.transpose(seen, (1, 0, 2))
        current_a = (volts - motors.back_emf_v_s_per_rad * rad_s) / motors.resistance_ohm
        fast_a = current_a - uniform_filter1d(current_a, 21, axis=0)
        power_w = np.maximum(volts * current_a, 0).sum(axis=1).mean()
        return power_w, fast_a.std(axis=0).max(), np.degrees(np.ptp(angle_rad, axis=0).max())

    errors_deg = []
    power_w, swimming_a, _ = watch(_SWIM_S - 2, _SWIM_S)
    tracking_deg = np.sqrt(np.mean(np.square(errors_deg), axis=0)).max()
    _, still_a, swaying_deg = watch(_SWIM_S + _STILL_S - 1, _SWIM_S + _STILL_S)
    timeline = simulation.timeline
    troubles = [one["name"] for one in timeline.faults + timeline.warnings]
    return Swim(troubles, tracking_deg, power_w, max(swimming_a, still_a), swaying_deg)


def tuned_gains(flashed, body, name):
    robot = load_robot(flashed)
    link = SimulatedConnection(Simulation(robot, body=load_robot(body)))
    tuning = Tuner(link, robot, motor_named(robot, name)).tune(1, 0.5)
    assert not tuning.flaw, tuning.flaw
    return tuning.gains._asdict()


def before_and_after(number):
    """The first 20 differ from their file. The rest are those of `UNSUITED`."""
    if number < 20:
        flashed, body = {}, unlike_its_file(number)
    else:
        flashed = body = list(UNSUITED.values())[number - 20]
    gains = tuned_gains(flashed, body, MOTORS[number % len(MOTORS)])
    tuned = flashed | {"motors": flashed.get("motors", {}) | gains}
    before, after = swim(flashed, body), swim(tuned, body)
    if before.troubles == after.troubles == ["slowed"]:
        # Each set of gains slows the wave by its own amount, so these were two different swims.
        before, after = (swim(one, body, 0.25) for one in (flashed, tuned))
    return before, after


def misses(number, before, after):
    """The rules that the tuned gains break. Ringing is a tenth of the default's rated current."""
    is_ringing = number >= 20 + len(TOO_SOFT)
    rules = {
        "no fault or warning": not after.troubles,
        "no ringing": after.ringing_a < 0.025 and after.swaying_deg < 0.05,
        "no more power": after.power_w < 1.03 * before.power_w,
        "tracks better": is_ringing or after.tracking_deg < before.tracking_deg,
        "tracks much better": not 20 <= number < 20 + len(TOO_SOFT)
        or after.tracking_deg < 0.75 * before.tracking_deg,
        "the defaults rang": not is_ringing or before.ringing_a > 0.05,
        "still tracks": after.tracking_deg < 0.2,
    }
    return [rule for rule, is_kept in rules.items() if not is_kept]
