"""Robots whose vertebrae differ, that float, that have play, or that are small."""

import tomllib

from scipy.spatial.transform import Rotation

from support.paths import EXAMPLES

POOL = {"pool": {"length_m": 25, "width_m": 10, "depth_m": 2}}
SMALL_FILE = EXAMPLES / "robots/small.toml"
LOW_VOLTAGE = tomllib.loads(SMALL_FILE.read_text())
USUAL_WINDING = {"resistance_ohm": 91.4, "torque_nm_per_a": 0.0435, "no_load_a": 0.005}
MIXED = {
    "vertebrae": 4,
    "segment": [
        {"vertebra": 1, "reversed": True},
        {"vertebra": 3, "length_m": 0.2, "width_m": 0.11, "height_m": 0.16, "mass_kg": 2.8},
        {"vertebra": 4, "reversed": True, "width_m": 0.08, "height_m": 0.12, "mass_kg": 1.1},
    ],
    "tail": {"mass_kg": 0.3},
}
# The water that it displaces weighs a quarter more than it does.
BUOYANT = {
    "vertebrae": 6,
    "vertebra": {"mass_kg": 2.2, "volume_l": 2.75},
    "head": {"mass_kg": 3.68, "volume_l": 4.6},
    "tail": {"mass_kg": 0.4, "volume_l": 0.5},
}


def reversed_at(*vertebrae):
    return {"segment": [{"vertebra": vertebra, "reversed": True} for vertebra in vertebrae]}


def own_pose_deg(joints_deg):
    """Of a reversed wrist, by scipy: the same attitude as Rz Ry Rx, with the yaw negated."""
    attitude = Rotation.from_euler("XYZ", joints_deg[..., ::-1], degrees=True)
    return attitude.as_euler("ZYX", degrees=True) * (-1, 1, 1)
