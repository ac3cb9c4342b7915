"""The table in truth.csv."""

import numpy as np

from ..sim.recorder import Samples, Series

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
    rounded = rows.round(_DECIMALS) + 0.0  # Adding zero turns -0.0 into 0.0.
    rounded[:, _HEAD.index("heading_deg")] %= 360
    line: str = "%.2f" + f",%.{_DECIMALS}f" * (rows.shape[1] - 1) + "\n"
    return (line * len(rows)) % tuple(rounded.ravel().tolist())
