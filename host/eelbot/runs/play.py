"""Play a scenario to its end, a second at a time."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..errors import EelError
from ..logs import Frames
from ..robot import Robot
from ..scenario import Scenario
from ..sim.micropython import Interpreter
from ..sim.recorder import SAMPLE_MS, Samples
from ..sim.simulation import Simulation
from .folder import Destination, RunFolder
from .summary import Tally

_PART_MS = 1000


def play(
    robot: Robot,
    scenario: Scenario,
    interpreter: Interpreter | None,
    destination: Destination | None,
    on_part: Callable[[Samples, Frames], None],
) -> tuple[dict[str, Any], Path | None]:
    """Return the summary and the folder. Ctrl-C ends the run early, with all its files whole."""
    end_ms = round(scenario.duration_s * 1000 / SAMPLE_MS) * SAMPLE_MS
    tally = Tally()
    with Simulation(robot, scenario, interpreter) as simulation, _stop_signals() as stop:
        world = simulation.world
        folder = destination and RunFolder(destination, robot, scenario)
        while world.now_ms < end_ms:
            simulation.advance(min(world.now_ms + _PART_MS, end_ms))
            samples, frames = world.recorder.take(), world.tap.take()
            if not abs(samples.position_m).max() < 1e6:
                raise EelError(f"the physics diverged before {world.now_ms / 1000:g} s")
            tally.add(samples)
            if folder:
                folder.add(samples, frames)
            on_part(samples, frames)
            if stop.is_set():
                break
        runtime = "micropython" if interpreter else "cpython"
        summary = tally.summary(simulation, scenario.expect, runtime, world.now_ms < end_ms)
        if folder:
            folder.finish(summary, simulation.journal.events)
    return summary, folder.path if folder else None


@contextmanager
def _stop_signals() -> Iterator[threading.Event]:
    """Turn Ctrl-C and a polite kill into a flag, so that neither can cut a file in half."""
    stop = threading.Event()
    is_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if is_main else ()
    before = {number: signal.signal(number, lambda *_: stop.set()) for number in numbers}
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
