"""What was logged and what its twin did, side by side."""

from collections.abc import Callable

import numpy as np

from eelbot.logs.signals import Columns
from eelbot.logs.trace import Series
from eelbot.model.robot import Robot
from eelbot.protocol.frames import HEAD_STATUS, TRACKING
from eelbot.protocol.schema import Frame
from eelfw.core.can.codes import STATE_ARMED

from ..capture import Capture
from .commands import Commands
from .series import Mask, follows, rows_of
from .stretches import Stretch
from .tolerances import Tolerances
from .twin import Twin

_CLIPPED_S = 1.5


class Pair:
    """One stretch of a log, beside its twin."""

    def __init__(
        self,
        robot: Robot,
        capture: Capture,
        commands: Commands,
        stretch: Stretch,
        tolerances: Tolerances,
        show_time: Callable[[float], None],
    ) -> None:
        self.robot = robot
        self.commands = commands
        self.stretch = stretch
        self.tolerances = tolerances
        self.end_s = stretch.end_s  # Bring it forward once the two robots do different things.
        self._capture = capture
        self._twin = Twin(robot, capture, commands, stretch, show_time)
        status = self.read(HEAD_STATUS)[0]
        is_armed = status["state"] == STATE_ARMED
        is_start = np.diff(is_armed, prepend=False) & is_armed
        self.starts_s = status["t_s"][is_start]  # of swims; also of a stretch that begins in one
        reports = [self._twin.read(TRACKING, v + 1) for v in range(robot.vertebrae)]
        clips_s = [report["t_s"][report["q1_limit"] + report["q2_limit"] > 0] for report in reports]
        self._clips_s = np.concatenate(clips_s)

    def is_clipped(self, t_s: Series) -> Mask:
        """Whether a simulated drive has lately been clipped. If only a logged one is, it is weak.

        That leaves the body to the water, and may bring the pulses of the test for a jam. Two
        sound robots then differ from one moment to the next.
        """
        return follows(t_s, self._clips_s, _CLIPPED_S, _CLIPPED_S / 5)

    def read(self, frame: Frame, number: int = 0) -> tuple[Columns, Columns]:
        """As logged and as simulated. The simulation reaches further each way."""
        logged = self._capture.read(frame, number)
        is_within = (logged["t_s"] >= self.stretch.start_s) & (logged["t_s"] <= self.end_s)
        return rows_of(logged, is_within), self._twin.read(frame, number)
