"""What the logs show, beside what a simulated body makes of the same strokes."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from eelbot.analysis.series import Mask, rows_of
from eelbot.logs.signals import Columns
from eelbot.logs.trace import Series
from eelbot.model.robot import Robot
from eelbot.protocol.frames import HEAD_ATTITUDE, HEAD_WATER
from eelbot.sim.world import guided_body as body
from eelbot.sim.world.guided_body import ROW_S, Motion

from .battery import BatterySag
from .dive import BLOCK_S, Bins, Dive, at_rows, is_held_out
from .motors import MOVING_RAD_S, predicted_amps, predicted_volts
from .paddle import LoggedScale
from .parameters import DELAY, GYRO_BIAS, TRACK_SHIFT, paddle_gain
from .track import Track

_ATTITUDE_BIN_S = 0.2  # This hides any rattle, which no simulation repeats.
_SPEED_BIN_S = 0.5  # A paddle wheel is too slow to follow a stroke.
_SINKING_BIN_S = 1.0


class Channel(NamedTuple):
    rows: Series
    logged: Series
    simulated: Series
    groups: NDArray[np.intp] | None = None  # of samples that are alike in their noise

    def fitted_error(self) -> float:
        return self.rms_error(~is_held_out(self.rows))

    def rms_error(self, is_counted: Mask) -> float:
        misses = (self.logged - self.simulated)[is_counted]
        return float(np.sqrt(np.mean(misses**2))) if len(misses) else np.nan


Channels = dict[str, Channel]


class Comparer:
    def __init__(self, dive: Dive, robot: Robot, scales: Sequence[LoggedScale]) -> None:
        """`robot` is the one that the fit starts from. There is a scale for each swim."""
        self.efforts, self.battery = dive.efforts(), BatterySag(dive)
        self.track: Track | None = None
        self._is_moving = abs(self.efforts["rad_s"]) > MOVING_RAD_S
        self.moving = rows_of(self.efforts, self._is_moving)
        self._attitude, water = dive.samples(HEAD_ATTITUDE), dive.samples(HEAD_WATER)
        self.paddles = {  # by swim, of those whose speeds count
            swim: scale
            for swim, scale in enumerate(scales if robot.sensors.speed_m_per_pulse else ())
            if scale.m_per_pulse != 0 and water["speed"][water["swim"] == swim].any()
        }
        self._paddled = rows_of(water, np.isin(water["swim"], list(self.paddles)))
        self._sunk = rows_of(water, water["depth"] > body.IN_AIR_M)
        self._attitude_bins = Bins(self._attitude["row"], _ATTITUDE_BIN_S)
        self._speed_bins = Bins(self._paddled["row"], _SPEED_BIN_S)
        self._sinking_bins = Bins(self._sunk["row"], _SINKING_BIN_S)
        self._power_bins = Bins(self.efforts["row"], BLOCK_S / 2)
        self._motors = len(np.unique(self.efforts["motor"]))

    def torques_nm(self, motion: Motion) -> Series:
        """For each of `efforts`."""
        rows, motors = self.efforts["row"], self.efforts["motor"]
        before = rows.astype(np.intp)
        first, second = motion.torques_nm[before, motors], motion.torques_nm[before + 1, motors]
        return np.asarray(first + (rows - before) * (second - first))

    def fitted(self, robot: Robot, motion: Motion, values: Mapping[str, float]) -> Channels:
        """The channels by which the search judges a robot."""
        moving, head = self.moving, motion.head
        amps = predicted_amps(robot, moving, self.torques_nm(motion)[self._is_moving])
        found = {"motor_current_a": Channel(moving["row"], moving["amps"], amps, moving["motor"])}
        if self.paddles:
            found["speed_m_s"] = self._speed(robot, head[:, body.FORWARD], values)
        sunk_m = at_rows(ROW_S * head[:, body.SINKING].cumsum(), self._sunk["row"])
        bins = self._sinking_bins
        found["sinking_m_s"] = Channel(
            bins.rows, bins.slopes(self._sunk["depth"]), bins.slopes(sunk_m)
        )
        rows, bins = self._attitude["row"], self._attitude_bins
        for name, signal, column in (
            ("yaw_rate_deg_s", "yaw_rate", body.YAW_RATE),
            ("pitch_deg", "pitch", body.PITCH),
            ("roll_deg", "roll", body.ROLL),
        ):
            delayed = at_rows(head[:, column], rows - values[DELAY] / ROW_S)
            delayed += values[GYRO_BIAS] * (column == body.YAW_RATE)
            found[name] = Channel(
                bins.rows, bins.means(self._attitude[signal]), bins.means(delayed)
            )
        if self.track:
            found["track_m_s"] = Channel(*self.track.velocities_m_s(motion, values[TRACK_SHIFT]))
        return {name: channel for name, channel in found.items() if len(channel.rows)}

    def every(self, robot: Robot, motion: Motion, values: Mapping[str, float]) -> Channels:
        """Those, and the ones that follow from them or that are fitted apart."""
        efforts, bins, battery = self.efforts, self._power_bins, self.battery
        amps = predicted_amps(robot, efforts, self.torques_nm(motion))
        logged_w, simulated_w = (
            self._motors * bins.means(np.maximum(one, 0))
            for one in (
                efforts["volts"] * efforts["amps"],
                predicted_volts(robot, efforts, amps) * amps,
            )
        )
        volts = predicted_volts(robot, efforts, efforts["amps"])
        found = self.fitted(robot, motion, values) | {
            "electrical_power_w": Channel(bins.rows, logged_w, simulated_w),
            "motor_voltage_v": Channel(efforts["row"], efforts["volts"], volts, efforts["motor"]),
        }
        if len(battery.rows):
            simulated_v = battery.predicted_v(robot.battery.resistance_ohm)
            found["battery_v"] = Channel(battery.rows, battery.volts, simulated_v)
        return found

    def _speed(self, robot: Robot, forward_m_s: Series, values: Mapping[str, float]) -> Channel:
        """As the firmware read it. A paddle wheel cannot tell astern from ahead."""
        logged: Columns = self._paddled
        read_m_s = at_rows(forward_m_s, logged["row"])
        for swim, (logged_m, build) in self.paddles.items():
            read_m_s[logged["swim"] == swim] *= (
                math.exp(values[paddle_gain(build)])
                if logged_m is None
                else logged_m / robot.sensors.speed_m_per_pulse
            )
        bins = self._speed_bins
        return Channel(bins.rows, abs(bins.means(logged["speed"])), abs(bins.means(read_m_s)))
