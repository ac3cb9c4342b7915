"""Records every frame on a wire, for `eel record`.

It sends nothing but requests for the robot file, and those only to a head that carries one.
"""

import itertools
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from eelbot.common.errors import EelError, InputError
from eelbot.common.interrupts import stop_signals
from eelbot.common.output import OutputFile, writing
from eelbot.logs.writers.candump import LogRecorder
from eelbot.logs.writers.run_folder import Destination
from eelbot.model.robot import Robot
from eelbot.protocol.frames import IDENTITY
from eelbot.protocol.wire import POLL_S, Message, Wire, is_robot_frame

from .identity import Warn, identify, reported_digest
from .monitor import Monitor
from .recording import LiveRecording
from .requests import WireConnection

_LISTEN_S = 0.1  # by the head's clock, which no other machine's frames would move


def record_log(
    wire: Wire,
    target: Destination | OutputFile | Path,
    robot: Robot | None,
    duration_s: float,
    on_ready: Callable[[], None],
    show_time: Callable[[float], None],
    warn: Warn,
) -> dict[str, Any]:
    """Record to a run folder or one file, until the time is up or Ctrl-C. Any loss raises.

    A plain path is a pipe or a device. Nothing is written until a frame has come.
    """
    recording = failure = found = None
    with stop_signals() as stop:
        on_ready()
        start_s = time.monotonic()
        monitor, batches = Monitor(), _batches(wire, duration_s, stop, show_time)
        if not (first := next(filter(None, batches), None)):
            waited = f"no frame came in {time.monotonic() - start_s:.1f} s"
            raise EelError(f"{wire.name}: {waited}, so nothing was written")
        if isinstance(target, Destination):
            recording = LiveRecording(target, {"robot.toml": robot} if robot else {}, {})
            recorder = recording.recorder
        else:
            recorder = LogRecorder(target if isinstance(target, Path) else target.begin_log())
        try:
            for batch in itertools.chain([first], batches):
                recorder.add(batch)
                if recorder.failure:
                    break
                if not recording or found:
                    continue
                if _can_identify(monitor, batch) and not wire.is_closing:
                    found = identify(monitor, WireConnection(wire, recorder.add), robot)
                    for warning in found.warnings():
                        warn(warning)
                    if found.source == "robot":  # Its own file replaces a given one.
                        recording.output.write_inputs({"robot.toml": (robot := found.robot)})
        except EelError as error:
            failure = error
        elapsed_s = time.monotonic() - start_s
        recorder.close()
    if recorder.failure:
        raise recorder.failure
    facts = {"frames": recorder.written, "lost_frames": wire.lost_frames()}
    log, report, no_report = recorder.path, None, None
    if recording:
        try:
            recording.finish(robot, facts | {"interrupted": bool(failure)}, is_whole=not failure)
            report = str(recording.path / "report.html")
            if not found:
                taken = "the given one" if robot else "the default robot's"
                warn(f"the robot did not tell its robot file in this time, so {taken} is assumed")
        except InputError as error:  # A log of some other machine is still a log.
            no_report = str(error)
            recording.output.finish(is_whole=not failure)
        log = recording.path / log.name
    elif isinstance(target, OutputFile) and not failure:
        with writing(target.path):
            target.replace_by(log)
        log = target.path
    kept = f"{log} holds {recorder.written} frames"
    if failure:
        raise EelError(f"{failure}; {kept}")
    if facts["lost_frames"]:
        raise EelError(f"{wire.name}: the system dropped {facts['lost_frames']} frames; {kept}")
    files = {"log": str(log), "page": report, "no_report": no_report}
    return facts | {"duration_s": round(elapsed_s, 3), **files}


def _can_identify(monitor: Monitor, batch: Sequence[Message]) -> bool:
    """Add the batch, and tell whether a head that carries its robot file has reported."""
    for received in filter(is_robot_frame, batch):
        monitor.add(received)
    has_head = reported_digest(monitor) and monitor.values(IDENTITY)
    return bool(has_head) and monitor.clock_s >= _LISTEN_S


def _batches(
    wire: Wire, duration_s: float, stop: threading.Event, show_time: Callable[[float], None]
) -> Iterator[Sequence[Message]]:
    start_s = time.monotonic()
    while not stop.is_set() and (elapsed_s := time.monotonic() - start_s) < duration_s:
        show_time(elapsed_s)
        yield wire.receive(min(POLL_S, duration_s - elapsed_s))
    wire.stop_reading()
    yield wire.receive(0)
