"""`eel sim` swims a scenario on the simulated robot, as fast as it can or in real time."""

import sys
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from typing import Literal

import eelbot
from eelbot.common.errors import InputError

from ..options import (
    INSTALL,
    OPEN,
    AddressOptions,
    File,
    RunOptions,
    argument,
    check_range,
    command,
    option,
)
from ..output import open_in_browser, progress, tell, warn
from ..robots import compile_once, warn_of_protections_off

_OPEN_ENDED = {"duration_s": 3600}  # the longest that a scenario may be


@dataclass(frozen=True)
class _BusOptions(AddressOptions):
    port: None = field(default=None, init=False)  # `--link` makes a port instead.


@command
def sim(
    cli: RunOptions,
    buses: _BusOptions,
    scenario_file: File = argument(
        "SCENARIO", "A scenario file. Default: a tour or, if live, wait for an operator.", None
    ),
    runtime: Literal["cpython", "micropython"] = option(
        "--runtime",
        "cpython compiles the firmware's tick; micropython interprets it, slowly.",
        "cpython",
        case_sensitive=False,
    ),
    install: bool = INSTALL,
    link: Literal["pty"] | None = option(
        "--link", "Offer the head's link as a serial port.", case_sensitive=False
    ),
    speed: float | None = option("--speed FACTOR", "If live, scale real time by 0.01 to 10."),
    show: bool = OPEN,
) -> None:
    """Swim a scenario on the simulated robot.

    It runs the real firmware, and writes a run folder with a report. With --interface or --link
    it runs live: in real time, and open to other programs.
    """

    is_live = bool(buses or link)
    check_range("--speed", speed, 0.01, 10, "times real time")
    if speed and not is_live:
        raise InputError("--speed needs --interface or --link; else it runs as fast as it can")
    cli.default_to_robot_beside(scenario_file)
    robot = cli.robot()
    scenario = eelbot.load_scenario(scenario_file or (_OPEN_ENDED if is_live else None), robot)
    title = scenario_file.stem if scenario_file else "live" if is_live else "tour"
    destination = cli.destination(title, scenario_file)
    is_endless = is_live and not scenario_file
    stdout = sys.stdout  # A progress bar takes it over.

    def announce() -> None:
        places = [*([wire.name] if wire else []), *([terminal.port] if terminal else [])]
        until = "; waiting for an operator, Ctrl-C ends it" if is_endless else ""
        if terminal and not cli.as_json:
            print(terminal.port, file=stdout, flush=True)
        tell(f"The robot is up on {' and '.join(places)}{until}")

    with destination, ExitStack() as stack:
        real_time = None
        if is_live:
            from eelbot.sim.terminal import PseudoTerminal

            wire = stack.enter_context(buses.open()) if buses else None
            terminal = stack.enter_context(closing(PseudoTerminal())) if link else None

            from eelbot.sim.realtime import RealTime

            real_time = RealTime(wire, terminal, speed or 1, is_endless, announce)

        from eelbot.sim.micropython import choose_interpreter
        from eelbot.sim.runner.play import play

        from ..run_summary import conclude

        interpreter = choose_interpreter(runtime, install)
        for place in scenario.too_late():
            warn(f"{place} comes after the run's end")
        warn_of_protections_off(robot)
        compile_once()
        total_s = None if is_endless else scenario.duration_s
        show_time = stack.enter_context(progress("Swimming", total_s))
        summary, folder = play(
            robot, scenario, interpreter, destination, lambda s, _: show_time(s.t_s[-1]), real_time
        )
    assert folder
    if real_time:
        for warning in real_time.warnings():
            warn(warning)
    if show:
        open_in_browser(folder / "report.html")
    failure = real_time.failure if real_time else None
    conclude(cli, summary, folder, scenario_file or "the tour", failure)
