"""The firmware as plain Python."""

from array import array

import numpy as np

from eelbot.robot.settings import board_settings
from eelfw.node.wrist import Wrists


def firmware_ik(poses_deg, robot):
    pose = array("i", np.rint(poses_deg.ravel() * 1e6).astype(int))
    cranks = array("i", [0] * len(pose))
    Wrists(board_settings(robot, 1).board, len(poses_deg)).solve(pose, cranks)
    return np.reshape(cranks, (-1, 3)) / 1e6
