"""Record whatever passes. All that it ever sends is requests for the robot file."""

import itertools
import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from eelbot.common.errors import EelError, InputError
from eelbot.common.interrupts import stop_signals
from eelbot.common.output import OutputFile, writing
from eelbot.logs import OPERATOR_BUS
from eelbot.logs.writers.recorder import LogRecorder
from eelbot.logs.writers.run_folder import Destination, input_files
from eelbot.model.robot import Robot
from eelbot.protocol.frames import IDENTITY
from eelbot.protocol.pilot import RawFrame
from eelbot.protocol.wire import POLL_S, Message, Wire, is_robot_frame, message

from .identity import Identified, identify, reported_digest
from .monitor import Monitor
from .recording import LiveRecording

_LISTEN_S = 0.1  # by the head's clock, which no other machine's frames would move


class Introduction:
    """It sends nothing unless a head that carries its robot file is heard."""

    def __init__(self, wire: Wire, given: Robot | None) -> None:
        self.identified: Identified | None = None
        self._wire, self._given = wire, given
        self._monitor = Monitor()
        self._passed: list[Message] = []

    def hear(self, messages: Sequence[Message]) -> list[Message]:
        """If it asks the head, return all that passed meanwhile."""
        if self.identified:
            return []
        monitor = self._monitor
        for heard in filter(is_robot_frame, messages):
            monitor.hear(heard)
        if reported_digest(monitor) and monitor.values(IDENTITY) and monitor.clock_s >= _LISTEN_S:
            self.identified = identify(monitor, self, self._given)
        return self._passed

    def exchange(self, frames: Sequence[RawFrame], wait_s: float) -> list[RawFrame]:
        for frame in frames:
            self._wire.send(sent := message(OPERATOR_BUS, *frame))
            self._passed.append(sent)
        time.sleep(wait_s)
        self._passed += (heard := self._wire.receive(0))
        return [(one.arbitration_id, bytes(one.data)) for one in filter(is_robot_frame, heard)]


def record(
    wire: Wire,
    target: Destination | OutputFile | Path,
    robot: Robot | None,
    duration_s: float = math.inf,
    on_ready: Callable[[], None] = lambda: None,
    show_time: Callable[[float], None] = lambda t_s: None,
    warn: Callable[[str], None] = lambda text: None,
) -> dict[str, Any]:
    """Into a run folder or one file, until the time is up or Ctrl-C. Any loss raises.

    A plain path is a pipe or a device. Nothing is written until a frame has come.
    """
    folder = failure = None
    with stop_signals() as stop:
        on_ready()
        start_s = time.monotonic()
        introduction = Introduction(wire, robot) if isinstance(target, Destination) else None
        batches = _batches(wire, duration_s, stop, show_time, introduction)
        if not (first := next(filter(None, batches), None)):
            waited = f"no frame came in {time.monotonic() - start_s:.1f} s"
            raise EelError(f"{wire.name}: {waited}, so nothing was written")
        if isinstance(target, Destination):
            folder = LiveRecording(target, {"robot.toml": robot} if robot else {}, {})
            recorder = folder.recorder
        else:
            recorder = LogRecorder(target if isinstance(target, Path) else target.begin_log())
        try:
            for batch in itertools.chain([first], batches):
                recorder.add(batch)
                if recorder.failure:
                    break
                if folder and introduction and (found := introduction.identified):
                    robot, introduction = _filed(folder, found, warn) or robot, None
        except EelError as error:
            failure = error
        elapsed_s = time.monotonic() - start_s
        recorder.close()
    if recorder.failure:
        raise recorder.failure
    facts = {"frames": recorder.written, "lost_frames": wire.lost_frames()}
    log, report, no_report = recorder.path, None, None
    if folder:
        try:
            folder.finish(robot, facts | {"interrupted": bool(failure)}, is_whole=not failure)
            report = str(folder.path / "report.html")
            if introduction:
                taken = "the given one" if robot else "the default robot's"
                warn(f"the robot did not tell its robot file in this time, so {taken} is assumed")
        except InputError as error:  # A log of some other machine is still a log.
            no_report = str(error)
            folder.output.finish(is_whole=not failure)
        log = folder.path / log.name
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


def _filed(folder: LiveRecording, found: Identified, warn: Callable[[str], None]) -> Robot | None:
    """The robot's own file, if it told that, goes in the place of a given one."""
    for doubt in found.doubts():
        warn(doubt)
    if found.source != "robot":
        return None
    folder.output.write(input_files({"robot.toml": found.robot}))
    return found.robot


def _batches(
    wire: Wire,
    duration_s: float,
    stop: threading.Event,
    show_time: Callable[[float], None],
    introduction: Introduction | None,
) -> Iterator[Sequence[Message]]:
    start_s = time.monotonic()
    while not stop.is_set() and (elapsed_s := time.monotonic() - start_s) < duration_s:
        show_time(elapsed_s)
        yield (heard := wire.receive(min(POLL_S, duration_s - elapsed_s)))
        if introduction:
            yield introduction.hear(heard)
    wire.stop_reading()
    yield wire.receive(0)
