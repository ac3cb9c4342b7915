"""The paddle wheel's scale with which each swim's speeds were logged.

That is the scale of the robot file that the head was built from, of which a log has only a digest.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from eelbot.model.robot import Robot
from eelbot.model.robot.settings import file_digest
from eelbot.protocol.frames import HEAD_ROBOT

from .dive import Swim


class LoggedScale(NamedTuple):
    m_per_pulse: float | None  # 0 without a paddle wheel; None if the head's file is not at hand
    build: str  # Swims of one build have one scale, even if it is unknown.


def logged_scale(swim: Swim, at_hand: Iterable[Robot], beside: Robot | None) -> LoggedScale:
    """`beside` is the file of the swim's run folder, which counts if the head sent no digest."""
    sent = swim.capture.read(HEAD_ROBOT)
    digests = np.sort(sent["fixed"][(sent["t_s"] >= swim.start_s) & (sent["t_s"] <= swim.t_s[-1])])
    if len(digests):
        digest = int(digests[len(digests) // 2])  # A serial line can garble a few.
        flashed = next((one for one in at_hand if file_digest(one).fixed == digest), None)
        build = f"{digest:06x}"
    else:
        flashed, build = beside, swim.capture.name
    return LoggedScale(flashed.sensors.speed_m_per_pulse if flashed else None, build)
