"""Compute a simulated run's summary.json: speed, tracking, power, faults and expectations."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from eelbot.model.scenario.expect import check_expectations

from ..simulation import Simulation
from ..world.recorder import SAMPLE_MS, Samples, Series

_FORMAT = 1
_MEANS = ("speed_m_s", "mechanical_power_w", "electrical_power_w", "battery_power_w", "bus_load")


class SummaryBuilder:
    """Keeps the few series that the summary needs, since a run may end at any time."""

    def __init__(self) -> None:
        self._parts: dict[str, list[Series]] = {name: [] for name in _MEANS}

    def add(self, samples: Samples) -> None:
        for name, parts in self._parts.items():
            parts.append(getattr(samples, name)[samples.t_s > 0])

    def summary(
        self, simulation: Simulation, expect: Mapping[str, Any], runtime: str, interrupted: bool
    ) -> dict[str, Any]:
        series = {name: np.concatenate(parts) for name, parts in self._parts.items()}
        speed_m_s, electrical_w = series["speed_m_s"], series["electrical_power_w"]
        last_quarter = slice(len(speed_m_s) * 3 // 4, None)
        world = simulation.world
        recorder = world.recorder
        mean_squares = recorder.squared_error_deg2 / np.maximum(recorder.driven_ticks, 1)[:, None]
        battery_w = series["battery_power_w"].mean()
        figures = {
            "duration_s": len(speed_m_s) * SAMPLE_MS / 1000,
            "speed_m_s": speed_m_s[last_quarter].mean(),
            "mean_speed_m_s": speed_m_s.mean(),
            "distance_m": np.abs(speed_m_s).sum() * SAMPLE_MS / 1000,
            "tracking_rms_deg": np.sqrt(mean_squares.max()),
            "sync_error_ms": recorder.sync_error_ms if recorder.sync_error_ms >= 0 else None,
            "mechanical_power_w": series["mechanical_power_w"].mean(),
            "electrical_power_w": electrical_w.mean(),
            "steady_electrical_power_w": electrical_w[last_quarter].mean(),
            "battery_power_w": battery_w,
            "endurance_min": 60 * world.swimmer.battery.full_energy_wh / battery_w,
            "bus1_load": series["bus_load"][:, 0].mean(),
            "bus2_load": series["bus_load"][:, 1].mean(),
        }
        summary: dict[str, Any] = {
            "format": _FORMAT,
            **{k: None if v is None else round(float(v), 5) + 0.0 for k, v in figures.items()},
            **simulation.timeline.summary(),
            "runtime": runtime,
            "interrupted": interrupted,
        }
        summary["expect"] = check_expectations(expect, summary)
        summary["passed"] = not interrupted and all(result["met"] for result in summary["expect"])
        return summary
