"""The sensors' drivers on CPython, against the datasheet's example and plain trigonometry."""

import itertools
import random
from array import array

import numpy as np
import pytest

from eelfw.boards.head.bno055 import Bno055
from eelfw.boards.head.ms5837 import Ms5837, pressure_pa
from eelfw.core.imu_calibration import ImuCalibration
from eelfw.core.ports import Sensors

# The worked example in the MS5837-30BA's datasheet. The first word holds the others' CRC.
PROM = (0x9340, 34982, 36352, 20328, 22354, 26646, 26146)
D1, D2, EXAMPLE_PA = 4958179, 6815414, 399_980
AXES = {
    sign + name: side * np.eye(3)[i]
    for i, name in enumerate("xyz")
    for sign, side in (("+", 1), ("-", -1))
}
MOUNTINGS = [(a, b) for a, b in itertools.product(AXES, AXES) if a[1] != b[1]]


class Chip:
    """Answers as MicroPython's I2C methods would. It takes `acknowledged` bytes of each write."""

    acknowledged, register = 9, None

    def writeto(self, address, data, stops):
        if taken := bytes(data[: self.acknowledged]):
            self.register = taken[0]
            self.take(taken)
        return len(taken)

    def connect(self, driver):
        device = driver.device
        device.i2c_writeto, device.i2c_readfrom_into = self.writeto, self.readfrom_into
        device.buffer_views = [memoryview(device.buffer)[:length] for length in range(33)]
        return driver


class DepthChip(Chip):
    def __init__(self, prom=PROM, d1=D1):
        self.prom, self.results, self.result = prom, {0x48: d1, 0x58: D2}, 0

    def take(self, command):
        if command[0]:
            self.result = self.results.get(command[0], 0)

    def readfrom_into(self, address, buffer):
        value = self.prom[(self.register - 0xA0) // 2] if self.register >= 0xA0 else self.result
        buffer[:] = value.to_bytes(len(buffer))


class ImuChip(Chip):
    def __init__(self, quaternion, gyro=(0, 0, 0), acceleration=(0, 0, 0)):
        self.data = {0x20: 16384 * quaternion, 0x14: gyro, 0x08: acceleration}
        self.is_fusing = False

    def take(self, data):
        if len(data) > 1:
            self.is_fusing = data == b"\x3d\x0c"

    def readfrom_into(self, address, buffer):
        registers = bytearray(b"\xa0".ljust(64, b"\0"))
        for first, words in self.data.items() if self.is_fusing else ():
            registers[first : first + 2 * len(words)] = array("h", map(round, words)).tobytes()
        buffer[:] = registers[self.register :][: len(buffer)]


def read(driver, chip, *arguments):
    sensors = Sensors()
    step = chip.connect(driver(sensors, *arguments)).sample
    for _ in range(30):
        step()
    return sensors


def datasheet_pa(d1, d2):
    _, c1, c2, c3, c4, c5, c6 = PROM
    dt = d2 - c5 * 2**8
    square = (dt * c6 / 2**23) ** 2
    offset = c2 * 2**16 + c4 * dt / 2**7 - (3 * square / 2 if dt < 0 else square / 16)
    gain = c1 * 2**15 + c3 * dt / 2**8 - (5 * square / 8 if dt < 0 else 0)
    return 10 * (d1 * gain / 2**21 - offset) / 2**13


def rotation(quaternion):
    w, vector = quaternion[0], quaternion[1:]
    cross = np.cross(np.eye(3), vector)
    return np.eye(3) + 2 * w * cross + 2 * cross @ cross


def test_the_datasheets_example():
    assert EXAMPLE_PA <= pressure_pa(PROM, D1, D2) < EXAMPLE_PA + 10  # It drops the last digit.


def test_short_integers_lose_under_a_millimetre_from_ice_to_hot_water_and_down_to_30_bar():
    draw = random.Random(1).randrange
    for _ in range(2000):
        d1, d2 = draw(4_300_000, 10_000_000), draw(6_100_000, 8_000_000)
        assert pressure_pa(PROM, d1, d2) == pytest.approx(datasheet_pa(d1, d2), abs=9.8)


@pytest.mark.parametrize("density", [997.0, 1025.0])
def test_depth_is_against_standard_air_in_water_of_the_given_density(density):
    expected_mm = 1000 * (EXAMPLE_PA - 101_325) / (density * 9.80665)
    assert read(Ms5837, DepthChip(), density).depth_mm == pytest.approx(expected_mm, abs=3)


@pytest.mark.parametrize(
    "chip",
    [
        DepthChip(prom=(PROM[0], PROM[1] ^ 4, *PROM[2:])),
        DepthChip(prom=(0,) * 7),
        DepthChip(d1=0),
        DepthChip(d1=0xFFFFFF),
    ],
    ids=["one wrong bit", "blank", "not converting", "line not driven"],
)
def test_a_broken_depth_sensor_gives_no_reading(chip):
    assert read(Ms5837, chip, 1000.0).depth_mm == 0


@pytest.mark.parametrize(("forward", "down"), MOUNTINGS)
def test_attitude_rate_and_acceleration_however_the_imu_is_mounted(forward, down):
    body = np.array([AXES[forward], np.cross(AXES[down], AXES[forward]), AXES[down]])
    for quaternion in np.random.default_rng(2).normal(size=(12, 4)):
        quaternion /= np.linalg.norm(quaternion)
        nose, starboard, keel = body @ rotation(quaternion).T  # each as east, north, up
        chip = ImuChip(quaternion, body.T @ (16, 32, -48), body.T @ (100, -200, -981))
        sensors = read(Bno055, chip, ImuCalibration(), forward, down)
        expected = np.arctan2(-starboard[2], -keel[2]), np.arcsin(nose[2]), np.arctan2(*nose[:2])
        found = np.array([sensors.roll_udeg, sensors.pitch_udeg, sensors.heading_udeg]) / 1e6
        errors_deg = (found - np.degrees(expected) + 180) % 360 - 180
        assert max(abs(errors_deg)) < 0.02 / np.hypot(*nose[:2])
        assert 0 <= found[2] < 360
        assert sensors.yaw_rate_mdeg_s == -3000
        assert [getattr(sensors, f"acceleration_{axis}_mm_s2") for axis in "xyz"] == [
            1000,
            -2000,
            -9810,
        ]


def test_a_still_imu_is_told_from_a_dead_one_and_a_restarted_one_is_set_up_again():
    chip, sensors = ImuChip(np.array([1.0, 0, 0, 0])), Sensors()
    imu = chip.connect(Bno055(sensors, ImuCalibration(), "+x", "-z"))

    def heading_udeg(noise):
        chip.data[0x08] = (noise, 0, 981)
        for _ in range(9):
            imu.sample()
        return sensors.heading_udeg

    assert heading_udeg(0) == heading_udeg(0) != heading_udeg(1)
    chip.is_fusing = False
    assert heading_udeg(2) == pytest.approx(90e6, abs=1e4)
    assert chip.is_fusing


def test_a_refused_register_byte_leaves_the_imus_readings_as_they_were():
    chip, sensors = ImuChip(np.array([1.0, 0, 0, 0]), (0, 0, 16)), Sensors()
    imu = chip.connect(Bno055(sensors, ImuCalibration(), "+x", "+z"))
    for _ in range(3):
        imu.sample()
    chip.data[0x14], chip.acknowledged = (0, 0, 32), 0
    imu.sample()
    assert sensors.yaw_rate_mdeg_s == 1000
    chip.acknowledged = 9
    imu.sample()
    assert sensors.yaw_rate_mdeg_s == 2000


def test_an_absent_sensor_is_tried_ever_more_rarely_but_at_least_every_640_ms():
    def no_answer(*_):
        tries_ms.append(now_ms)
        raise OSError

    driver, tries_ms = DepthChip().connect(Ms5837(Sensors(), 1000.0)), []
    driver.device.i2c_writeto = no_answer
    for now_ms in range(2000):  # noqa: B007
        if driver.device.is_due_after(1):
            with pytest.raises(OSError):
                driver.sample()
    assert list(np.diff(tries_ms)) == [20, 40, 80, 160, 320, 640, 640]
