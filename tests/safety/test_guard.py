"""The guard: first at its limits on readings set by hand, then on a small motor model."""

import math

import pytest

from eelbot.protocol.choices import FAULT
from eelbot.robot import load_robot
from eelbot.robot.settings import board_settings
from eelfw.core.drive.guard import Guard, hottest_q20
from eelfw.core.drive.motor import Motor
from eelfw.core.drive.servo import Servo
from eelfw.core.fixed import ONE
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
THERMAL_MS = 32_768
FOLLOW, PUSH_UP, PUSH_DOWN = 0, 1, -1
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

    def check(self, times=1):
        """The first fault and the check that found it, from 1; or None."""
        for count in range(1, times + 1):
            if fault := self.guard.check():
                return FAULT.names[fault], count
        return None

    def pushes(self, times):
        return [self.check() or self.servo.push for _ in range(times)]

    def trusts(self, **readings):
        self.set(is_on=False).check()
        return self.set(is_on=True, **readings).check(26) is None

    @property
    def heat(self):
        return self.guard.heat_q20() / 2**20


# Encoders

SLACK_MV = 6133  # 6 V, and the back-EMF of one count in a tick


@each_way
def test_a_still_motor_may_be_off_by_the_slack_and_no_more(sign):
    assert Rig().trusts(drive_mv=sign * SLACK_MV)
    assert not Rig().trusts(drive_mv=sign * (SLACK_MV + 1))


@each_way
@pytest.mark.parametrize(
    "speed, current_ma, counts, within_mv",
    [
        (64_000, 0, COUNTS, 5),
        (-64_000, 0, COUNTS, 5),
        (0, 1, COUNTS, 1),
        (0, 300, COUNTS, 1),
        (32_000, -300, COUNTS, 2),
        (0, 0, 4096, 2),
    ],
)
def test_the_voltage_must_match_speed_and_current(sign, speed, current_ma, counts, within_mv):
    drop_mv = OHMS * current_ma
    slack_mv = 6000 + emf_mv(360e6 / counts) + round(0.3 * abs(drop_mv))
    edge_mv = emf_mv(speed) + drop_mv + sign * slack_mv
    rig = Rig(counts_per_turn=counts).set(speed_udeg_per_ms=speed, current_ma=current_ma)
    assert rig.trusts(drive_mv=edge_mv - sign * within_mv)
    assert not rig.trusts(drive_mv=edge_mv + sign * (within_mv + 1))


def test_the_smallest_current_takes_nothing_from_the_slack():
    assert Rig(resistance_mohm=1000).trusts(current_ma=1, drive_mv=SLACK_MV + 1)


@each_way
def test_no_voltage_explains_more_than_800_degrees_a_second(sign):
    rig = Rig().set(drive_mv=sign * emf_mv(800_000))
    assert rig.trusts(speed_udeg_per_ms=sign * 800_000)
    assert not rig.trusts(speed_udeg_per_ms=sign * 800_001)


@each_way
@pytest.mark.parametrize(
    "speed, fault",
    [(0, "encoder_dead"), (1, "encoder_dead"), (20_000, "encoder_dead"), (-1, "encoder_reversed")],
)
def test_26_ms_of_contradiction_condemn_an_encoder(sign, speed, fault):
    assert Rig().set(drive_mv=sign * 20_000, speed_udeg_per_ms=sign * speed).check(99) == (
        fault,
        26,
    )


@pytest.mark.parametrize(
    "drive_mv, speed, fault",
    [
        (20_000, -20_001, "encoder_reversed"),
        (20_000, 20_000, "encoder_dead"),
        (1, -90_000, "encoder_reversed"),
        (0, -90_000, "encoder_dead"),
    ],
)
def test_only_the_direction_tells_a_reversed_encoder_from_a_dead_one(drive_mv, speed, fault):
    assert Rig().set(drive_mv=drive_mv, speed_udeg_per_ms=speed).check(26) == (fault, 26)


def test_the_slightest_opposite_signs_count_as_reversed():
    rig = Rig().set(drive_mv=20_000)
    assert rig.pushes(30)[-1] == ("encoder_dead", 1)
    assert rig.set(drive_mv=-1, speed_udeg_per_ms=1).check() == ("encoder_reversed", 1)


@pytest.mark.parametrize("gap_ms, more_ms", [(0, 1), (1, 2), (8, 2), (9, 3), (200, 26)])
@pytest.mark.parametrize("past", ["none", "good", "off"])
def test_doubt_fades_eight_times_slower_than_it_grows_so_bursts_add_up(gap_ms, more_ms, past):
    rig = Rig()
    if past == "off":
        assert rig.set(drive_mv=20_000).check(25) is None
        assert rig.set(is_on=False).check(50) is None
    elif past == "good":
        assert rig.check(51) is None  # A good record earns no credit.
    assert rig.set(is_on=True, drive_mv=20_000).check(25) is None
    assert rig.set(drive_mv=0).check(gap_ms) is None
    assert rig.set(drive_mv=20_000).check(99) == ("encoder_dead", more_ms)


# Jams


def probe(first, second):
    """56 ms of patience, three pulses of 48 ms, and the verdict."""
    return [FOLLOW] * 56 + [first] * 48 + [second] * 48 + [first] * 48 + [("motor_jam", 1)]


def test_a_stalled_motor_is_pushed_back_on_and_back_before_it_is_called_jammed():
    assert Rig().set(error_udeg=500_000).pushes(201) == probe(PUSH_DOWN, PUSH_UP)
    assert Rig().set(error_udeg=-500_000).pushes(201) == probe(PUSH_UP, PUSH_DOWN)


def test_a_jam_is_told_for_as_long_as_the_motor_is_on():
    rig = Rig().set(error_udeg=500_000)
    assert [rig.check(300), rig.check(), rig.check()] == [("motor_jam", n) for n in (201, 1, 1)]


@pytest.mark.parametrize("error_udeg, push", [(1, PUSH_DOWN), (0, PUSH_UP), (-1, PUSH_UP)])
def test_the_first_push_goes_by_the_error_at_that_time(error_udeg, push):
    rig = Rig().set(error_udeg=900_000)
    rig.check(56)
    assert rig.set(error_udeg=error_udeg).pushes(1) == [push]


@each_way
def test_less_than_half_a_degree_behind_is_no_stall(sign):
    rig = Rig().set(error_udeg=sign * 499_999)
    assert rig.pushes(321) == [FOLLOW] * 321
    assert rig.set(error_udeg=sign * 500_000).check(300) == ("motor_jam", 201)


@each_way
@pytest.mark.parametrize("start_udeg", [0, 7_000_000, 449_000_000, -449_000_000])
def test_a_move_of_0_15_degrees_either_way_ends_the_probe(sign, start_udeg):
    for moved_udeg, checks in ((149_999, 121), (150_000, 201), (400_000, 201)):
        rig = Rig().set(error_udeg=900_000, angle_udeg=start_udeg)
        rig.check(80)
        rig.set(angle_udeg=start_udeg + sign * moved_udeg)
        assert rig.pushes(1) == [PUSH_DOWN if checks == 121 else FOLLOW]
        assert rig.check(300) == ("motor_jam", checks - 1)


def test_the_largest_errors_keep_their_sign():
    assert Rig().set(error_udeg=2**31 - 1).pushes(57)[-1] == PUSH_DOWN
    assert Rig().set(error_udeg=1 - 2**31).pushes(57)[-1] == PUSH_UP


def test_a_motor_that_is_off_is_never_pushed_and_starts_afresh():
    rig = Rig().set(error_udeg=900_000)
    rig.check(80)
    rig.servo.release()
    assert rig.set(error_udeg=900_000).pushes(320) == [FOLLOW] * 320
    assert rig.set(is_on=True).pushes(201) == probe(PUSH_DOWN, PUSH_UP)


@pytest.mark.parametrize("stalled_ms", [0, 30, 80])
def test_homing_may_lean_on_a_stop_even_if_a_stall_had_begun(stalled_ms):
    rig = Rig().set(error_udeg=900_000)
    rig.check(stalled_ms)
    assert rig.set(is_homing=True).pushes(320) == [FOLLOW] * 320


@pytest.mark.parametrize("gap, fault", [(7, "encoder_dead"), (8, "motor_jam"), (9, "motor_jam")])
def test_a_jam_with_a_recent_contradiction_is_blamed_on_the_encoder(gap, fault):
    rig = Rig().set(error_udeg=900_000)
    rig.check(200 - gap)
    rig.set(drive_mv=20_000).check()
    assert rig.set(drive_mv=0).check(gap) == (fault, gap)


def test_every_field_exists_from_the_start_as_compiled_code_needs():
    used = Rig().set(error_udeg=900_000)
    used.check(300)
    assert vars(used.guard).keys() == vars(Rig().guard).keys()


# Heat


@pytest.mark.parametrize("load", [8, -8, 7, -7, 5, 2])
def test_a_motor_overheats_when_the_first_order_curve_says(load):
    rig = Rig().draw(load * RATED_MA)
    fault, ms = rig.check(16_000)
    assert fault == "overheated"
    assert -1 < ms + THERMAL_MS * math.log(1 - 1 / load**2) < 4
    assert rig.heat == pytest.approx(load**2 * (1 - math.exp(-ms / THERMAL_MS)), rel=5e-4)


def test_a_cold_motor_warms_at_the_square_of_its_load_over_the_time_constant():
    rig = Rig().draw(8 * RATED_MA)
    assert rig.guard.heat == 0
    rig.check()
    assert rig.guard.heat / ONE == 64 / THERMAL_MS


@pytest.mark.parametrize("heat, found", [(ONE - 1, None), (ONE, ("overheated", 1))])
def test_the_limit_is_the_heat_that_the_rated_current_holds(heat, found):
    rig = Rig().draw(RATED_MA)
    rig.guard.heat = heat
    assert (rig.check(), rig.guard.heat) == (found, heat)


@each_way
@pytest.mark.parametrize("current_ma", [8 * RATED_MA + 1, 12 * RATED_MA])
def test_a_load_beyond_eight_times_the_rating_counts_as_eight(sign, current_ma):
    beyond, at_most = Rig().draw(sign * current_ma), Rig().draw(8 * RATED_MA)
    assert beyond.check(800) == at_most.check(800)
    assert beyond.heat == at_most.heat


def test_a_hot_motor_is_no_fault_while_off_and_cools_along_the_curve():
    rig = Rig().set(is_on=False).draw(8 * RATED_MA)
    assert rig.check(800) is None
    hot = rig.heat
    assert rig.draw(0).check(3200) is None
    assert rig.heat == pytest.approx(hot * math.exp(-3200 / THERMAL_MS), rel=1e-3)
    for push in (FOLLOW, PUSH_UP):
        assert rig.set(is_on=True, push=push).check() == ("overheated", 1)


def test_the_hottest_motor_is_the_one_reported():
    rigs = [Rig().draw(current_ma) for current_ma in (300, 500, 300)]
    guards = [rig.guard for rig in rigs]
    assert hottest_q20(guards) == hottest_q20([]) == 0
    assert not any(rig.check(400) for rig in rigs)
    assert hottest_q20(guards) == guards[1].heat_q20() > guards[0].heat_q20()


def test_new_settings_apply_and_the_heat_stays():
    rig = Rig().draw(4 * RATED_MA)
    rig.check(400)
    before = rig.heat
    rig.motor.settings.rated_current_ma = 8 * RATED_MA
    rig.check(400)
    assert rig.heat == pytest.approx(before, rel=0.01)


def test_a_driver_is_named_before_an_encoder_that_before_a_jam_and_that_before_heat():
    rig = Rig().set(error_udeg=900_000)
    rig.guard.heat = 2 * ONE
    assert [found for found, _ in rig.pushes(201)] == ["overheated"] * 200 + ["motor_jam"]
    rig.set(drive_mv=20_000, speed_udeg_per_ms=-1)
    assert [found for found, _ in rig.pushes(26)] == ["encoder_dead"] * 25 + ["encoder_reversed"]
    rig.port.faults = 1 << LAST
    assert rig.check() == ("driver_fault", 1)


def test_a_bad_encoder_is_named_before_the_heat_that_it_causes():
    rig = Rig().draw(8 * RATED_MA)
    rig.check(800)
    rig.set(drive_mv=0)
    assert [found for found, _ in rig.pushes(26)] == ["overheated"] * 25 + ["encoder_dead"]


# With the servo closing the loop on a motor


def swim(ms, lowest_deg=-math.inf, highest_deg=math.inf, encoder=1):
    """Ramp the target at 20 degrees a second. Return a fault and the ms since it passed 1."""
    rig, supply_v, rad_s, rad = Rig(), 37, 0.0, 0.0
    rig.port.supply_adc = round(65536 * 1000 * supply_v / NODE.board["supply_range_mv"])
    for now_ms in range(ms):
        volts = supply_v * rig.port.duty_q12[LAST] / 4096
        rad_s += (volts / EMF_V_S_PER_RAD - rad_s) / 8  # a time constant of 8 ms
        free_rad = rad + rad_s / 1000
        rad = min(max(free_rad, math.radians(lowest_deg)), math.radians(highest_deg))
        rad_s = rad_s if rad == free_rad else 0
        current_ma = 1000 * (volts - EMF_V_S_PER_RAD * rad_s) / OHMS
        rig.port.counts[LAST] = round(encoder * rad / math.tau * COUNTS) % 65536
        adc = round(32768 * (1 + current_ma / NODE.board["current_range_ma"]))
        rig.port.current_adc[LAST] = adc
        rig.motor.sense()
        if found := rig.check():
            return found[0], now_ms - 50
        rig.set(target_udeg=20_000 * (now_ms + 1)).servo.step()
    return None


def test_a_free_motor_raises_nothing():
    assert swim(600) is None


def test_water_that_stalls_a_motor_but_yields_backward_is_no_fault():
    assert swim(1000, highest_deg=0) is None


@pytest.mark.parametrize(
    "trouble, fault",
    [
        ({"lowest_deg": 0, "highest_deg": 0}, "motor_jam"),
        ({"lowest_deg": -0.05, "highest_deg": 0.05}, "motor_jam"),  # with backlash
        ({"encoder": 0}, "encoder_dead"),
        ({"encoder": -1}, "encoder_reversed"),
    ],
)
def test_a_fault_is_found_within_250_ms_of_the_setpoint_moving_a_degree(trouble, fault):
    found, late_ms = swim(400, **trouble)
    assert found == fault
    assert late_ms <= 250


@pytest.mark.parametrize("channel", range(6))
def test_a_drivers_fault_counts_only_while_its_motor_is_on(channel):
    rig = Rig(channel)
    rig.port.faults = 0b111111 ^ 1 << channel
    assert rig.check() is None
    rig.port.faults = 1 << channel
    assert rig.check() == ("driver_fault", 1)
    assert rig.set(is_on=False).check() is None
