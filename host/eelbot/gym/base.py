"""What the environments share: a simulated robot for each episode, and its observation."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from numpy.typing import NDArray

from eelbot.common.errors import EelError, InputError
from eelbot.common.toml_file import Source, unknown
from eelbot.live.lock_step.api import SimRobot, connect_sim
from eelbot.model.robot import Robot
from eelbot.model.robot.varied import scaled
from eelbot.model.scenario import Scenario, load_both
from eelbot.protocol.joints import RateLimit
from eelbot.sim.constants import GRAVITY_M_S2

from .controls import CONTROLS
from .randomising import Randomiser

Vector = NDArray[np.float32]
Readings = Mapping[str, Any]  # of `observe` or `truth`

_LARGEST = 10.0  # of any observation
_BEFORE_THE_JOINTS = 10  # observations
_LONGEST_STEP_S = {"joints": 0.25, "gait": 60.0}  # Joint commands must keep coming.
_STOP_PENALTY = 10.0


class Aim(NamedTuple):
    """Where the robot should go, as far as it can tell."""

    heading_deg: float
    distance_m: float
    depth_m: float


class EelEnv(gymnasium.Env[Vector, Vector], ABC):
    """The policy sees only what a real robot reports. The reward is judged by the physics."""

    usual_duration_s: float
    usual_energy_weight: float

    def __init__(
        self,
        robot: Robot | Source | None = None,
        scenario: Scenario | Source | None = None,
        action: str = "joints",
        randomise: bool | Mapping[str, float] = False,
        step_s: float | None = None,
        energy_weight: float | None = None,
        render_mode: None = None,
    ) -> None:
        if action not in CONTROLS:
            raise InputError(f"action: {unknown('kind', str(action), CONTROLS)}")
        self.robot, self.scenario, _ = load_both(scenario, robot, self.usual_duration_s)
        self.eel: SimRobot | None = None
        self._control = CONTROLS[action](self.robot)
        self._randomiser = Randomiser(self.robot, randomise)
        self.step_s = self._control.usual_step_s if step_s is None else step_s
        self._check_step(action)
        weight = self.usual_energy_weight if energy_weight is None else energy_weight
        if not (isinstance(weight, int | float) and math.isfinite(weight)):
            raise InputError(f"energy_weight: must be a number, not {weight!r}")
        self._m_per_j = weight / (self.robot.mass_kg * GRAVITY_M_S2)
        self._stops_deg = np.degrees(self.robot.wrist.stops_rad)
        actions = self._control.size
        observations = _BEFORE_THE_JOINTS + 3 * self.robot.vertebrae + actions
        self.action_space = gymnasium.spaces.Box(-1, 1, (actions,), np.float32)
        self.observation_space = gymnasium.spaces.Box(
            -_LARGEST, _LARGEST, (observations,), np.float32
        )
        # The simulator is compiled or loaded here, and not by each of a vector's processes.
        with SimRobot(self.robot, self.scenario) as eel:
            eel.observe()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Vector, dict[str, Any]]:
        """The option `out` records the episode in that run folder."""
        super().reset(seed=seed)
        self.close()
        out = (options or {}).get("out")
        scenario = self.scenario.model_copy(update={"seed": int(self.np_random.integers(2**31))})
        factors = self._randomiser.draw(self.np_random)
        if out is None:
            self.eel = eel = SimRobot(self.robot, scenario, body=scaled(self.robot, factors))
        elif factors:
            raise InputError("out: a run folder cannot describe a randomised robot")
        else:
            self.eel = eel = connect_sim(scenario, self.robot, out=out)
        if eel.state == "unhomed":
            eel.home()
        eel.arm()
        self._truth, self._seen = eel.truth(), eel.observe()
        self._first_truth, self._is_over = self._truth, False
        self.begin(self._truth)
        return self._observation(np.zeros(self._control.size)), self._info() | factors

    def step(self, action: Vector) -> tuple[Vector, float, bool, bool, dict[str, Any]]:
        if not self.eel or self._is_over:
            raise gymnasium.error.ResetNeeded("the episode is over; call reset")
        checked, stop = self._checked(action), {}
        try:
            self._control.apply(self.eel, checked)
            self.eel.wait(self.step_s)
            self._seen = self.eel.observe()
        except InputError:
            raise
        except EelError as error:
            stop = {"stopped": str(error)}
        before, self._truth = self._truth, self.eel.truth()
        gain_m, is_done = self.judge(before, self._truth)
        reward = gain_m - self._m_per_j * (self._truth["energy_j"] - before["energy_j"])
        self._is_over = bool(stop)
        info = self._info()
        is_late = info["time_s"] >= self.scenario.duration_s - 1e-6
        reward -= _STOP_PENALTY * self._is_over
        return self._observation(checked), reward, is_done or self._is_over, is_late, info | stop

    def close(self) -> None:
        if self.eel:
            eel, self.eel = self.eel, None
            eel.close()

    @abstractmethod
    def begin(self, truth: Readings) -> None:
        """Set the task of a new episode."""

    @abstractmethod
    def aim(self, seen: Readings) -> Aim: ...

    @abstractmethod
    def judge(self, before: Readings, after: Readings) -> tuple[float, bool]:
        """The metres that a step has gained, and whether the task is done."""

    def _check_step(self, action: str) -> None:
        longest_s = _LONGEST_STEP_S[action]
        if not (isinstance(self.step_s, int | float) and 0.01 <= self.step_s <= longest_s):
            raise InputError(f"step_s: must be from 0.01 to {longest_s:g} for this action")
        limit = RateLimit.of(self.robot.vertebrae, self.robot.boards.link_baud)
        if action == "joints" and (cause := limit.refusal(self.step_s)):
            raise InputError(f"step_s: {cause}")

    def _checked(self, action: Vector) -> NDArray[np.float64]:
        given = np.asarray(action, np.float64).ravel()
        if len(given) != self._control.size or not np.isfinite(given).all():
            raise InputError(f"action: must be {self._control.size} finite numbers")
        return given.clip(-1, 1)

    def _observation(self, action: NDArray[np.float64]) -> Vector:
        """docs/guides/learning.md lists these. What the robot does not know is 0."""
        seen, aim = self._seen, self.aim(self._seen)
        turn_rad = math.radians(aim.heading_deg - seen["heading_deg"])
        head = (
            math.sin(turn_rad),
            math.cos(turn_rad),
            aim.distance_m / 10,
            aim.depth_m - seen["depth_m"],
            seen["speed_m_s"],
            seen["yaw_rate_deg_s"] / 60,
            seen["roll_deg"] / 30,
            seen["pitch_deg"] / 30,
            seen["battery_a"],
            seen["is_limited"],
        )
        whole = np.concatenate([head, (seen["joints_deg"] / self._stops_deg).ravel(), action])
        whole[np.isnan(whole)] = 0
        return whole.clip(-_LARGEST, _LARGEST).astype(np.float32)

    def _info(self) -> dict[str, Any]:
        """Since the episode began."""
        keys = "time_s", "swum_m", "energy_j"
        return {key: self._truth[key] - self._first_truth[key] for key in keys}
