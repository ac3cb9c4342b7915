"""Made-up runs for the report's tests."""

import numpy as np

from eelbot.logs.trace import Event, Trace
from eelbot.model.robot import Robot

HOSTILE = """</script></title></body>"'><img src=x onerror="document.title=1"><!-- {{ 7*7 }}"""
EVENTS = (
    Event(0.0, "command", "arm"),
    Event(0.02, "state", "armed"),
    Event(4.0, "command", "yaw_bend_deg = 5"),
    Event(8.0, "fault", "node 2: jam"),
)
SUMMARY = {
    "format": 1,
    "duration_s": 10.0,
    "speed_m_s": 0.6634,
    "mean_speed_m_s": 0.604,
    "steady_electrical_power_w": 25.7,
    "distance_m": 6.04,
    "tracking_rms_deg": 0.171,
    "sync_error_ms": 0.042,
    "mechanical_power_w": 5.1,
    "electrical_power_w": 24.3,
    "battery_power_w": 39.4,
    "endurance_min": 225.4,
    "bus1_load": 0.012,
    "bus2_load": 0.183,
    "final_state": "armed",
    "faults": [],
    "runtime": "cpython",
    "interrupted": False,
    "passed": True,
    "expect": [{"key": "speed_m_s", "expected": [0.5, 0.8], "actual": 0.6634, "met": True}],
}


def swim(robot: Robot, samples: int = 251, period_s: float = 0.04) -> Trace:
    """A diving turn through north with every angle astir. The last vertebra's q2 tracks worst."""
    t_s = np.arange(samples) * period_s
    phase = np.pi * t_s[:, None] - np.arange(robot.vertebrae) * np.pi / 6
    joints = np.stack([3 + 12 * np.sin(phase), 1 + 2 * np.cos(phase), np.sin(2 * phase)], axis=-1)
    yaw, pitch, roll = np.moveaxis(joints, -1, 0)
    cranks = np.stack([yaw + pitch, yaw - pitch, roll], axis=-1)
    errors = 0.1 * np.cos(phase)[..., None] * [1, 1, 0.2]
    errors[:, -1, 1] *= 5
    wave, course = np.sin(np.pi * t_s), np.radians(10 * t_s - 30)
    return Trace(
        t_s=t_s,
        position_m=np.stack([3 * np.sin(course), -3 * np.cos(course), 2 + t_s / 50], axis=-1),
        attitude_deg=np.stack([8 * wave, wave - 6, (np.degrees(course) + 9 * wave) % 360], axis=-1),
        joints_deg=joints,
        tail_deg=np.outer(wave, np.linspace(8, 4, robot.tail.plates)),
        fins_deg=np.stack([20 + wave, -10 - wave], axis=-1),
        cranks_deg=cranks,
        setpoints_deg=cranks + errors,
        speed_m_s=0.66 * (1 - np.exp(-t_s / 3)),
        mechanical_power_w=5 + wave,
        electrical_power_w=24 + 6 * wave,
        battery_v=41.5 - t_s / 1000,
        bus_load=np.stack([0.012 + 0 * wave, 0.18 + 0.01 * wave], axis=-1),
        events=EVENTS,
    )
