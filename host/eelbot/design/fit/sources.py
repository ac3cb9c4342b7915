"""Open the logs of a fit, choose the robot to start from, and refuse another robot's logs."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from eelbot.analysis.capture import Capture, read_capture
from eelbot.analysis.robot_match import (
    fitting_robot,
    logged_digest,
    other_size,
    robot_digest,
    wrong_file,
)
from eelbot.common.errors import InputError
from eelbot.common.toml_file import Source, as_source
from eelbot.logs.readers.log import Log
from eelbot.model.robot import Robot, load_robot
from eelbot.protocol.frames import HEAD_BATTERY

from .dive import Dive
from .paddle import logged_scale
from .track import read_fixes

MOST_LOGS = 20
_MOST_UNLIKE = 1.25  # in size or mass, between the robot file and a run folder's
_SUPPLY_SHARES = 0.65, 1.25  # of the nominal voltage

PathName = str | os.PathLike[str]


class Sources:
    def __init__(
        self, logs: Sequence[PathName], robot: Robot | Source | None, track: PathName | None
    ) -> None:
        """With no robot, it is the first run folder's, or the default one at the log's size."""
        if not 1 <= len(logs) <= MOST_LOGS:
            raise InputError(f"a fit takes 1 to {MOST_LOGS} logs, not {len(logs)}")
        opened = list({one.path.resolve(): one for one in map(Log, logs)}.values())
        source = next(filter(None, map(Log.robot_file, opened)), None) if robot is None else robot
        self.robot_file = Path(source) if isinstance(source, str | os.PathLike) else None
        given = None if source is None else load_robot(as_source(source))
        self.fixes = None if track is None else read_fixes(Path(track))
        captures = [read_capture(log) for log in opened]
        default = fitting_robot(captures[0], None)
        self.robot = given or default
        self.names = [capture.name for capture in captures]
        at_hand, beside = [self.robot, default], {}
        for log, capture in zip(opened, captures, strict=True):
            flashed = load_robot(file) if (file := log.robot_file()) else self.robot
            if cause := _unlikeness(capture, self.robot, flashed):
                raise another_robot([capture.name], cause)
            at_hand.append(flashed)
            if file and not wrong_file(log, capture, flashed):
                beside[capture] = flashed
        self.dive = Dive(captures, self.robot)
        self.scales = [
            logged_scale(swim, at_hand, beside.get(swim.capture)) for swim in self.dive.swims
        ]
        self.paths = [log.path for log in opened] + [
            Path(one) for one in (self.robot_file, track) if one
        ]
        parts = [capture.frames for capture in captures] + list(
            self.fixes[1:] if self.fixes else ()
        )
        self.digests = [hashlib.sha256(np.ascontiguousarray(one).data).hexdigest() for one in parts]


def another_robot(names: Sequence[str], cause: str) -> InputError:
    advice = "give its own file with --robot, with its true sizes, masses, gears and pack"
    return InputError(f"{', '.join(names)}: seems to be of another robot: {cause}; {advice}")


def _unlikeness(capture: Capture, robot: Robot, flashed: Robot) -> str | None:
    if cause := other_size(capture, robot):
        return f"it {cause}"
    if logged_digest(capture) not in (None, robot_digest(robot)):
        return "its head was set up with other wrists"
    for name in ("length_m", "height_m", "mass_kg"):
        its, ours = getattr(flashed, name), getattr(robot, name)
        if not 1 / _MOST_UNLIKE < its / ours < _MOST_UNLIKE:
            return f"by the robot.toml beside it, its {name} is {its:.3g}, not {ours:.3g}"
    volts, nominal_v = capture.read(HEAD_BATTERY)["voltage"], robot.battery.nominal_v
    if len(volts) and not _SUPPLY_SHARES[0] < np.median(volts) / nominal_v < _SUPPLY_SHARES[1]:
        return f"its pack gives {np.median(volts):.1f} V, where nominal_v is {nominal_v:g}"
    return None
