"""Format the physics' ground truth as the table in truth.csv."""

import numpy as np

from eelbot.logs.writers.digits import fixed_point, join_columns, side_by_side, to_string

from ..world.recorder import Samples, Series

_HEAD = ("t_s", "north_m", "east_m", "depth_m", "roll_deg", "pitch_deg", "heading_deg")
_VERTEBRA = ("yaw_deg", "pitch_deg", "roll_deg", "q1_deg", "q2_deg", "q3_deg", "drive_v")
_DECIMALS = 4


def truth_columns(vertebrae: int) -> list[str]:
    return [*_HEAD, *(f"v{v:02d}_{name}" for v in range(1, vertebrae + 1) for name in _VERTEBRA)]


def truth_rows(samples: Samples) -> Series:
    body = np.dstack([samples.joints_deg, samples.cranks_deg, samples.drive_v])
    flat_body = body.reshape(len(body), body.shape[1] * len(_VERTEBRA))
    return np.column_stack([samples.t_s, samples.position_m, samples.attitude_deg, flat_body])


def to_csv(rows: Series) -> str:
    rounded = rows.round(_DECIMALS)
    rounded[:, _HEAD.index("heading_deg")] %= 360
    time = fixed_point(rounded[:, 0], decimals=2)
    cells = side_by_side(",", fixed_point(rounded[:, 1:], _DECIMALS))
    return to_string(side_by_side(time, join_columns(cells), "\n"))
