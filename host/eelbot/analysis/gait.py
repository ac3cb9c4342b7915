"""The gait that was really broadcast, which the holds and the governor may have changed."""

from typing import Any

import numpy as np

from eelbot.protocol.choices import MODE
from eelbot.protocol.frames import GAIT
from eelbot.protocol.sticks import stick_columns

from .capture import Capture
from .series import figure


def broadcast_gait(capture: Capture) -> dict[str, Any] | None:
    """Over the frames that told the nodes to swim; None if there were none."""
    sent = capture.read(GAIT)
    is_running = sent["mode"] == MODE.names.index("run")
    if not is_running.any():
        return None
    values = {name: np.sort(column[is_running]) for name, column in stick_columns(sent).items()}
    return {
        "running_share": figure(is_running.mean()),
        "varied": [name for name, column in values.items() if column[0] != column[-1]],
        **{
            name: {
                "median": figure(column[len(column) // 2]),
                "least": figure(column[0]),
                "most": figure(column[-1]),
            }
            for name, column in values.items()
        },
    }
