"""Scenarios with very many entries, each at an instant of its own."""

from support.pool import CRUISE

# Each of these overlaps all the later ones of its kind.
_LASTING = (
    {"kind": "frame_loss", "bus": 2, "rate": 1e-6},
    {"kind": "clock_drift", "node": 1, "ppm": 20},
    {"kind": "compass_jump", "by_deg": 1e-4},
)
_BRIEF = (
    {"kind": "leak", "node": 1, "for_s": 0.001},
    {"kind": "sensor_stuck", "sensor": "depth", "for_s": 0.001},
    {"kind": "motor_jam", "vertebra": 2, "motor": 1, "for_s": 0.001},
)


def with_faults(count, duration_s):
    kinds = (*_LASTING, *_BRIEF)
    faults = [kinds[n % 6] | {"t_s": n * duration_s / count} for n in range(count)]
    return {"duration_s": duration_s, "at": [CRUISE], "fault": faults}


def with_commands(count, duration_s):
    at = [{"t_s": n * duration_s / count, "amplitude_deg": 14 + n % 2 / 2} for n in range(count)]
    return {"duration_s": duration_s, "at": [CRUISE, *at]}
