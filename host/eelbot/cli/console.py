"""`eel console`."""

import gc
import json
import sys
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import urlsplit

import typer

from eelbot.common.errors import EelError, InputError
from eelbot.common.interrupts import stop_signals
from eelbot.live.transport.address import Address

from .messages import tell, warn
from .options import (
    Channels,
    End,
    Interface,
    Json,
    Port,
    ReplaceRun,
    RobotFile,
    RunFolder,
    Start,
    address,
    check_span,
)
from .outcome import describe, open_in_browser
from .progress import progress

if TYPE_CHECKING:
    import threading

    from eelbot.console.auth import Listener
    from eelbot.console.camera import Cameras
    from eelbot.console.reconnect import RobotConnection
    from eelbot.console.session.base import ConsoleSession
    from eelbot.console.session.replay import Span
    from eelbot.logs.writers.run_folder import Destination
    from eelbot.model.robot import Robot

_SWITCH_S = 0.001  # A key press passes through three threads, and waits this long at each.


def console(
    port: Port = None,
    interface: Interface = None,
    channels: Channels = None,
    robot_file: RobotFile = None,
    scenario_file: Annotated[
        Path | None,
        typer.Option("--scenario", metavar="FILE", help="The simulated robot's start and faults."),
    ] = None,
    preset_files: Annotated[
        list[Path] | None,
        typer.Option("--preset", metavar="FILE", help="Offer a scenario's gait. May be repeated."),
    ] = None,
    camera: Annotated[
        str | None, typer.Option(metavar="URL", help="An MJPEG or video stream to show.")
    ] = None,
    log_path: Annotated[
        Path | None, typer.Option("--replay", metavar="LOG", help="Scrub through a log instead.")
    ] = None,
    start_s: Start = None,
    end_s: End = None,
    listen: Annotated[
        str, typer.Option(metavar="HOST:PORT", help="Where to serve; port 0 is any free one.")
    ] = "127.0.0.1:0",
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Only print the address.")
    ] = False,
    out: RunFolder = None,
    force: ReplaceRun = False,
    as_json: Json = False,
) -> None:
    """Pilot a robot from a browser.

    With no --port or --interface, the robot is a simulated one. Ctrl-C ends it.
    """
    where = address(port, interface, channels)
    if log_path and (where or scenario_file or preset_files or out or force):
        raise InputError(
            "--replay only shows a log; it takes no live robot, scenario, preset or --out"
        )
    check_span(start_s, end_s)
    if not log_path and (start_s, end_s) != (None, None):
        raise InputError("--start and --end need --replay")
    if where and scenario_file:
        raise InputError("--scenario is for the simulated robot; to fly its gait, use --preset")
    if camera is not None:
        _check_camera(camera)

    from eelbot.console.auth import Listener
    from eelbot.console.camera import Cameras
    from eelbot.console.piloting.presets import read_preset
    from eelbot.console.session.live import LiveSession
    from eelbot.logs.writers.run_folder import Destination
    from eelbot.model.robot import load_robot
    from eelbot.model.scenario import robot_beside

    if not (robot_file or where):
        robot_file = robot_beside(scenario_file or next(iter(preset_files or ()), None))
    robot = load_robot(robot_file) if robot_file else None
    presets = {path.stem: read_preset(path) for path in preset_files or ()}
    inputs = tuple(filter(None, (robot_file, scenario_file, *(preset_files or ()))))
    destination = Destination(out, "dive" if where else "simulated", force, inputs)
    cameras = Cameras(camera)
    mode = "replay" if log_path else "live" if where else "simulated"
    hello = {"mode": mode, "camera": cameras.shown}
    with destination, ExitStack() as stack:
        listener = Listener(listen)
        stack.enter_context(listener.socket)
        if log_path:
            session = _replay(log_path, robot, hello, (start_s, end_s))
            _serve(
                session, listener, cameras, stack.enter_context(stop_signals()), no_browser, as_json
            )
            if as_json:
                print(json.dumps({"log": str(session.log_path())}))
            return
        connection = _connection(stack, where, robot, scenario_file, destination)
        stop = stack.enter_context(stop_signals())
        with closing(connection):
            _serve(
                LiveSession(connection, hello, presets),
                listener,
                cameras,
                stop,
                no_browser,
                as_json,
            )
        _finish(connection, as_json)


def _check_camera(camera: str) -> None:
    try:
        parts = urlsplit(camera)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return
    except ValueError:
        pass
    raise InputError(f"--camera {camera}: a browser shows only http:// and https:// streams")


def _replay(
    path: Path, robot: "Robot | None", hello: dict[str, Any], span_s: "Span"
) -> "ConsoleSession":
    from eelbot.console.session.replay import ReplaySession
    from eelbot.logs.readers.log import Log
    from eelbot.model.robot import load_robot

    log = Log(path)
    if not robot and (own := log.robot_file()):
        robot = load_robot(own)
    with progress("Reading", 1) as show_share:
        session = ReplaySession(log, robot, hello, span_s, show_share)
    if session.doubt:
        warn(f"{log.path}: {session.doubt}")
    return session


def _connection(
    stack: ExitStack,
    where: Address,
    robot: "Robot | None",
    scenario_file: Path | None,
    destination: "Destination",
) -> "RobotConnection":
    from eelbot.console.reconnect import RobotConnection

    if where:
        return RobotConnection(lambda: where.open(robot), robot, destination, {"simulated": False})

    from eelbot.live.transport.simulated import SimulatedRobot
    from eelbot.model.robot import load_robot
    from eelbot.model.scenario import load_scenario

    from .compiling import compile_once

    robot = robot or load_robot()
    scenario = load_scenario(scenario_file or {"duration_s": 1}, robot)
    compile_once()
    simulated = stack.enter_context(closing(SimulatedRobot(robot, scenario)))
    return RobotConnection(simulated.open_wire, robot, destination, {"simulated": True})


def _serve(
    session: "ConsoleSession",
    listener: "Listener",
    cameras: "Cameras",
    stop: "threading.Event",
    no_browser: bool,
    as_json: bool,
) -> None:
    from eelbot.console.server import serve

    def announce() -> None:
        if not as_json:
            print(listener.url, flush=True)
        tell(f"The console is at {listener.url}; Ctrl-C ends it")
        if not listener.is_loopback:
            warn("it is open to the network, unencrypted: whoever has the token can pilot")
        if not no_browser:
            open_in_browser(listener.url)

    sys.setswitchinterval(_SWITCH_S)
    gc.freeze()  # Walking all that has been loaded would hold the pilot up for a tenth of a second.
    gc.set_threshold(700)  # Python's own: small collections, and no garbage left lying.
    serve(session, listener, cameras, stop, announce)


def _finish(connection: "RobotConnection", as_json: bool) -> None:
    from eelbot.console.scenario_export import save_scenario

    if not ((folder := connection.folder) and connection.robot):
        raise EelError(f"{connection.name}: the robot was never heard, so nothing was recorded")
    if not connection.was_heard_last:
        warn("the link was down at the end, so the robot was not seen at rest")
    if folder.recorder.failure:
        raise folder.recorder.failure
    tell(f"Finishing {folder.path}")
    try:
        save_scenario(folder.output, connection.robot)
    except InputError as error:
        warn(f"no scenario.toml: {error}")
    try:
        summary = folder.finish(connection.robot, {"lost_frames": connection.lost_frames})
    except InputError as error:  # A dive that is too long or too short for a report is still kept.
        raise EelError(f"no report; try eel report: {error}") from None
    with suppress(OSError):  # The terminal may have been closed.
        print(json.dumps(summary) if as_json else describe(summary, folder.path / "report.html"))
