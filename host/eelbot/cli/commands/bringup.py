"""`eel jog` moves one motor while a key is held. `eel scope` plots or tunes a motor's step."""

import json
import math
import sys
from contextlib import ExitStack, closing, redirect_stdout

import typer

from eelbot.common.errors import EelError, InputError

from ..options import (
    AddressOptions,
    File,
    FileOptions,
    Options,
    argument,
    check_range,
    check_suffix,
    command,
    file_or_new,
    option,
    switch,
)
from ..output import INTERRUPTED, labelled, warn
from ..robots import live_or_simulated, real_time_robot

_MOTOR = argument("MOTOR", "The motor's name, such as v03.q1 or fin.port.")
_LEAST_A = 0.001
_LEAST_STEP_DEG = 0.05
_SHORTEST_S = 0.05


@command
def jog(
    cli: Options,
    address: AddressOptions,
    name: str = _MOTOR,
    current_a: float | None = option(
        "--current A", "Drive this current, up to the homing current. Default: a third of that."
    ),
) -> None:
    """Move one motor while a key is held, and show its raw readings.

    With no --port or --interface, the robot is a simulated one.
    """
    from eelbot.live.bringup.jog import JogPanel, most_current_a
    from eelbot.live.bringup.keyboard import require_terminal
    from eelbot.live.bringup.motors import motor_named, positive_way
    from eelbot.live.connected_robot import ConnectedRobot
    from eelbot.live.session import Session

    robot = cli.robot()
    if current_a is not None and not _LEAST_A <= current_a < math.inf:
        raise InputError(f"--current must be {_LEAST_A} A or more; the keys give the direction")
    require_terminal()
    with ExitStack() as stack:
        if address:
            live = ConnectedRobot.open(address, robot if cli.robot_file else None, warn)
        else:
            motor_named(robot, name)  # A wrong name need not wait for the simulator.
            simulated = stack.enter_context(closing(real_time_robot(robot)))
            live = ConnectedRobot(Session(simulated.open_wire()), robot)
        stack.enter_context(live)
        motor = motor_named(live.robot, name)
        most_a = most_current_a(live, motor)
        if current_a and current_a > most_a:
            raise InputError(f"--current must be at most {motor.name}'s homing current, {most_a} A")
        panel = JogPanel(
            live.session, motor, current_a or most_a / 3, positive_way(live.robot, motor)
        )
        with redirect_stdout(sys.stderr if cli.as_json else sys.stdout):
            if not panel.run():
                raise typer.Exit(INTERRUPTED)
        if cli.as_json:
            print(json.dumps({"motor": motor.name, "simulated": not address} | panel.readings()))


@command
def scope(
    cli: FileOptions,
    address: AddressOptions,
    name: str = _MOTOR,
    step_deg: float = option("--step DEG", "The step's size, up to 5 degrees either way.", 1.0),
    duration_s: float = option("--duration S", "How long to record, up to 0.5 seconds.", 0.5),
    out: File = option("--out FILE", "The .html page, with a .csv beside it. Default: in runs/."),
    tune: bool = switch("--tune", "Measure the motor, propose gains, and try them."),
    store: bool = switch("--store", "With --tune: keep those gains on this motor's board."),
) -> None:
    """Plot one motor's step response at 1 kHz, or tune its gains.

    With no --port or --interface, the robot is a simulated one.
    """
    from eelbot.live.bringup.client import ProbeClient, explain
    from eelbot.live.bringup.motors import motor_named
    from eelbot.live.bringup.scope_output import as_csv, as_page, headline
    from eelfw.core.drive.motor_test import MOST_SAMPLES, MOST_STEP_MDEG

    most_deg = MOST_STEP_MDEG / 1000
    if not _LEAST_STEP_DEG <= abs(step_deg) <= most_deg:
        raise InputError(f"--step must be {_LEAST_STEP_DEG} to {most_deg:g} degrees, either way")
    check_range("--duration", duration_s, _SHORTEST_S, MOST_SAMPLES / 1000, "seconds")
    check_suffix(out, ".html")
    if tune:
        return _tune(cli, address, name, step_deg, duration_s, out, store)
    if store:
        raise InputError("--store needs --tune; eel settings stores gains of your own")
    with live_or_simulated(address, cli) as (robot, connect, _):
        motor = motor_named(robot, name)
        page = file_or_new(out, f"scope_{motor.name}", ".html")
        table = page.with_suffix(".csv")
        with cli.writing(page, table) as (html, csv):
            client = ProbeClient(connect())
            if not client.check_room(robot, motor, step_deg):
                warn(f"{motor.name} is not homed, so it may meet a stop")
            response = client.capture(motor, step_deg, duration_s)
            csv.write(as_csv(response))
            html.write(as_page(response, not address))
    files = {"page": str(page), "csv": str(table)}
    facts = {"motor": motor.name, "step_deg": response.step_deg, "ending": response.ending}
    facts |= {"simulated": not address, **response.figures(), **files}
    cli.print(facts, labelled(headline(response) | files, 13))
    if response.ending != "finished":
        raise EelError(f"{motor.name}: the step was cut short: {explain(response.ending)}")


def _tune(
    cli: FileOptions,
    address: AddressOptions,
    name: str,
    step_deg: float,
    duration_s: float,
    out: File,
    store: bool,
) -> None:
    from eelbot.live.bringup.motors import motor_named
    from eelbot.live.bringup.tuning import output
    from eelbot.live.bringup.tuning.procedure import LEAST_STEP_DEG, SHORTEST_S, Tuner

    if abs(step_deg) < LEAST_STEP_DEG or duration_s < SHORTEST_S:
        least = f"a --step of {LEAST_STEP_DEG} degrees and a --duration of {SHORTEST_S} seconds"
        raise InputError(f"--tune needs at least {least}")
    with live_or_simulated(address, cli) as (robot, connect, _):
        motor = motor_named(robot, name)
        page = file_or_new(out, f"tune_{motor.name}", ".html")
        table = page.with_suffix(".csv")
        with cli.writing(page, table) as (html, csv):
            tuner = Tuner(connect(), robot, motor)
            tuning = tuner.tune(step_deg, duration_s)
            csv.write(output.steps_csv(tuning))
            html.write(output.as_page(tuning, address))
        if is_stored := store and not tuning.flaw:  # Last, so that a failure changes nothing.
            tuner.store(tuning.gains)
    if is_stored and not address:
        warn("this robot is simulated, so the change ends with it")
    files = {"page": str(page), "csv": str(table)}
    facts = {"motor": motor.name, "step_deg": tuning.before.step_deg, "simulated": not address}
    facts |= output.facts(tuning) | {"stored": is_stored} | files
    stored = "yes" if is_stored else "no" if tuning.flaw else "no; --store keeps them"
    cli.print(facts, *output.as_text(tuning), labelled({"stored": stored} | files))
    if tuning.flaw:
        raise EelError(f"{motor.name}: do not use these gains: {tuning.flaw}")
