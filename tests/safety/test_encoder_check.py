"""An encoder against its motor's back-EMF: at the limits by hand, then on a model of a motor."""

import math

import pytest

from eelfw.core.drive.encoder_check import EncoderCheck
from safety.bench import Bench
from safety.motor_rig import COUNTS, EMF_V_S_PER_RAD, OHMS, Plant, Rig, each_way, emf_mv

# A bad encoder

TWO_COUNTS = 879  # in a tick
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
        (0, 0, 20_000, 2),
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
    assert Rig().set(drive_mv=drive_mv, speed_udeg_per_ms=speed).check(26)[0] == fault


def test_the_slightest_opposite_signs_count_as_reversed():
    rig = Rig().set(drive_mv=20_000, speed_udeg_per_ms=1)
    assert rig.pushes(30)[-1] == ("encoder_dead", 1)
    assert rig.set(drive_mv=-1, speed_udeg_per_ms=1).check() == ("encoder_reversed", 1)


@pytest.mark.parametrize("gap_ms, more_ms", [(0, 1), (1, 2), (8, 2), (9, 3), (200, 26)])
@pytest.mark.parametrize("past", ["none", "good", "off"])
def test_doubt_fades_eight_times_slower_than_it_grows_so_bursts_add_up(gap_ms, more_ms, past):
    rig = Rig().set(speed_udeg_per_ms=1)  # It counts, but far too few.
    if past == "off":
        assert rig.set(drive_mv=20_000).check(25) is None
        assert rig.set(is_on=False).check(50) is None
    elif past == "good":
        assert rig.check(51) is None  # A good record earns no credit.
    assert rig.set(is_on=True, drive_mv=20_000).check(25) is None
    assert rig.set(drive_mv=1).check(gap_ms) is None
    assert rig.set(drive_mv=20_000).check(99) == ("encoder_dead", more_ms)


@each_way
@pytest.mark.parametrize(
    "emf, speed, found",
    [
        (1501, -1, ("encoder_reversed", 2)),
        (1500, -1, None),
        (1501, 0, None),
        (1501, 1, None),
        (0, 1, None),
    ],
)
def test_while_a_motor_brakes_two_counts_against_its_back_emf_are_enough(sign, emf, speed, found):
    readings = {"current_ma": -sign * emf, "speed_udeg_per_ms": sign * speed}
    assert Rig(resistance_mohm=1000).set(**readings).check(9) is None
    assert Rig(resistance_mohm=1000).set(**readings, braking_ms=1).check(9) == found


@pytest.mark.parametrize("gap_ms, found", [(66, ("encoder_reversed", 1)), (67, None)])
def test_two_such_counts_must_be_close_together(gap_ms, found):
    against = {"current_ma": -1501, "speed_udeg_per_ms": -1, "braking_ms": 1}
    rig = Rig(resistance_mohm=1000)
    assert rig.set(**against).check() is None
    assert rig.set(current_ma=0, speed_udeg_per_ms=0, braking_ms=0).check(gap_ms) is None
    assert rig.set(**against).check() == found


@pytest.mark.parametrize("ohms", [0.7 * OHMS, OHMS, 1.3 * OHMS])
@pytest.mark.parametrize("encoder, load_ma, fault", [(-1, 230, "encoder_reversed"), (1, 560, None)])
def test_under_load_a_reversed_encoder_is_told_from_a_push(ohms, encoder, load_ma, fault):
    plant = Plant(ohms=ohms)
    for ms in range(400):
        plant.load_ma = load_ma * OHMS / ohms * min(ms / 200, 1)
        assert plant.tick() is None
    plant.encoder = encoder
    assert next(filter(None, (plant.tick(0.5) for _ in range(300))), None) == fault
    assert not fault or abs(plant.deg - plant.counted_deg) < 3


# Dropouts while it is driven


def turned_udeg(emf_mv, ms=1):
    return pytest.approx(ms * math.degrees(emf_mv / EMF_V_S_PER_RAD), rel=1e-4, abs=2 * ms)


def drop_out(rig, ms, emf_mv):
    """The motor turns uncounted, and then the encoder counts again. Return a fault, or None."""
    found = rig.set(drive_mv=emf_mv, speed_udeg_per_ms=0).check(ms)
    return found or rig.set(drive_mv=1, speed_udeg_per_ms=1).check(9)


@each_way
@pytest.mark.parametrize("has_coasted", [False, True])
@pytest.mark.parametrize("current_ma, slack_mv", [(0, 2133), (100, 6133), (-100, 6133)])
def test_a_sudden_back_emf_without_counts_is_slip(sign, has_coasted, current_ma, slack_mv):
    """The slack is 2 V, one count in a tick, and 40 % of the change in the winding's drop."""
    for emf, slip_udeg in ((slack_mv, 0), (slack_mv + 1, turned_udeg(sign * (slack_mv + 1)))):
        rig = Rig()
        if has_coasted:  # It forgets what was usual.
            rig.set(current_ma=50, drive_mv=6500).check(99)
            rig.set(is_on=False).check()
        rig.set(is_on=True, current_ma=current_ma, drive_mv=OHMS * current_ma + sign * emf).check()
        assert rig.motor.slip_udeg == slip_udeg


@each_way
@pytest.mark.parametrize("speed, is_slip", [(1, False), (0, True), (-1, True)])
def test_an_encoder_that_counts_the_right_way_is_not_slipping(sign, speed, is_slip):
    rig = Rig().set(drive_mv=sign * 5000, speed_udeg_per_ms=sign * speed)
    rig.check()
    assert (rig.motor.slip_udeg != 0) == is_slip


@each_way
@pytest.mark.parametrize("emf, is_slip", [(-4132, False), (-4133, True)])
def test_a_count_is_backward_only_if_no_error_of_the_resistance_explains_it(sign, emf, is_slip):
    rig = Rig().set(current_ma=100, drive_mv=10_000, speed_udeg_per_ms=1, is_homing=True)
    rig.check(200)
    rig.set(drive_mv=10_000 + sign * emf, speed_udeg_per_ms=sign, is_homing=False).check()
    assert (rig.motor.slip_udeg != 0) == is_slip


@each_way
@pytest.mark.parametrize("ms", [16, 200])
@pytest.mark.parametrize("while_it", [{"speed_udeg_per_ms": 1}, {"is_homing": True}], ids=str)
def test_the_steady_mismatch_of_a_warm_winding_is_learned_and_is_no_slip(sign, ms, while_it):
    rig = Rig().set(current_ma=sign * 200, drive_mv=sign * 26_000)  # at 130 ohms
    rig.set(**while_it).motor.speed_udeg_per_ms *= sign
    assert rig.check(ms) is None
    assert rig.motor.slip_udeg == 0
    unlearned = (15 / 16) ** ms  # by a filter of 16 ms
    rig.set(drive_mv=sign * 29_000, speed_udeg_per_ms=0, is_homing=False).check()
    expected_udeg = math.degrees(sign * (3000 + 6000 * unlearned) / EMF_V_S_PER_RAD)
    assert rig.motor.slip_udeg == pytest.approx(expected_udeg, rel=0.006)


@each_way
def test_a_dropout_counts_from_its_onset_once_it_is_certain(sign):
    rig = Rig()
    rig.set(drive_mv=sign * 1000).check(48)
    assert rig.motor.slip_udeg == 0
    rig.set(drive_mv=sign * 5000).check(2)
    assert rig.motor.slip_udeg == turned_udeg(sign * (48 * 1000 + 2 * 5000) / 50, 50)


@each_way
def test_a_suspect_creep_is_kept_until_the_dropout_is_certain(sign):
    rig = Rig()
    rig.set(drive_mv=sign * 1000).check(260)
    rig.set(drive_mv=sign * 5000).check()
    assert rig.motor.slip_udeg == turned_udeg(sign * (260 * 1000 + 5000) / 261, 261)


@pytest.mark.parametrize("silent_ms, counts", [(50, True), (250, False)])
def test_an_onset_is_forgotten_at_a_count_and_after_250_harmless_ms(silent_ms, counts):
    rig = Rig()
    rig.set(drive_mv=100).check(silent_ms)
    rig.set(drive_mv=1, speed_udeg_per_ms=1).check(counts)
    rig.set(drive_mv=5000, speed_udeg_per_ms=0).check()
    assert rig.motor.slip_udeg == turned_udeg(5000)


@each_way
@pytest.mark.parametrize("lost_udeg, fault", [(499_999, None), (500_000, "encoder_dead")])
def test_a_dropout_of_half_a_degree_goes_on_counting_under_any_load(sign, lost_udeg, fault):
    rig = Rig()
    rig.guard._encoder._dropout_udeg = rig.motor.slip_udeg = sign * lost_udeg
    found = rig.set(current_ma=sign * 300, drive_mv=sign * 40_000).check(200)
    assert (found and found[0]) == fault


def test_a_dropout_counts_in_full_for_32_ms_from_its_last_proof():
    rig = Rig()
    rig.set(drive_mv=5000).check(3)
    rig.set(drive_mv=1000).check(99)
    assert rig.motor.slip_udeg == turned_udeg((3 * 5000 + 31 * 1000) / 34, 34)


@each_way
@pytest.mark.parametrize("current_ma, reachable_mv", [(0, 266), (40, 1266), (-40, 1266)])
def test_a_slow_dropout_shows_when_the_counts_return_faster_than_a_motor_can_start(
    sign, current_ma, reachable_mv
):
    """That is two counts in a tick, and a quarter of the winding's drop."""
    for speed_mv, is_slip in ((reachable_mv, False), (reachable_mv + 1, True)):
        rig = Rig()
        rig.set(drive_mv=sign * 200).check(40)
        speed = sign * math.ceil(math.degrees(speed_mv / EMF_V_S_PER_RAD) + (sign > 0) - 1)
        rig.set(current_ma=current_ma, drive_mv=OHMS * current_ma + sign * speed_mv)
        rig.set(speed_udeg_per_ms=speed).check(5)
        assert rig.motor.slip_udeg == (turned_udeg(sign * 200, 40) if is_slip else 0)


@each_way
@pytest.mark.parametrize(
    "emf, is_homing, slip_udeg", [(2000, False, 40 * 3000), (-2000, False, 0), (2000, True, 0)]
)
def test_such_a_dropout_was_no_faster_than_its_end_and_went_the_same_way(
    sign, emf, is_homing, slip_udeg
):
    rig = Rig()
    rig.set(drive_mv=sign * emf).check(40)
    rig.set(drive_mv=sign * 900, speed_udeg_per_ms=sign * 3000, is_homing=is_homing).check()
    assert rig.motor.slip_udeg == sign * slip_udeg


def test_no_part_of_a_dropout_counts_twice():
    rig = Rig()
    rig.set(drive_mv=1000).check(40)
    rig.set(drive_mv=5000).check()
    slip_udeg = rig.motor.slip_udeg
    rig.set(speed_udeg_per_ms=16_000).check()
    assert rig.motor.slip_udeg == slip_udeg


@each_way
def test_once_a_dropout_is_certain_no_load_hides_a_backward_count(sign):
    rig = Rig()
    rig.set(drive_mv=sign * 5000).check()
    rig.set(current_ma=sign * 200, drive_mv=sign * 21_000, speed_udeg_per_ms=-sign).check()
    assert rig.motor.slip_udeg == turned_udeg(sign * 3000, 2)


@each_way
@pytest.mark.parametrize("ms, is_counted", [(1, False), (2, True), (33, True), (34, False)])
def test_a_run_of_excused_backward_counts_is_slip_if_a_runaway_follows_in_32_ms(
    sign, ms, is_counted
):
    """The first of them is excused at once, since a crank that meets its stop gives one."""
    rig = Rig().set(current_ma=sign * 100, drive_mv=sign * 9000)
    rig.set(speed_udeg_per_ms=sign * TWO_COUNTS)
    assert (rig.check(ms), rig.motor.slip_udeg) == (None, 0)
    rig.set(drive_mv=0).check()
    lost_mv = sign * rig.motor.slip_udeg * math.radians(EMF_V_S_PER_RAD)
    assert lost_mv == pytest.approx(-10_267 - 1267 * (ms - 1) * is_counted, rel=0.065)


@each_way
@pytest.mark.parametrize("speed, is_run", [(655, False), (663, True)])
def test_such_a_run_needs_over_one_and_a_half_counts_a_tick(sign, speed, is_run):
    rig = Rig().set(current_ma=sign * 100, drive_mv=sign * 9000, speed_udeg_per_ms=sign * speed)
    rig.check(9)
    rig.set(drive_mv=0).check()
    assert (abs(rig.motor.slip_udeg) > 50_000) == is_run


def test_counts_that_turn_from_backward_to_forward_end_no_dropout():
    rig = Rig().set(drive_mv=200)
    rig.check(40)
    rig.set(drive_mv=200, speed_udeg_per_ms=-TWO_COUNTS).check()
    rig.set(drive_mv=900, speed_udeg_per_ms=3000).check()
    assert rig.motor.slip_udeg == 0


@each_way
@pytest.mark.parametrize(
    "slip_udeg, fault", [(499_999, "motor_jam"), (500_000, "encoder_dead"), (10**6, "encoder_dead")]
)
def test_a_stall_is_blamed_on_an_encoder_that_has_been_slipping(sign, slip_udeg, fault):
    assert Rig().set(slip_udeg=sign * slip_udeg, error_udeg=1_000_000).check(300)[0] == fault


def test_the_onset_is_part_of_one_long_dropout():
    rig = Rig()
    assert rig.set(drive_mv=2000).check(200) is None
    assert rig.set(drive_mv=5000).check(99)[0] == "encoder_dead"


def silence_until_suspect(check, motor, creep_udeg):
    """After one count, it creeps that far in each 250 ms. Return when it is suspect, or None."""
    motor.drive_mv = motor.speed_udeg_per_ms = 1
    check.check_driven(is_homing=False)
    assert not check.is_suspect
    motor.speed_udeg_per_ms = 0
    motor.drive_mv = creep_udeg // 250
    for ms in range(1, 600):
        assert check.check_driven(is_homing=False) == 0
        if check.is_suspect:
            return ms
    return None


def creeping():
    """A millivolt of its back-EMF is a microdegree in a millisecond."""
    motor = Rig(back_emf_mv_s_per_rad=57_296, counts_per_turn=100_000).motor
    return EncoderCheck(motor), motor


@each_way
def test_a_creep_of_over_0_15_degrees_in_250_ms_without_a_count_is_suspect(sign):
    assert silence_until_suspect(*creeping(), sign * 150_000) is None
    assert silence_until_suspect(*creeping(), sign * 150_250) == 250


def test_each_window_is_judged_alone_and_only_a_count_ends_a_suspicion():
    check, motor = creeping()
    for motor.drive_mv, is_suspect in ((600, False), (600, False), (601, True), (0, True)):
        for _ in range(250):
            check.check_driven(is_homing=False)
        assert check.is_suspect == is_suspect


def test_each_false_suspicion_doubles_the_creep_that_it_takes_up_to_1_2_degrees():
    check, motor = creeping()
    for most_udeg in (150_000, 300_000, 600_000, 1_200_000, 1_200_000):
        assert silence_until_suspect(check, motor, most_udeg) is None
        assert silence_until_suspect(check, motor, most_udeg + 250) == 250


@each_way
def test_short_dropouts_add_up_to_a_fault_at_2_degrees(sign):
    rig = Rig().coast().set(is_on=True)
    for count in range(1, 7):
        assert drop_out(rig, 20, sign * 5000) is None
        assert rig.motor.slip_udeg == turned_udeg(sign * 5000, 20 * count)
    assert drop_out(rig, 20, sign * 5000) == ("counts_lost", 2)  # 122 ms at 16.5 degrees a second
    assert (rig.motor.slip_udeg, rig.motor.has_zero) == (0, False)


def test_dropouts_in_opposite_directions_cancel():
    rig = Rig()
    assert not any(drop_out(rig, 60, emf) for emf in (5000, -5000) * 4)
    assert abs(rig.motor.slip_udeg) < 1000


@each_way
@pytest.mark.parametrize("slip_udeg, found", [(1_999_999, None), (2_000_000, ("counts_lost", 1))])
def test_the_limit_of_slip_is_2_degrees_driven_or_not(sign, slip_udeg, found):
    assert Rig().set(slip_udeg=sign * slip_udeg).check() == found
    assert Rig().coast().set(slip_udeg=sign * slip_udeg).check() == found


@each_way
@pytest.mark.parametrize(
    "earlier_ms, fault", [(0, "encoder_dead"), (30, "encoder_dead"), (31, "counts_lost")]
)
@pytest.mark.parametrize("between", ["counts", "coasts"])
def test_over_three_quarters_of_the_slip_in_one_go_is_a_dead_encoder(
    sign, earlier_ms, fault, between
):
    rig = Rig().coast().set(is_on=True, drive_mv=sign * 5000)
    rig.check(earlier_ms)
    if between == "counts":
        rig.set(drive_mv=1, speed_udeg_per_ms=1).check()
    else:
        rig.set(drive_mv=0, is_on=False).check()
    assert drop_out(rig.set(is_on=True), 200, sign * 5000) == (fault, 122 - earlier_ms)
    assert (rig.motor.slip_udeg, rig.motor.has_zero) == (0, False)


@pytest.mark.parametrize("ms, fault", [(100, "counts_lost"), (120, "encoder_dead")])
def test_exactly_three_quarters_is_not_enough_and_exactly_2_degrees_are(ms, fault):
    rig = Rig()
    rig.set(drive_mv=5000).check(ms)
    slip_udeg = 2_000_000 if ms == 120 else math.ceil(rig.motor.slip_udeg * 4 / 3)
    assert rig.set(drive_mv=0, slip_udeg=slip_udeg).check() == (fault, 1)


@each_way
@pytest.mark.parametrize("slip_udeg, warns", [(499_999, False), (500_000, True)])
def test_half_a_degree_of_slip_is_a_warning(sign, slip_udeg, warns):
    fins = Bench().fins
    fins.starboard.motor.slip_udeg = sign * slip_udeg
    assert fins.is_slipping() == warns


# Dropouts while it coasts


def turn(rig, ms, emf_mv, counted=0):
    """The water turns it, so its back-EMF drives a current through the shorted windings."""
    rig.set(current_ma=-emf_mv // OHMS, speed_udeg_per_ms=counted).check(ms)
    return rig.motor.slip_udeg


@each_way
def test_a_motor_that_the_water_turns_uncounted_slips(sign):
    """2 mA of the current, which is 0.2 V, may be the sensor's error."""
    rig = Rig().coast()
    for count in (1, 2):
        before_udeg = rig.motor.slip_udeg
        assert turn(rig, 15, sign * 1200) == before_udeg  # 0.049 degrees may lie between counts.
        assert turn(rig, 1, sign * 1200) == turned_udeg(sign * 1000, 16 * count)


@each_way
def test_a_current_within_the_sensors_error_never_adds_up(sign):
    assert turn(Rig().coast(), 2000, sign * 200) == 0
    assert turn(Rig().coast(), 2000, sign * 300) != 0


def test_a_board_may_declare_a_larger_error_of_its_sensors():
    assert turn(Rig().coast().set(current_error_ma=10), 2000, 1000) == 0


@each_way
def test_each_count_the_right_way_proves_the_encoder_alive(sign):
    rig = Rig().coast()
    for emf in (1200, 0, -1200):  # The count may come just as the motor turns round.
        assert turn(rig, 15, sign * 1200) == turn(rig, 1, sign * emf, counted=sign) == 0


@each_way
def test_an_encoder_that_counts_backward_is_off_by_twice_the_turn(sign):
    speed = round(math.degrees(10_000 / EMF_V_S_PER_RAD))
    slip_udeg = turn(Rig().coast(), 10, sign * 10_000, counted=-sign * speed)
    assert slip_udeg == turned_udeg(sign * (2 * 10_000 - 200), 10)


@pytest.mark.parametrize("emf, counted", [(200, -18_000), (-100, 18_000)])
def test_a_count_against_a_current_within_the_sensors_error_is_not_backward(emf, counted):
    assert turn(Rig().coast(), 99, emf, counted) == 0


@pytest.mark.parametrize("blind", [{"drive_mv": 1}, {"drive_mv": -1}, {"has_zero": False}], ids=str)
def test_nothing_slips_without_a_zero_or_under_a_jog(blind):
    assert turn(Rig().coast().set(**blind), 99, 5000) == 0


def test_nothing_slips_until_the_zero_of_the_current_is_known():
    assert turn(Rig().set(is_on=False, has_zero=True), 99, 5000) == 0


# On a motor that is not quite what the robot file says


def live(plant, dropout_every_ms=0):
    """Rest, swim, press on a stop, coast in waves and rest. Return a fault, or None."""
    rig = plant.rig
    rig.servo.release()
    for ms in range(7000):
        swing = math.sin(math.tau * ms / 1000)
        if ms == 1000:
            rig.motor.set_angle(0)
            rig.servo.engage(0)
        elif ms == 3000:
            plant.highest_deg, rig.servo.is_homing = 4, True
        elif ms == 4000:
            rig.servo.release()
        plant.load_ma = 120 * math.sin(math.tau * ms / 500) * (1000 <= ms < 6000)
        if dropout_every_ms:
            plant.encoder = int(ms < 1000 or ms % dropout_every_ms >= 20)
        if fault := plant.tick(10 * swing):
            return fault
    return None


FLAWS = [
    {"ohms": 0.7 * OHMS},
    {"ohms": 1.3 * OHMS},
    {"counts": 20_000},  # the fewest that a robot file may have
    {"noise_ma": 5},
    {"offset_ma": 50},
    {"ohms": 0.7 * OHMS, "counts": 20_000, "noise_ma": 5, "offset_ma": -50},
    {"ohms": 1.3 * OHMS, "counts": 20_000, "noise_ma": 5, "offset_ma": 50},
    {"ohms": 1.3 * OHMS, "noise_ma": 5, "offset_ma": 50},
]


@pytest.mark.parametrize("flaws", FLAWS, ids=str)
def test_a_sound_encoder_is_never_blamed_for_other_flaws(flaws):
    plant = Plant(**flaws)
    assert live(plant) is None
    assert abs(plant.rig.motor.slip_udeg) < 100_000  # a fifth of the warning's


@pytest.mark.parametrize("flaws", [{}, *FLAWS], ids=str)
def test_dropouts_are_a_fault_before_the_crank_is_3_degrees_off(flaws):
    plant = Plant(**flaws)
    assert live(plant, dropout_every_ms=1000) == "counts_lost"
    assert 1 < abs(plant.deg - plant.counted_deg) < 3


@pytest.mark.parametrize("flaws", [{}, FLAWS[0], FLAWS[5]], ids=str)
@pytest.mark.parametrize("load_ma", [0, -100, 200])
def test_a_reversal_of_any_length_is_a_fault_before_the_crank_is_3_degrees_off(flaws, load_ma):
    for reversed_ms in range(12, 60, 3):
        plant = Plant(**flaws | {"offset_ma": 0})
        for ms in range(260):
            plant.load_ma = load_ma * min(ms / 100, 1)
            plant.encoder = -1 if 180 <= ms < 180 + reversed_ms else 1
            if plant.tick(0.002 * ms):
                break
        else:
            error_deg = plant.deg - plant.counted_deg
            assert abs(error_deg) < 3
            assert flaws or plant.rig.motor.slip_udeg / 1e6 == pytest.approx(error_deg, abs=0.1)


@pytest.mark.parametrize("flaws", FLAWS, ids=str)
@pytest.mark.parametrize("load_ma, highest_deg", [(0, 9), (200, 9), (0, 0.4), (0, 0)])
def test_a_sound_motor_may_stand_still_under_load_or_be_stalled(flaws, load_ma, highest_deg):
    plant = Plant(**flaws, highest_deg=highest_deg)
    plant.rig.servo.release()
    assert not any(plant.tick() for _ in range(600))  # It learns the zero of its current.
    plant.rig.servo.engage(0)
    for ms in range(1500):
        plant.load_ma = load_ma * min(ms / 500, 1)
        assert plant.tick(min(ms / 500, 1)) is None
    assert abs(plant.rig.motor.slip_udeg) < 100_000


@each_way
def test_on_a_fifth_of_the_voltage_each_slack_is_a_fifth(sign):
    count_mv = emf_mv(360e6 / COUNTS)
    for extra_mv, is_wrong in ((-2, False), (2, True)):
        drive_mv = sign * (1200 + count_mv + extra_mv)
        assert Rig(slack_milli=200).trusts(drive_mv=drive_mv) != is_wrong

        rig = Rig(slack_milli=200).set(drive_mv=sign * (400 + count_mv + extra_mv))
        assert (rig.check(), rig.motor.slip_udeg != 0) == (None, is_wrong)

        rig = Rig(slack_milli=200).set(drive_mv=sign * (300 + extra_mv), speed_udeg_per_ms=-sign)
        check = EncoderCheck(rig.motor)
        check.check_direction()
        assert check.is_in_doubt() == is_wrong
