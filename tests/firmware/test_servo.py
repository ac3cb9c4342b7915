"""The loops against a motor's equation, and the wiring through the whole simulator."""

import math

import numpy as np
import pytest

from eelbot import load_robot, simulate
from eelbot.model.robot.settings import board_settings
from eelfw.core.drive.motor import Motor
from eelfw.core.drive.servo import Servo
from eelfw.core.ports import MotorPort
from eelfw.core.settings import MotorSettings, Settings
from support.pool import CRUISE, Pool

COUNTS_PER_DEG = 2048 * 400 / 360


class Bench:
    """One unloaded motor on a 40 V supply, which a test can hold still."""

    def __init__(self, **motor):
        settings = board_settings(load_robot({"motors": motor}), 1)
        self.port = MotorPort()
        self.port.supply_adc = round(40 / 50 * 65536)
        self.motor = Motor(self.port, Settings(settings.board), MotorSettings(settings.motors[0]))
        self.servo = Servo(self.motor)
        self.servo.engage(0)
        self.angle_deg = self.speed_rad_s = self.amps = 0.0

    def run(self, ticks, goal_deg, is_held=False):
        history = []
        for tick in range(ticks):
            self.port.counts[0] = round(self.angle_deg * COUNTS_PER_DEG) & 0xFFFF
            self.port.current_adc[0] = round(32768 * (1 + self.amps))
            self.motor.sense()
            self.servo.target_udeg = round(1e6 * goal_deg(tick / 1000))
            self.servo.step()
            volts = 40 * self.port.duty_q12[0] / 4096
            for _ in range(10):
                self.amps = (volts - 17.4 * self.speed_rad_s) / 91.4
                self.speed_rad_s = 0 if is_held else self.speed_rad_s + 17.4 * self.amps / 0.05e4
                self.angle_deg += math.degrees(self.speed_rad_s) * 1e-4
            error_deg = self.servo.target_udeg / 1e6 - self.angle_deg
            history.append((self.angle_deg, self.amps, error_deg))
        return np.array(history).T


@pytest.mark.parametrize("step", [1, 977, 19000, -1, -19000])
def test_the_angle_stays_exact_across_wraps_of_the_counter(step):
    bench = Bench()
    bench.motor.sense()
    total = 0
    for move in [step] * 40 + [-step // 2] * 99:
        total += move
        bench.port.counts[0] = total & 0xFFFF
        bench.motor.sense()
        assert bench.motor.angle_udeg == pytest.approx(total / COUNTS_PER_DEG * 1e6, abs=1)


def test_a_motor_that_turns_for_ever_keeps_its_angle_within_a_turn():
    bench = Bench()
    for tick in range(1, 400):
        bench.port.counts[0] = 30_000 * tick & 0xFFFF
        bench.motor.sense()
        true_deg = 30_000 * tick / COUNTS_PER_DEG
        assert bench.motor.angle_udeg / 1e6 == pytest.approx((true_deg + 360) % 720 - 360, abs=1e-5)


@pytest.mark.parametrize("off_ma, left_ma", [(40, 0), (-110, 0), (300, 175)])
def test_the_current_is_zeroed_at_rest_but_not_by_more_than_an_eighth_of_its_range(off_ma, left_ma):
    bench = Bench()
    bench.port.current_adc[0] = round(32768 * (1 + off_ma / 1000))
    for _ in range(800):
        bench.motor.sense()
    assert bench.motor.current_ma == left_ma


@pytest.mark.parametrize("drive_mv, counts_per_ms", [(9000, 0), (0, 5)])
def test_a_real_current_is_never_taken_for_the_zero(drive_mv, counts_per_ms):
    bench = Bench()
    bench.port.current_adc[0] = round(32768 * 1.1)
    for tick in range(800):
        bench.port.counts[0] = counts_per_ms * tick
        bench.motor.sense()
        bench.motor.drive(drive_mv)
    assert bench.motor.current_ma == 100


@pytest.mark.parametrize("limit_a", [0.1, 0.25])
def test_a_stalled_motor_draws_its_limit_and_no_more(limit_a):
    bench = Bench(current_limit_a=limit_a)
    amps = bench.run(200, lambda t: -5, is_held=True)[1]
    assert amps.min() > -1.02 * limit_a
    assert amps[-1] == pytest.approx(-limit_a, rel=0.02)
    assert bench.servo.limit == 2


def test_the_supply_is_named_when_it_is_the_limit():
    bench = Bench(current_limit_a=0.9)
    assert bench.run(50, lambda t: 5, is_held=True)[1][-1] == pytest.approx(40 / 91.4, rel=0.01)
    assert bench.servo.limit == 1


def test_a_long_stall_winds_nothing_up():
    bench = Bench(ki_v_per_rad_s=10000)
    bench.run(3000, lambda t: 5, is_held=True)
    angle_deg = bench.run(600, lambda t: 5)[0]
    assert angle_deg.max() < 5.1  # a wound-up integral would carry it 0.7 degrees past
    assert angle_deg[-1] == pytest.approx(5, abs=0.02)


@pytest.mark.parametrize("share, lag_deg", [(1, 0), (0, 60 * 17.4 / 4000)])
def test_feed_forward_removes_the_lag_on_a_ramp(share, lag_deg):
    error_deg = Bench(feed_forward=share, ki_v_per_rad_s=0).run(400, lambda t: 60 * t)[2]
    assert error_deg[-1] + 0.06 == pytest.approx(lag_deg, abs=0.01)  # measured one tick on


def test_the_integral_removes_a_steady_error():
    error_deg = Bench(feed_forward=0, ki_v_per_rad_s=20000).run(1500, lambda t: 20 * t)[2]
    assert error_deg[-1] + 0.02 == pytest.approx(0, abs=0.005)


def test_a_robot_wired_any_way_swims_the_same():
    motors = [
        {"vertebra": 3, "motor": 1, "channel": 4, "drive_sign": -1},
        {"vertebra": 4, "motor": 2, "channel": 0, "encoder_sign": -1},
        {"vertebra": 9, "motor": 2, "drive_sign": -1, "encoder_sign": -1, "encoder_counts": 1000},
        {"vertebra": 0, "motor": 1, "channel": 1, "drive_sign": -1},
        {"vertebra": 0, "motor": 2, "channel": 0},
    ]
    scenario = {"duration_s": 4, "at": [CRUISE | {"fin_roll_deg": 10, "pitch_bend_deg": 1}]}
    plain, rewired = simulate(scenario).truth, simulate(scenario, {"motor": motors}).truth
    for column in plain:
        if column.endswith("_deg") and column != "heading_deg":
            assert rewired[column] == pytest.approx(plain[column], abs=0.05), column


def test_one_motor_can_have_its_own_gains():
    robot = {"motor": [{"vertebra": 7, "motor": 2, "kp_v_per_rad": 800}]}
    pool = Pool(robot=robot).run_to(5)
    squares = pool.world.recorder.squared_error_deg2
    assert np.unravel_index(squares.argmax(), squares.shape) == (6, 1)
