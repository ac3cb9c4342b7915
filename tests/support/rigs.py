"""Rigs for testing the acceptance suite itself."""

import contextlib
import threading
from pathlib import Path
from unittest import mock

import numpy as np

from eelbot import load_robot
from eelbot.hil import suite
from eelbot.hil.bench import Bench
from eelbot.hil.rig import Can, Rig, RigBoard, Tolerances
from eelbot.model.robot.settings import board_settings, firmware_digest
from eelbot.sim.simulation import Simulation

SMALL = {"vertebrae": 4, "vertebrae_per_node": 1}


def rig_of(kinds, robot=SMALL, is_virtual=True, port=None, **tolerances):
    """`kinds` has the boards under test, by node."""
    boards = {n: RigBoard(node=n, kind=k, virtual=is_virtual, port=port) for n, k in kinds.items()}
    can = None if is_virtual else Can(interface="virtual", bus1="one", bus2="two")
    return Rig(Path("rig.toml"), load_robot(robot), None, boards, can, Tolerances(**tolerances))


class Truth:
    """Keeps what the physics did while the suite runs."""

    def __init__(self, simulation):
        self.world, self._parts = simulation.world, []
        advance = simulation.advance

        def advance_and_keep(until_ms):
            before_ms = self.world.now_ms
            advance(until_ms)
            if before_ms // 10 != until_ms // 10:
                self._parts.append(self.world.recorder.take())

        simulation.advance = advance_and_keep

    def __getitem__(self, name):
        return np.concatenate([getattr(part, name) for part in self._parts])

    @property
    def volts(self):
        return np.abs(self.world.swimmer.volts) * self.world.swimmer.connected


class SimulatedRig:
    """The compiled simulator's own boards as those under test: quick, but with no board layer.

    They are set up for the rig's robot, while the physics has what `as_built` changes in it.
    """

    def __init__(self, nodes=(2,), robot=SMALL, as_built=None, version=None, **tolerances):
        self.rig = rig_of(dict.fromkeys(nodes, "motors"), robot, **tolerances)
        self.simulation = Simulation(load_robot(robot | (as_built or {})))
        self.world, self.stop = self.simulation.world, threading.Event()
        for node in nodes:
            self.world.mcus[node]._motors = board_settings(self.rig.robot, node).motors
        self.simulation.power_cycle()
        self.bench = Bench(self.rig, version or firmware_digest(), self.simulation, self.stop)
        self.heard = []
        self.bench.on_frames = self.heard.append

    def run_only(self, *names):
        """Those checks, on a robot that has been zeroed in place of all before them."""
        self.bench.wait(700)
        self.bench.act("zero")
        self.bench.wait(300)
        with mock.patch.object(suite, "CHECKS", [c for c in suite.CHECKS if c.name in names]):
            return suite.run_suite(self.bench)

    def whenever(self, condition, action):
        advance = self.simulation.advance

        def advance_and_meddle(until_ms):
            advance(until_ms)
            if condition():
                action()

        self.simulation.advance = advance_and_meddle

    @contextlib.contextmanager
    def assembled(self, rig, stop):
        self.bench._stop = stop
        yield self.bench


def diagnoses(outcome):
    return [(one.node, one.check, d.name) for one in outcome.results for d in one.diagnoses]


def result_of(outcome, check, node=2):
    return next(one for one in outcome.results if (one.check, one.node) == (check, node))


def with_status(outcome, status, node=2):
    return [one.check for one in outcome.results if (one.status, one.node) == (status, node)]
