"""One motor's recorded step response, with its rise time, overshoot and peak current."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class StepResponse:
    """A sample a millisecond. The step comes at time 0, and angles count from where it began."""

    motor: str
    step_deg: float
    ending: str  # "finished", or the verdict that cut it short
    t_s: NDArray[np.float64]
    setpoint_deg: NDArray[np.float64]
    position_deg: NDArray[np.float64]
    current_a: NDArray[np.float64]

    def figures(self) -> dict[str, float | None]:
        """Rise time is from 10 to 90 % of the step: None if the motor never got there."""
        share = self.position_deg / self.step_deg
        start_s, end_s = self._reaches_s(0.1), self._reaches_s(0.9)
        errors_deg = self.setpoint_deg - self.position_deg
        return {
            "rise_time_s": None if start_s is None or end_s is None else round(end_s - start_s, 4),
            "overshoot_percent": round(100 * (float(share.max(initial=1)) - 1), 1),
            "final_error_deg": round(float(errors_deg[-1]), 3) if len(share) else None,
            "peak_current_a": round(float(np.abs(self.current_a).max(initial=0)), 3),
        }

    def _reaches_s(self, level: float) -> float | None:
        share = self.position_deg / self.step_deg
        past = np.flatnonzero(share >= level)
        if not len(past):
            return None
        around = slice(max(past[0] - 1, 0), past[0] + 1)
        return float(np.interp(level, share[around], self.t_s[around]))
