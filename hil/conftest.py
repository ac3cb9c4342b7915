"""Run the suite of `eel hil` once, and make a test of each of its results."""

import os
from pathlib import Path

import pytest

from eelbot.common.errors import EelError
from eelbot.hil.rig import load_rig


def pytest_addoption(parser):
    parser.addoption("--rig", type=Path, metavar="FILE", help="a rig file; else hil/virtual.toml")
    parser.addoption("--rig-out", type=Path, metavar="DIR", help="for the rig's report and log")


def pytest_generate_tests(metafunc):
    from eelbot.hil.suite import plan
    from eelbot.model.robot.names import board_name

    if "step" not in metafunc.fixturenames:
        return
    steps = {f"{board_name(n)}: {name}": (name, n) for name, n in plan(_rig(metafunc.config))}
    # Each parallel worker that got a test would run the whole rig, so they get only one.
    steps = {} if "PYTEST_XDIST_WORKER" in os.environ else steps
    metafunc.parametrize("step", [*steps.values(), None], ids=[*steps, "the whole rig"])


@pytest.fixture(scope="session")
def run(request, tmp_path_factory):
    from eelbot.common.interrupts import Interrupted, stop_signals
    from eelbot.hil.run import destination_for, run_rig
    from eelbot.sim.micropython import choose_interpreter

    rig, out = _rig(request.config), request.config.getoption("--rig-out", None)
    if not (out or request.config.getoption("--rig", None)):
        out = tmp_path_factory.mktemp("rig")
    try:
        if rig.is_virtual:
            choose_interpreter("micropython", may_install=True)
        with stop_signals() as stop:
            run = run_rig(rig, destination_for(rig, out, False), stop)
    except Interrupted:
        raise KeyboardInterrupt from None
    except EelError as error:
        raise pytest.fail.Exception(str(error), pytrace=False) from None
    if stop.is_set():
        raise KeyboardInterrupt
    return run


def _rig(config):
    try:
        return load_rig(config.getoption("--rig", None) or Path(__file__).with_name("virtual.toml"))
    except EelError as error:
        pytest.exit(str(error), 2)
