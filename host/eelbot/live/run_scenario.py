"""Play a scenario's commands on a live robot, by that robot's own clock."""

import threading
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from eelbot.common.errors import EelError
from eelbot.common.interrupts import stop_signals
from eelbot.logs.writers.run_folder import Destination
from eelbot.model.robot import Robot
from eelbot.model.scenario import Scenario, load_scenario

from .connected_robot import ConnectedRobot, refusal
from .transport.address import Address


@dataclass(frozen=True)
class Outcome:
    summary: dict[str, Any]
    folder: Path
    failure: EelError | None  # why it ended early


def run(
    address: Address,
    robot: Robot | None,
    scenario_file: Path,
    destination: Destination,
    show_time: Callable[[float], None],
    warn: Callable[[str], None],
    is_robot_named: bool,
) -> Outcome:
    """It ends disarmed, whatever happens. The figures cover the scenario, not that last ease."""
    dive, failure = ConnectedRobot.open(address, robot, warn, is_robot_named), None
    with ExitStack() as to_the_end:
        try:
            scenario = load_scenario(scenario_file, dive.robot)
            dive.session.take_control()
            dive.record(destination, scenario)
            assert dive.folder
            stop, start_s = to_the_end.enter_context(stop_signals()), dive.session.monitor.clock_s
            try:
                # A log that begins with an arm can be neither replayed nor verified from there.
                dive.session.shake_hands()
                _play(dive, scenario, stop, show_time)
            except EelError as error:
                failure = error
            end_s, is_interrupted = dive.session.monitor.clock_s - start_s, stop.is_set()
            final_state = dive.session.monitor.state  # The disarm may come within a status.
            why = (
                "Interrupted"
                if is_interrupted
                else f"The scenario {'failed' if failure else 'ended'}"
            )
            dive.folder.add_event("command", f"{why}: disarming")
        finally:
            dive.end()
        failure = failure or dive.folder.recorder.failure
        lost = dive.session.lost_frames
        facts: dict[str, Any] = {
            "interrupted": is_interrupted or bool(failure),
            "lost_frames": lost,
        }
        facts["final_state"] = final_state
        try:
            is_whole = not is_interrupted  # A run that a fault ended is a record like any other.
            summary = dive.folder.finish(dive.robot, facts, scenario.expect, end_s, is_whole)
        except EelError as error:
            raise failure or error from None
    return Outcome(summary, dive.folder.path, failure)


def _play(
    dive: ConnectedRobot,
    scenario: Scenario,
    stop: threading.Event,
    show_time: Callable[[float], None],
) -> None:
    """Later commands count on earlier ones, so an unforeseen refusal or stop ends it."""
    session = dive.session
    commands = deque(sorted(scenario.at, key=lambda command: command.t_s))
    foreseen = ("done", *scenario.expect.get("refusals", ()))
    origin_s = session.monitor.clock_s
    while (t_s := session.monitor.clock_s - origin_s + 1e-6) < scenario.duration_s:
        if stop.is_set():
            return
        if trouble := dive.trouble():
            raise trouble
        while session.pilot.answers:
            if (answer := session.pilot.answers.popleft()).result not in foreseen:
                raise refusal(answer)
        while commands and commands[0].t_s <= t_s:
            if commands[0].after and (
                not session.pilot.is_steady or session.monitor.state == "homing"
            ):
                origin_s += t_s - commands[0].t_s
                break
            command = commands.popleft()
            session.command(command.sticks(), command.action, command.vertebra or 0)
        show_time(t_s)
        session.wait_for(stop.is_set, 0.001)
