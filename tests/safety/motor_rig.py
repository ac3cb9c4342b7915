"""One guarded motor: with readings that are set by hand, or on a small model of a DC motor."""

import math
import random

import pytest

from eelbot.model.robot import load_robot
from eelbot.model.robot.settings import board_settings
from eelbot.protocol.choices import FAULT
from eelfw.core.drive.guard import Guard
from eelfw.core.drive.motor import Motor
from eelfw.core.drive.servo import Servo
from eelfw.core.ports import MotorPort
from eelfw.core.settings import MotorSettings, NodeSettings

NODE = board_settings(load_robot(), 1)
OHMS, EMF_V_S_PER_RAD, COUNTS, RATED_MA = 100, 17.4, 819_200, 256
MOTOR = NODE.motors[0] | {
    "resistance_mohm": 1000 * OHMS,
    "back_emf_mv_s_per_rad": round(1000 * EMF_V_S_PER_RAD),
    "counts_per_turn": COUNTS,
    "rated_current_ma": RATED_MA,
}
LAST = 5
each_way = pytest.mark.parametrize("sign", [1, -1])


def emf_mv(speed_udeg_per_ms):
    return round(EMF_V_S_PER_RAD * math.radians(speed_udeg_per_ms))


class Rig:
    """One motor with its servo on. Each check stands for a millisecond."""

    def __init__(self, channel=LAST, **settings):
        self.port, wiring = MotorPort(), MotorSettings(MOTOR | settings | {"channel": channel})
        self.motor = Motor(self.port, NodeSettings(NODE.board), wiring)
        self.servo = Servo(self.motor)
        self.guard = Guard(self.servo)
        self.servo.engage(0)

    def set(self, **readings):
        for name, value in readings.items():
            (owner,) = (part for part in (self.motor, self.servo) if hasattr(part, name))
            setattr(owner, name, value)
        return self

    def draw(self, current_ma):
        return self.set(current_ma=current_ma, drive_mv=OHMS * current_ma)

    def coast(self):
        """Off, with a zero, and after long enough at rest to know its current."""
        self.servo.release()
        self.motor.set_angle(0)
        for _ in range(600):
            self.motor.sense()
        return self

    def check(self, times=1):
        """The first fault and the check that found it, from 1; or None."""
        for count in range(1, times + 1):
            if fault := self.guard.check():
                return FAULT.names[fault], count
        return None

    def pushes(self, times):
        return [self.check() or self.servo.push for _ in range(times)]

    def trusts(self, **readings):
        self.set(is_on=False, slip_udeg=0).check()
        return self.set(is_on=True, **readings).check(26) is None

    @property
    def heat(self):
        return self.guard.heat_q20() / 2**20


class Plant:
    """A motor between two stops. The attributes are the truth, which the firmware is not told."""

    SUPPLY_V = 37

    def __init__(self, counts=COUNTS, **truth):
        self.rig = Rig(counts_per_turn=counts)
        self.rig.port.supply_adc = round(65536e3 * self.SUPPLY_V / NODE.board["supply_range_mv"])
        self.ohms, self.noise_ma, self.offset_ma = OHMS, 0, 0
        self.encoder = 1  # 0 is dead, and -1 reversed
        self.load_ma = 0  # the water's torque, as the current that balances it
        self.lowest_deg, self.highest_deg = -math.inf, math.inf
        vars(self).update(truth)
        self.deg = self.counted_deg = self._rad_s = 0.0
        self._counts, self._random = counts, random.Random(1)

    def tick(self, target_deg=0):
        """Return the name of a fault, or None."""
        rig = self.rig
        volts = self.SUPPLY_V * rig.port.duty_q12[LAST] / 4096
        steady_rad_s = (volts - self.ohms * self.load_ma / 1000) / EMF_V_S_PER_RAD
        self._rad_s += (steady_rad_s - self._rad_s) / 8  # a time constant of 8 ms
        free_deg = self.deg + math.degrees(self._rad_s) / 1000
        deg = min(max(free_deg, self.lowest_deg), self.highest_deg)
        self._rad_s *= deg == free_deg
        self.counted_deg += self.encoder * (deg - self.deg)
        self.deg = deg
        rig.port.counts[LAST] = round(self.counted_deg / 360 * self._counts) % 65536
        current_ma = 1000 * (volts - EMF_V_S_PER_RAD * self._rad_s) / self.ohms
        read_ma = current_ma + self._random.gauss(self.offset_ma, self.noise_ma)
        rig.port.current_adc[LAST] = round(32768 * (1 + read_ma / NODE.board["current_range_ma"]))
        rig.motor.sense()
        if found := rig.check():
            return found[0]
        rig.servo.target_udeg = round(1e6 * target_deg)
        rig.servo.step()
        return None
