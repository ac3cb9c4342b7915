"""A small simulated robot, some of whose boards are virtual ones that boot from `main.py`."""

from contextlib import ExitStack

import pytest

from eelbot.deploy.bundle import build_bundle
from eelbot.deploy.modules import firmware_sources
from support.flashed import fill_idle_slot, flashed, virtual_bundle
from support.pool import Pool
from support.virtual import InstrumentedBoard, attach


class Rig(Pool):
    def __init__(
        self,
        stack,
        folder,
        nodes,
        robot=None,
        edits=(),
        on_trial=False,
        wiring=None,
        is_interpreted=False,
        **scenario,
    ):
        """Each edit is a module, a line of it, and a statement to put before that line."""
        super().__init__([], robot={"vertebrae": 2, **(robot or {})}, **scenario)
        self.sources = sources = firmware_sources()
        for module, line, statement in edits:
            indent = line[: len(line) - len(line.lstrip())]
            assert sources[module].count(line) == 1
            sources[module] = sources[module].replace(line, f"{indent}{statement}\n{line}")
        bundle = virtual_bundle(self.robot, sources if edits else None)
        if is_interpreted:
            bundle = build_bundle(self.robot, None)
        self.boards = {
            node: stack.enter_context(
                InstrumentedBoard(
                    flashed(folder / str(node), bundle, node), is_lenient=is_interpreted
                )
            )
            for node in nodes
        }
        stack.enter_context(self.simulation)
        self.backends = attach(self.simulation, self.boards, wiring, bundle.version)
        for node in nodes if on_trial else ():
            self.run_to(0.9).boards[node].power_off()
            assert fill_idle_slot(folder / str(node), bundle, node).begin_trial()
            self.boards[node].reset()

    @property
    def now_s(self):
        return self.world.now_ms / 1000

    def wait(self, duration_s):
        return self.run_to(self.now_s + duration_s)

    def arm(self):
        """From power-on to driving."""
        self.run_to(max(self.now_s, 1.8)).act("zero")
        self.steer(frequency_hz=0.5, amplitude_deg=14)
        self.act("arm").wait(0.5)
        assert (self.state, self.refusals) == ("armed", [])
        return self

    def is_off(self, node):
        """By its pins: the enable and every PWM are low, or left to their pull-downs."""
        pins = ("B10", "B14", "B15", "A6", "A7", "B2", "C8")
        return not any(self.backends[node].drive(pin) for pin in pins)


@pytest.fixture
def rig(tmp_path):
    rigs = []
    with ExitStack() as stack:

        def make(*nodes, **options):
            rigs.append(Rig(stack, tmp_path, nodes, **options))
            return rigs[-1]

        yield make
        assert not [v for rig in rigs for board in rig.boards.values() for v in board.violations]
