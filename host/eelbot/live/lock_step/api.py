"""`eelbot.connect_sim` and `SimRobot`, with which a script flies the simulator in lock step."""

import atexit
import math
import os
from contextlib import ExitStack
from typing import Any

import numpy as np

from eelbot.common.errors import EelError
from eelbot.common.interrupts import ctrl_c_deferred
from eelbot.common.toml_file import Source
from eelbot.logs.writers.run_folder import Destination, named_folder
from eelbot.model.robot import Robot
from eelbot.model.scenario import Scenario, load_both
from eelbot.sim.electronics.sensors import attitude_deg
from eelbot.sim.runner.results import OPEN_ENDED_S, Results, take_samples
from eelbot.sim.simulation import Simulation
from eelbot.sim.world.joint_solver import joint_solver
from eelbot.sim.world.recorder import SAMPLE_MS

from ..api import LiveRobot
from ..connected_robot import ConnectedRobot
from ..identity import Identified
from ..observation import Observer
from .session import LockStepSession


class SimRobot(LiveRobot):
    """A simulated `LiveRobot`. Its time passes only in calls that wait, as fast as it can."""

    _session: LockStepSession

    def __init__(
        self,
        robot: Robot,
        scenario: Scenario,
        destination: Destination | None = None,
        body: Robot | None = None,
    ) -> None:
        """It uses all of the scenario but its commands and its duration.

        It closes `destination`, even if it fails to start.
        `body` is the robot as it really is, if that differs from what its boards were told.
        """
        with ExitStack() as on_failure:
            if destination:
                on_failure.enter_context(destination)
            scenario = scenario.model_copy(update={"at": ()})
            self._simulation = simulation = Simulation(robot, scenario, body=body)
            observer = Observer(robot, joint_solver(robot))
            self._destination = destination
            with ctrl_c_deferred():  # Once the run folder is begun, only `close` makes it whole.
                self._results = destination and Results(
                    simulation, scenario, destination, OPEN_ENDED_S
                )
                session = LockStepSession(simulation, self._save_recent)
                live = ConnectedRobot(session, Identified(robot, "robot"))
                super().__init__(live, math.inf, observer)
                on_failure.callback(self.close)
            on_failure.pop_all()

    def close(self) -> None:
        with ctrl_c_deferred():
            super().close()

    def truth(self) -> dict[str, Any]:
        """The physics' state at this instant, which no real robot can tell."""
        self._check_open()
        world = self._simulation.world
        swimmer = world.swimmer
        north_m, east_m, depth_m = swimmer.position_m.tolist()
        roll_deg, pitch_deg, heading_deg = attitude_deg(swimmer.rotation)
        return {
            "time_s": self.time_s,
            "joints_deg": np.degrees(swimmer.joints_rad),
            "roll_deg": roll_deg,
            "pitch_deg": pitch_deg,
            "heading_deg": heading_deg,
            "north_m": north_m,
            "east_m": east_m,
            "depth_m": depth_m,
            "speed_m_s": swimmer.forward_speed_m_s,
            "swum_m": world.recorder.swum_m,
            "electrical_power_w": swimmer.electrical_power_w,
            "energy_j": world.recorder.energy_j,
            "is_touching": swimmer.walls.is_touched,
        }

    def _save_recent(self) -> None:
        """Move the frames and samples since the last call to the run folder, or drop them."""
        frames = self._simulation.world.sniffer.take()
        if self._results:
            self._results.add(frames)
        else:
            take_samples(self._simulation)

    def _close_with_the_script(self) -> None:
        if self._results:
            atexit.register(self.close)

    def _end(self) -> None:
        """With no run folder nobody would see the robot ease, so that is left out."""
        atexit.unregister(self.close)
        with self._session.changed, ExitStack() as stack:
            stack.callback(self._dismantle)
            if self._results and self._destination:
                stack.callback(self._destination.close)
                swim_ms = self._simulation.world.now_ms
                self._live.end()
                self._session.advance(SAMPLE_MS + -self._simulation.world.now_ms % SAMPLE_MS)
                self._save_recent()
                self._results.finish("cpython", is_cut_short=False, swim_ms=swim_ms)

    def _dismantle(self) -> None:
        # Another thread's wait must end here, or it would drive the next simulation's boards.
        self._session.failure = EelError("this connection is closed")
        self._simulation.dismantle()


def connect_sim(
    scenario: Scenario | Source | None = None,
    robot: Robot | Source | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    force: bool = False,
) -> SimRobot:
    """Start a simulated robot, to fly as one from `connect`. The same calls give the same log.

    The scenario gives the place, the start and the faults; by default the robot is zeroed, in open
    water. With `out`, everything is recorded in a run folder there; `force` lets it replace one.
    """
    robot, scenario, inputs = load_both(scenario, robot, OPEN_ENDED_S)
    destination = None if out is None else Destination(named_folder(out), "script", force, inputs)
    return SimRobot(robot, scenario, destination)
