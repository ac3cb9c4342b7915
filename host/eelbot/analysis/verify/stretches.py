"""Cut a log into the stretches that a simulation can follow, each from a fresh start."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from eelbot.logs.signals import Columns
from eelbot.protocol.frames import HEAD_STATUS, OPERATOR_ACTION
from eelfw.core.can import codes

from ..capture import Capture

_LONGEST_GAP_S = 0.25  # A longer one could hide an action, or pass for a silent operator.
_ANSWERED_S = 1.0  # An action that the head acknowledges was sent within this long.


class Stretch(NamedTuple):
    """Times are the capture's."""

    start_s: float
    end_s: float
    boot_s: float  # when the head's uptime was 0
    is_armed: bool  # at the start
    action_number: int  # likewise, the last that the head acknowledged


def stretches_of(capture: Capture) -> list[Stretch]:
    status = capture.read(HEAD_STATUS)
    t_s, state = status["t_s"], status["state"]
    boots = np.searchsorted(capture.restarts_s, t_s)
    is_broken = (np.diff(t_s, prepend=-np.inf) > _LONGEST_GAP_S) | (np.diff(boots, prepend=0) > 0)
    is_broken |= _answers_unlogged_action(status, capture.read(OPERATOR_ACTION))
    # Homing depends on a pose that nobody knows. Its first status is still compared.
    is_broken[1:] |= np.isin(state[:-1], (codes.STATE_UNHOMED, codes.STATE_HOMING))

    may_start = np.isin(state, (codes.STATE_IDLE, codes.STATE_ARMED)) | _has_new_fault(status)
    breaks, stretches = np.flatnonzero(is_broken).tolist(), []
    for first, end in zip(breaks, [*breaks[1:], len(t_s)], strict=False):
        if may_start[first:end].any():
            first += int(np.argmax(may_start[first:end]))
            boot_s = np.median(t_s[first:end] - status["uptime"][first:end] / 1000)
            is_armed = bool(state[first] == codes.STATE_ARMED)
            number = int(status["action_number"][first])
            stretches.append(Stretch(t_s[first], t_s[end - 1], boot_s, is_armed, number))
    return stretches


def _answers_unlogged_action(status: Columns, actions: Columns) -> NDArray[np.bool_]:
    """An action is in only a frame or two, which the recorder may have lost."""
    t_s, numbers = status["t_s"], status["action_number"]
    is_unlogged = np.diff(numbers, prepend=numbers[:1]) != 0
    for row in np.flatnonzero(is_unlogged):
        sent_s = actions["t_s"][(actions["number"] == numbers[row]) & (actions["action"] != 0)]
        is_unlogged[row] = not (abs(sent_s - t_s[row]) < _ANSWERED_S).any()
    return np.asarray(is_unlogged)


def _has_new_fault(status: Columns) -> NDArray[np.bool_]:
    """Such a fault must be compared, and so found. One from before the log is not its business."""
    fault = status["fault"]
    is_old = np.logical_and.accumulate(fault == fault[:1])
    return ~is_old & ~np.isin(fault, (codes.FAULT_NONE, codes.FAULT_OPERATOR_LOST))
