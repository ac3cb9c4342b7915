"""Virtual boards, wired or built wrongly: the suite must name that mistake, and no other."""

import re
import threading

import numpy as np
import pytest

from eelbot import load_robot
from eelbot.hil.assembly import virtual_bench
from eelbot.hil.suite import run_suite
from eelbot.sim.simulation import Simulation
from support.flashed import flashed, virtual_bundle
from support.rigs import SMALL, Truth, diagnoses, result_of, rig_of, with_status
from support.virtual import InstrumentedBackend, InstrumentedBoard, Wiring

pytestmark = pytest.mark.slow
SWIMS = ["stop", "tracking", "operator silence", "bus 1 silence", "tick time"]


@pytest.fixture
def run(micropython, tmp_path):
    def run(wiring=None, as_built=None, kind="motors", flashed_for=None):
        rig = rig_of({2: kind})
        bundle = virtual_bundle(rig.robot)
        on_board = virtual_bundle(load_robot(SMALL | flashed_for)) if flashed_for else bundle
        with (
            InstrumentedBoard(flashed(tmp_path, on_board, 2), is_lenient=kind == "serial") as board,
            Simulation(load_robot(SMALL | (as_built or {}))) as simulation,
            virtual_bench(
                rig,
                bundle.version,
                simulation,
                [InstrumentedBackend(simulation.world, 2, board, wiring)],
                threading.Event(),
            ) as bench,
        ):
            truth = Truth(simulation)
            outcome = run_suite(bench)
            assert not truth.volts.any()
        assert not (outcome.has_passed or outcome.error or outcome.not_off)
        return outcome, truth

    return run


def test_a_and_b_swapped(run):
    outcome, truth = run(Wiring(swapped_encoders=(1,)))
    assert diagnoses(outcome) == [(2, "direction", "encoder_reversed")]
    assert "v02.q2, on channel 1" in result_of(outcome, "direction").explanation
    assert with_status(outcome, "not run") == ["step response", "homing", *SWIMS]
    assert np.abs(truth["cranks_deg"]).max() < 3  # No loop was closed on it.


def test_two_encoder_plugs_crossed(run):
    outcome, truth = run(Wiring(crossed_encoders=(0, 2)))
    assert diagnoses(outcome) == [(2, "direction", "encoders_crossed")] * 2
    first, second = result_of(outcome, "direction").explanation.splitlines()
    assert "v02.q1 on channel 0 turns the encoder on channel 2" in first
    assert "v02.q3 on channel 2 turns the encoder on channel 0" in second
    assert np.abs(truth["cranks_deg"]).max() < 3


@pytest.mark.parametrize("kind", ["motors", "serial"])
def test_buses_swapped(run, kind):
    outcome, truth = run(Wiring(are_buses_swapped=True), kind=kind)
    assert diagnoses(outcome) == [(2, "buses", "buses_swapped")]
    assert with_status(outcome, "passed") == ["identity"]
    assert not truth["drive_v"].any()


def test_a_missing_node(run):
    outcome, truth = run(Wiring(is_unpowered=True))
    assert diagnoses(outcome) == [(2, "identity", "board_missing")]
    assert len(with_status(outcome, "not run")) == 10
    assert result_of(outcome, "stop").explanation == "Not run: identity failed on node 2."
    assert not truth["drive_v"].any()


def test_a_wrong_gear_ratio(run):
    gearboxes = [{"vertebra": 2, "motor": m, "gear_ratio": 320} for m in (1, 2, 3)]
    outcome, _ = run(as_built={"motor": gearboxes})
    assert diagnoses(outcome) == [(2, "homing", "gear_ratio")]
    suggested = re.search(
        r"about (\d+) for v02.q3, not 400", result_of(outcome, "homing").explanation
    )
    assert int(suggested[1]) == pytest.approx(320, rel=0.04)  # The stops give a little.
    assert with_status(outcome, "not run") == SWIMS


@pytest.mark.parametrize(
    "other, name",
    [({"vertebrae": 6}, "geometry_differs"), ({"motors": {"kp_v_per_rad": 1}}, "version_differs")],
)
def test_a_board_flashed_for_another_robot(run, other, name):
    outcome, _ = run(flashed_for=other)
    assert diagnoses(outcome) == [(2, "identity", name)]
    key = "vertebrae: 6" if "vertebrae" in other else "motors.kp_v_per_rad: 1"
    assert f"{key} on the robot" in result_of(outcome, "identity").explanation
