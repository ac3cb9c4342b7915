"""A stand-in for a node's motors: each turns freely, with no linkage, stops or water."""

import math

from eelfw.core.ports import MotorPort

_TICK_S = 0.001


def _adc(share: float) -> int:
    return min(max(round(share * 0x10000), 0), 0xFFFF)


class FreeMotors:
    """DC motors with inertia, wired as the firmware's settings say."""

    def __init__(
        self,
        port: MotorPort,
        settings: "dict[str, int]",
        motors: "list[dict[str, int]]",
        supply_v: float,
        time_constants_s: "list[float]",
    ) -> None:
        self._port = port
        self._motors = motors
        self._supply_v = supply_v
        self._current_range_a = settings["current_range_ma"] / 1000
        self._settling = [1 - math.exp(-_TICK_S / lag_s) for lag_s in time_constants_s]
        self._emf_v = [0.0] * len(motors)
        self._turns = [0.0] * len(motors)
        port.supply_adc = _adc(1000 * supply_v / settings["supply_range_mv"])

    def step(self) -> None:
        """Apply the duty cycles for one tick, and fill in what the board would then read."""
        port = self._port
        for m, motor in enumerate(self._motors):
            channel = motor["channel"]
            drive_v = self._supply_v * port.duty_q12[channel] / 4096
            self._emf_v[m] += self._settling[m] * (drive_v - self._emf_v[m])
            speed_rad_s = 1000 * self._emf_v[m] / motor["back_emf_mv_s_per_rad"]
            self._turns[m] += motor["drive_sign"] * speed_rad_s * _TICK_S / (2 * math.pi)

            counts = motor["encoder_sign"] * self._turns[m] * motor["counts_per_turn"]
            port.counts[channel] = round(counts) & 0xFFFF
            current_a = 1000 * (drive_v - self._emf_v[m]) / motor["resistance_mohm"]
            port.current_adc[channel] = _adc(0.5 + 0.5 * current_a / self._current_range_a)
