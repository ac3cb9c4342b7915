"""The compass against the gyro. Angles are in degrees, and a step is 10 ms."""

import math

import pytest

from eelfw.core.head.compass import Compass
from eelfw.core.ports import Sensors

each_way = pytest.mark.parametrize("sign", [1, -1])
TINY = 1e-6


class Swim:
    """`error` is what the compass adds to the true heading."""

    def __init__(self, heading=350.0, roll=0.0, pitch=0.0):
        self.sensors = Sensors()
        self.compass = Compass(self.sensors)
        self.heading, self.error = heading, 0.0
        self.tilt(roll, pitch).step(is_moving=False)

    def tilt(self, roll=0.0, pitch=0.0):
        self.sensors.roll_udeg, self.sensors.pitch_udeg = round(1e6 * roll), round(1e6 * pitch)
        return self

    def step(self, times=1, jump=0.0, deg_s=0.0, is_frozen=False, is_moving=True, has_course=False):
        """The compass jumps by that much in each step. Return whether it is held to have jumped."""
        for _ in range(times):
            self.heading += deg_s / 100
            self.error += jump
            self.sensors.yaw_rate_mdeg_s = round(1000 * deg_s)
            if not is_frozen:
                self.sensors.heading_udeg = round(1e6 * (self.heading + self.error)) % 360_000_000
            self.compass.step(is_moving, has_course)
        return self.compass.has_jumped()

    def freeze(self, ms, deg_s, is_gyro_alive):
        for step in range(ms // 10):
            self.step(deg_s=deg_s + is_gyro_alive * (-1) ** step * 0.001, is_frozen=True)

    @property
    def miss(self):
        """Of the heading that the robot steers by."""
        assert 0 <= self.compass.heading_udeg() < 360_000_000
        return round((self.compass.heading_udeg() / 1e6 - self.heading + 180) % 360 - 180, 6)


def test_nothing_has_jumped_at_boot():
    compass = Compass(sensors := Sensors())
    assert (compass.has_jumped(), compass.heading_udeg()) == (False, 0)
    sensors.heading_udeg = 90_000_000
    compass.step(is_moving=False, has_course=True)
    assert (compass.has_jumped(), compass.heading_udeg()) == (False, 90_000_000)


@each_way
@pytest.mark.parametrize("deg_s", [3, 90, 2000])
def test_a_turn_that_the_gyro_feels_is_followed_through_north(sign, deg_s):
    swim = Swim()
    assert (swim.step(500, deg_s=sign * deg_s), swim.miss) == (False, 0)


@each_way
@pytest.mark.parametrize("jump", [20 + TINY, 120, 179])
@pytest.mark.parametrize("deg_s", [0, 40])
def test_a_jump_of_over_20_degrees_is_named_and_does_not_turn_the_robot(sign, jump, deg_s):
    swim = Swim()
    assert (swim.step(jump=sign * jump, deg_s=deg_s), swim.miss) == (True, 0)
    assert (swim.step(300, deg_s=30), swim.miss) == (True, 0)


@each_way
def test_a_jump_of_20_degrees_is_followed(sign):
    swim = Swim()
    assert (swim.step(jump=sign * 20), swim.miss) == (False, sign * 20)


@each_way
@pytest.mark.parametrize(
    "left, is_trusted", [(0, True), (10 - TINY, True), (10, False), (99, False)]
)
def test_a_compass_that_comes_back_within_10_degrees_is_trusted_again(sign, left, is_trusted):
    swim = Swim()
    swim.step(jump=120)
    assert swim.step(jump=sign * left - 120) != is_trusted
    assert swim.miss == pytest.approx(sign * left * is_trusted)


def test_jumps_that_add_up_to_a_turn_cancel():
    swim = Swim()
    assert [swim.step(jump=120) for _ in range(3)] == [True, True, False]


@each_way
@pytest.mark.parametrize("deg_s, is_jump", [(31.1, False), (31.4, True)])
def test_a_slow_disagreement_is_the_gyros_drift(sign, deg_s, is_jump):
    """With a memory of 0.64 s, 20 degrees build up at 31.25 degrees a second."""
    assert Swim().step(600, jump=sign * deg_s / 100) == is_jump


def test_a_jump_that_the_chip_spreads_over_a_quarter_second_is_mostly_held_off():
    swim = Swim()
    assert swim.step(25, jump=120 / 25)
    assert abs(swim.miss) < 25


def test_at_rest_the_compass_is_believed():
    swim = Swim()
    swim.step(jump=120)
    assert (swim.step(jump=15, is_moving=False), swim.miss) == (False, 135)
    assert not swim.step(jump=20)


def test_a_course_keeps_its_north_through_a_stop_but_not_from_before_the_first_swim():
    swim, resting = Swim(), {"is_moving": False, "has_course": True}
    assert (swim.step(jump=50, **resting), swim.miss) == (False, 50)
    swim.step(jump=TINY)
    assert (swim.step(jump=120, **resting), round(swim.miss)) == (True, 50)
    assert (swim.step(jump=-120, **resting), round(swim.miss)) == (False, 50)


@each_way
@pytest.mark.parametrize("axis", ["roll", "pitch"])
@pytest.mark.parametrize("tilt, is_level", [(25 - TINY, True), (25, False), (60, False)])
def test_small_disagreements_add_up_only_while_the_head_is_level(sign, axis, tilt, is_level):
    assert Swim(**{axis: sign * tilt}).step(2, jump=15) == is_level


@each_way
@pytest.mark.parametrize("pitch, is_jump", [(70, True), (70 + TINY, False)])
def test_the_heading_may_flip_as_the_nose_nears_the_vertical(sign, pitch, is_jump):
    assert Swim(pitch=sign * pitch).step(jump=170) == is_jump


@each_way
@pytest.mark.parametrize("pitch", [40, 80])
def test_nothing_is_left_over_from_a_tilt(sign, pitch):
    swim = Swim(pitch=pitch)
    swim.step(jump=15)
    assert not swim.tilt().step(jump=sign * 20)


@each_way
def test_a_compass_that_is_slower_than_the_gyro_catches_up_without_a_jump(sign):
    swim = Swim()
    for _ in range(5):
        assert not swim.step(9, deg_s=sign * 300, is_frozen=True)
        assert (swim.step(deg_s=sign * 300), swim.miss) == (False, 0)


@each_way
@pytest.mark.parametrize("frozen_ms, deg_s, doubt", [(500, 0, 60), (500, 40, 80)])
@pytest.mark.parametrize("pitch, is_gyro_alive", [(0, False), (30, True)])
def test_without_a_level_gyro_a_frozen_compass_may_miss_120_degrees_a_second(
    sign, frozen_ms, deg_s, doubt, pitch, is_gyro_alive
):
    for jump, is_jump in ((doubt - 0.01, False), (doubt + 0.01, True)):
        swim = Swim(pitch=pitch)
        swim.step(deg_s=sign * deg_s, jump=TINY)
        swim.freeze(frozen_ms, sign * deg_s, is_gyro_alive)
        assert swim.step(jump=sign * jump) == is_jump
        assert not swim.step(jump=sign * 19.9) > is_jump  # Nothing is left over.


@each_way
@pytest.mark.parametrize("deg_s, doubt", [(0, 40), (16, 80)])
def test_a_live_gyro_bridges_a_frozen_compass(sign, deg_s, doubt):
    """It may drift by 2 degrees a second, and by an eighth of what it turns."""
    for jump, is_jump in ((doubt - 0.01, False), (doubt + 0.01, True)):
        swim = Swim()
        swim.freeze(20_000, sign * deg_s, is_gyro_alive=True)
        assert swim.step(jump=sign * jump) == is_jump
        assert swim.miss == pytest.approx(0 if is_jump else sign * jump, abs=0.01)


def test_after_a_long_freeze_of_both_any_heading_is_believed():
    swim = Swim()
    swim.freeze(30_000, 300, is_gyro_alive=False)
    assert not swim.step(jump=180)
    assert swim.step(jump=120)


@each_way
def test_no_rate_beyond_the_gyros_2000_degrees_a_second_is_believed(sign):
    swim = Swim()
    swim.sensors.yaw_rate_mdeg_s = sign * (2**31 - 1)
    swim.sensors.heading_udeg = round(1e6 * (350 + sign * 50)) % 360_000_000
    swim.compass.step(is_moving=True, has_course=False)
    assert math.isclose(swim.miss, sign * 20, abs_tol=TINY)


def test_a_reading_is_stuck_after_half_a_second_and_alive_after_one_change():
    compass = Compass(sensors := Sensors())  # Its driver never started.
    for heading_udeg, steps, is_stuck in [(0, 49, 0), (0, 1, 1), (1, 50, 0), (1, 1, 1), (0, 1, 0)]:
        sensors.heading_udeg = heading_udeg
        for _ in range(steps):
            compass.step(is_moving=True, has_course=False)
        assert compass.stuck.is_present == is_stuck
