"""Works out the size of the robot that made a log, and whether a robot file matches the log."""

import contextlib
import json
from collections import Counter

import numpy as np

from eelbot.common.errors import InputError
from eelbot.logs.readers.log import Log
from eelbot.logs.signals import Columns
from eelbot.model.robot import Robot, load_robot
from eelbot.model.robot.settings import FileDigest, board_settings, file_digest
from eelbot.protocol import frames
from eelbot.protocol.frames import MAX_VERTEBRAE, NODE_STATUS
from eelbot.protocol.schema import FrameType
from eelfw.core import settings

from .capture import Capture

_STRAY_SHARE = 0.02  # of the busiest member's frames; a serial line can garble an identifier


def robot_digest(robot: Robot) -> int:
    """The digest of the size and the wrists' geometry, as a head sends it in Identity."""
    return settings.robot_digest(board_settings(robot, 0).board)


def sized_by_digest(robot: Robot, digest: float | None) -> Robot | None:
    """That robot at the size which has the head's digest. It counts dead nodes too."""
    sizes = (sized(robot, n, per_node) for n in range(2, MAX_VERTEBRAE + 1) for per_node in (2, 1))
    return None if digest is None else next((r for r in sizes if robot_digest(r) == digest), None)


def sized(robot: Robot, vertebrae: int, per_node: int) -> Robot:
    size = {"vertebrae": min(max(vertebrae, 2), MAX_VERTEBRAE), "vertebrae_per_node": per_node}
    return robot.model_copy(update=size)


def logged_digest(capture: Capture) -> int | None:
    reported = np.sort(capture.read(frames.IDENTITY)["robot"])
    return int(reported[len(reported) // 2]) if len(reported) else None


def file_digests(reported: Columns) -> list[FileDigest]:
    """The digest in each of these HeadRobot frames."""
    return list(map(FileDigest, map(int, reported["fixed"]), map(int, reported["adjustable"])))


def logged_files(capture: Capture) -> list[FileDigest]:
    """The digest of each robot file that the head had during the log. Release 0.1 sends none."""
    counts = Counter(file_digests(capture.read(frames.HEAD_ROBOT)))
    least = max(_STRAY_SHARE * counts.total(), min(max(counts.values(), default=0), 2))
    return [digest for digest, count in counts.most_common() if count >= least]


def is_logged_robot(capture: Capture, robot: Robot) -> bool:
    return logged_files(capture) == [file_digest(robot)]


def wrong_file(log: Log, capture: Capture, robot: Robot) -> str | None:
    """What to tell the reader, if the head was not built from this robot's file."""
    reported, ours = logged_files(capture), file_digest(robot)
    advice = "Give its robot file with --robot."
    # A live run's own robot file has the boards' stored settings in it, and so another digest.
    is_recorded = str(ours) == _recorded(log, "robot_digest")
    if logged_digest(capture) not in (None, robot_digest(robot)):
        cause = "The head was set up with other wrists than these"
        return f"{cause}, so the body's shape may be wrong. {advice}"
    if not reported and _recorded(log, "robot_source") == "default" and is_recorded:
        return f"The robot could not tell its robot file, so this run's is a guess. {advice}"
    if ours in reported or not reported:
        return "The robot was given another robot file during this log." if reported[1:] else None
    if all(one.fixed != ours.fixed for one in reported):
        return f"The robot was built from another robot file, so figures may be wrong. {advice}"
    if is_recorded:
        return None
    return (
        "The robot was built from another robot file, with other gains, currents, limits or zeros. "
        "Only settings stored on its boards could have given it this file's."
    )


def _recorded(log: Log, key: str) -> object:
    with contextlib.suppress(OSError, ValueError, TypeError, KeyError, RecursionError):
        if log.robot_file():
            return json.loads(log.path.with_name("summary.json").read_bytes())[key]
    return None


def fitting_robot(capture: Capture, given: Robot | None) -> Robot:
    """The given robot if the log can be its own; else the default robot, at the log's size."""
    if given and (cause := other_size(capture, given)):
        raise InputError(f"{capture.name}: {cause}; give the right one with --robot")
    return given or _sized_as_logged(load_robot(), capture, is_given=False)


def other_size(capture: Capture, given: Robot) -> str | None:
    """What the log shows, if that is another number of vertebrae or nodes than the given one."""
    shown = _sized_as_logged(given, capture, is_given=True)
    if (shown.vertebrae, shown.nodes) == (given.vertebrae, given.nodes):
        return None
    return (
        f"shows {shown.vertebrae} vertebrae on {shown.nodes} nodes, but the robot file has "
        f"{given.vertebrae} on {given.nodes}"
    )


def _sized_as_logged(robot: Robot, capture: Capture, is_given: bool) -> Robot:
    digest = logged_digest(capture)
    if digest == robot_digest(robot):
        return robot
    return sized_by_digest(robot, digest) or _sized_as_heard(robot, capture, is_given)


def _sized_as_heard(robot: Robot, capture: Capture, is_given: bool) -> Robot:
    """Size the robot by the boards in the log. A given one never shrinks: nodes may be dead."""
    counts = np.bincount(capture.idents, minlength=0x800)

    def last_heard(*families: FrameType) -> int:
        heard = sum(counts[frame.ident + 1 :][:MAX_VERTEBRAE] for frame in families)
        return int(np.flatnonzero(heard > _STRAY_SHARE * np.max(heard)).max(initial=-1)) + 1

    vertebrae = last_heard(frames.CRANKS, frames.EFFORT, frames.TRACKING)
    nodes = last_heard(NODE_STATUS)
    # A node has a bit for each of its wrists, and only the last node can have fewer than the rest.
    sound, per_node = capture.read(NODE_STATUS, 1)["sound"], robot.vertebrae_per_node
    if len(sound) and np.median(sound) >= 2:
        per_node = 2
    elif vertebrae == nodes > 1:
        per_node = 1
    least = robot.vertebrae if is_given or not (vertebrae or nodes) else 0
    return sized(robot, max(vertebrae, (nodes - 1) * per_node + 1, least), per_node)
