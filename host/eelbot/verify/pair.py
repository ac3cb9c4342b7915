"""What was logged and what its twin did, side by side."""

from collections.abc import Callable

import numpy as np

from eelfw.core.can.codes import STATE_ARMED

from ..analysis.capture import Capture, Columns
from ..protocol.frames import HEAD_STATUS
from ..protocol.schema import Frame
from ..robot import Robot
from .commands import Commands
from .series import rows_of
from .stretches import Stretch
from .tolerances import Tolerances
from .twin import Twin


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

    def read(self, frame: Frame, number: int = 0) -> tuple[Columns, Columns]:
        """As logged and as simulated. The simulation reaches further each way."""
        logged = self._capture.read(frame, number)
        is_within = (logged["t_s"] >= self.stretch.start_s) & (logged["t_s"] <= self.end_s)
        return rows_of(logged, is_within), self._twin.read(frame, number)
