"""A pool to swim in: the physics under a plain PID loop, with no firmware."""

from collections.abc import Callable

import numpy as np
import pytest

from eelbot.model.robot import load_robot
from eelbot.model.robot.kinematics import wrist_ik
from eelbot.sim.jit import entry, share
from eelbot.sim.physics import STEP_S, Swimmer

_SAMPLE_STEPS = 10
_SUPPLY_V = 37.0
_EASE_S = 3.0


@entry
def _run(swimmer, steps, targets_rad, sums_rad_s):
    """With targets (one row more than `steps`) the volts follow them; without, they hold."""
    for step in range(steps):
        for motor in range(targets_rad.shape[1]):
            target_rad_s = (targets_rad[step + 1, motor] - targets_rad[step, motor]) / STEP_S
            miss_rad = targets_rad[step, motor] - swimmer.angle_rad[motor]
            miss_rad_s = target_rad_s - swimmer.speed_rad_s[motor]
            volts = 4000 * miss_rad + 2000 * sums_rad_s[motor] + 50 * miss_rad_s
            volts += 17.4 * target_rad_s
            if abs(volts) < _SUPPLY_V:
                sums_rad_s[motor] += STEP_S * miss_rad
            swimmer.volts[motor] = min(max(volts, -_SUPPLY_V), _SUPPLY_V)
        swimmer.step()


class PhysicsOnly:
    """One swimmer, from the keys of a robot file. Each run returns what `watch` saw, at 100 Hz."""

    sample_s = _SAMPLE_STEPS * STEP_S

    def __init__(self, joints_rad=None, **keys) -> None:
        self.robot = load_robot(keys)
        self.swimmer = share(Swimmer(self.robot, joints_rad))
        self._sums_rad_s = np.zeros_like(self.swimmer.volts)

    def step(self, steps: int = 1) -> None:
        _run(self.swimmer, steps, np.empty((0, 0)), self._sums_rad_s)

    def hold(self, duration_s: float, watch: Callable = lambda _: 0) -> np.ndarray:
        """Leave the volts as they are."""
        seen = []
        for _ in range(round(duration_s / self.sample_s)):
            self.step(_SAMPLE_STEPS)
            seen.append(np.copy(watch(self.swimmer)))
        return np.array(seen)

    def thrash(self, duration_s: float, watch: Callable, seed: int = 0) -> np.ndarray:
        """Give each motor a full battery's voltage, with a sign that changes at random."""
        random, swimmer, seen = np.random.default_rng(seed), self.swimmer, []
        while len(seen) * self.sample_s < duration_s:
            swimmer.volts[:] = random.choice([-1, 1], len(swimmer.volts)) * swimmer.battery.full_v
            seen.extend(self.hold(random.uniform(0.01, 0.8), watch))
        return np.array(seen)

    def swim(
        self,
        duration_s: float,
        watch: Callable = lambda _: 0,
        *,
        frequency_hz: float = 0.5,
        amplitudes_deg: tuple[float, float] = (4, 14),
        wavelength_vertebrae: float = 12,
        bend_deg: tuple[float, float, float] = (0, 0, 0),
        fins_deg: tuple[float, float] = (0, 0),
    ) -> np.ndarray:
        """Ease into a gait from the straight pose. The defaults are the cruise."""
        count, steps = self.robot.vertebrae, round(duration_s / STEP_S)
        t_s = STEP_S * np.arange(steps + 1)[:, None]
        ease = np.minimum(t_s / _EASE_S, 1)
        cycles = frequency_hz * t_s - np.arange(count) / wavelength_vertebrae
        wave_deg = np.linspace(*amplitudes_deg, count) * np.sin(2 * np.pi * cycles)
        pose_deg = ease[..., None] * (wave_deg[..., None] * (1, 0, 0) + bend_deg)
        cranks_deg = wrist_ik(pose_deg, self.robot).reshape(steps + 1, -1)
        targets_rad = np.radians(np.hstack([ease * fins_deg, cranks_deg]), order="C")
        seen = []
        for step in range(0, steps, _SAMPLE_STEPS):
            _run(self.swimmer, _SAMPLE_STEPS, targets_rad[step:], self._sums_rad_s)
            seen.append(np.copy(watch(self.swimmer)))
        return np.array(seen)


@pytest.fixture(scope="session")
def pool() -> type[PhysicsOnly]:
    return PhysicsOnly
