"""A lithium pack: an open-circuit voltage that falls with its charge, behind a resistance."""

import math

import numpy as np

from eelbot.model.robot.body import BatteryTable

_SECONDS_PER_HOUR = 3600.0


class Pack:
    """It feeds `boards` boards all the time. Once empty it stays at its lowest voltage."""

    def __init__(self, battery: BatteryTable, boards: int) -> None:
        self.charge = battery.charge
        self.volts = 0.0  # at the terminals
        self.amps = 0.0
        self.full_energy_wh = battery.nominal_v * battery.capacity_ah
        self.full_v = battery.resting_v[-1]
        self.boards_w = boards * battery.board_w
        self._curve_v = np.array(battery.resting_v)
        self._capacity_c = battery.capacity_ah * _SECONDS_PER_HOUR
        self._resistance_ohm = battery.resistance_ohm
        self.supply(0.0, 0.0)

    def supply(self, motors_w: float, duration_s: float, motors_w_per_v: float = 0.0) -> None:
        """The motors drew `motors_w` at the last voltage, and draw that much more for each volt.

        Without that slope, the voltage under a heavy load would jump up and down at every step.
        """
        curve_v = self._curve_v
        place = self.charge * (len(curve_v) - 1)
        below = min(max(int(place), 0), len(curve_v) - 2)
        open_v = curve_v[below] + (place - below) * (curve_v[below + 1] - curve_v[below])

        power_w = motors_w + self.boards_w
        fixed_w = power_w - motors_w_per_v * self.volts
        source_v = open_v - self._resistance_ohm * motors_w_per_v
        headroom_v2 = source_v * source_v - 4.0 * self._resistance_ohm * fixed_w
        self.volts = 0.5 * (source_v + math.sqrt(headroom_v2)) if headroom_v2 > 0.0 else 0.0
        if self.volts > 0.0:
            self.amps = power_w / self.volts
        else:  # more than the pack can give: it gives its most, into a matched load
            self.volts = 0.5 * open_v
            self.amps = self.volts / self._resistance_ohm
        self.charge = max(self.charge - self.amps * duration_s / self._capacity_c, 0.0)
