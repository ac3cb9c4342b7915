"""How many vertebrae and nodes a log shows, and whether a robot file agrees."""

from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..protocol.choices import STATE
from ..protocol.frames import (
    CRANKS,
    EFFORT,
    HEAD_BUSES,
    HEAD_STATUS,
    HEAD_WARNINGS,
    MAX_VERTEBRAE,
    NODE_STATUS,
    TRACKING,
)
from ..protocol.schema import Frame
from ..robot import Robot, load_robot
from .capture import Capture

_STRAY_SHARE = 0.02  # of the busiest member's frames; a serial line can garble an identifier
_SURE_FRAMES = 50  # from the last node, so that the next would have been heard too


class _Layout(NamedTuple):
    vertebrae: int  # the last that was heard; 0 if none was
    nodes: int
    per_node: int | None


def fitting_robot(capture: Capture, robot: Robot | None) -> Robot:
    """The given robot if the log can be its own; else the default robot, at the log's size."""
    vertebrae, nodes, per_node = layout = _layout(capture)
    if robot is None:
        per_node = per_node or 2
        least = max(vertebrae, (nodes - 1) * per_node + 1, 2)
        size = {"vertebrae": min(least, MAX_VERTEBRAE), "vertebrae_per_node": per_node}
        return load_robot(size if vertebrae or nodes else None)
    is_other = per_node not in (None, robot.vertebrae_per_node)
    is_larger = vertebrae > robot.vertebrae or nodes > robot.nodes
    is_smaller = 0 < vertebrae < robot.vertebrae and _is_complete(capture, layout)
    if is_other or is_larger or is_smaller:
        raise InputError(
            f"{capture.name}: shows {vertebrae} vertebrae on {nodes} nodes, but the robot file has "
            f"{robot.vertebrae} on {robot.nodes}; give this robot's file with --robot"
        )
    return robot


def _layout(capture: Capture) -> _Layout:
    counts = np.bincount(capture.idents, minlength=0x800)

    def last_heard(*families: Frame) -> int:
        heard = sum(counts[frame.ident + 1 :][:MAX_VERTEBRAE] for frame in families)
        return int(np.flatnonzero(heard > _STRAY_SHARE * np.max(heard)).max(initial=-1)) + 1

    vertebrae, nodes = last_heard(CRANKS, EFFORT, TRACKING), last_heard(NODE_STATUS)
    # A node has a bit for each of its wrists, and only the last node can have fewer than the rest.
    first = capture.read(NODE_STATUS, 1)
    if len(first["t_s"]) and np.median(first["sound"]) >= 2:
        return _Layout(vertebrae, nodes, 2)
    if nodes > 1 and vertebrae == nodes:
        return _Layout(vertebrae, nodes, 1)
    return _Layout(vertebrae, nodes, None)


def _is_complete(capture: Capture, layout: _Layout) -> bool:
    """The head arms only once it hears every node, so then a log that lost nothing has them all."""
    last_s = capture.read(NODE_STATUS, max(layout.nodes, 1))["t_s"]
    status, warnings = capture.read(HEAD_STATUS), capture.read(HEAD_WARNINGS)
    armed_s = status["t_s"][status["state"] == STATE.names.index("armed")]
    return (
        min(len(last_s), len(armed_s), len(warnings["t_s"])) >= _SURE_FRAMES
        and not (warnings["degraded"].any() or warnings["bus2_down"].any())
        and set(capture.read(HEAD_BUSES)["link_dropped"]) == {0}
    )
