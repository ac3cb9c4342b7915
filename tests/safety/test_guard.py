"""The guard: first at its limits on readings set by hand, then on a small motor model."""

import math

import pytest

from eelfw.core.drive.guard import Guard, hottest_q20
from eelfw.core.fixed import ONE
from safety.motor_rig import LAST, RATED_MA, Plant, Rig, each_way, emf_mv

THERMAL_MS = 32_768
FOLLOW, PUSH_UP, PUSH_DOWN = 0, 1, -1


# Braking, to check an encoder's direction


@each_way
@pytest.mark.parametrize("clipped", [{}, {"limit": 0}, {"is_homing": True}], ids=str)
def test_each_half_degree_against_a_clipped_drive_brakes_the_motor(sign, clipped):
    rig = Rig().set(error_udeg=sign, limit=1).set(**clipped)
    for _ in range(2):  # Ground that it gains earns no credit.
        rig.set(speed_udeg_per_ms=sign * 10_000).check(3)
    for _ in range(2):
        rig.set(speed_udeg_per_ms=-sign * 10_000).check(50)
        assert rig.servo.braking_ms == 0
        rig.set(speed_udeg_per_ms=-sign).check()
        assert rig.servo.braking_ms == (0 if clipped else 4)
        rig.servo.braking_ms = 0


@pytest.mark.parametrize("push, first_ms", [(0, 26), (-1, None)])
def test_it_is_braked_at_most_every_25_ms_and_never_in_a_pulse_that_backs_it_off(push, first_ms):
    rig = Rig().set(error_udeg=1, limit=1, speed_udeg_per_ms=-600_000, drive_mv=-emf_mv(600_000))
    ticks = (ms for ms in range(1, 40) if rig.set(push=push).check() or rig.servo.braking_ms)
    assert next(ticks, None) == first_ms


@pytest.mark.parametrize("error_udeg, speed", [(1, -20_000), (0, 20_000), (-1, 20_000)])
def test_the_count_towards_a_braking_starts_at_zero(error_udeg, speed):
    rig = Rig().set(error_udeg=error_udeg, limit=1, speed_udeg_per_ms=speed)
    assert (rig.check(25), rig.servo.braking_ms) == (None, 0)
    assert (rig.set(speed_udeg_per_ms=speed // 20_000).check(), rig.servo.braking_ms) == (None, 4)


def test_the_direction_is_checked_only_while_the_motor_brakes():
    rig = Rig(resistance_mohm=1000).set(current_ma=-1501, speed_udeg_per_ms=-1)
    assert rig.check(9) is None
    assert rig.set(braking_ms=1).check(9) == ("encoder_reversed", 2)


# Jams


def probe(first, second):
    """56 ms of patience, three pulses of 48 ms, and the verdict."""
    return [FOLLOW] * 56 + [first] * 48 + [second] * 48 + [first] * 48 + [("motor_jam", 1)]


def test_a_stalled_motor_is_pushed_back_on_and_back_before_it_is_called_jammed():
    assert Rig().set(error_udeg=500_000).pushes(201) == probe(PUSH_DOWN, PUSH_UP)
    assert Rig().set(error_udeg=-500_000).pushes(201) == probe(PUSH_UP, PUSH_DOWN)


@pytest.mark.parametrize("moved_udeg, found", [(74_999, ("motor_jam", 101)), (75_000, None)])
def test_a_cooling_motor_need_move_only_half_as_far(moved_udeg, found):
    rig = Rig().set(error_udeg=500_000, is_cooling=True)
    assert rig.check(100) is None
    assert rig.set(angle_udeg=moved_udeg).check(101) == found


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


@each_way
@pytest.mark.parametrize("back_udeg, found", [(49_999, ("motor_jam", 81)), (50_000, None)])
def test_the_moves_to_both_sides_add_up(sign, back_udeg, found):
    """As they do for a crank that its load presses into a stop that yields."""
    rig = Rig().set(error_udeg=900_000)
    rig.check(80)
    rig.set(angle_udeg=sign * 100_000).check(40)
    assert rig.set(angle_udeg=-sign * back_udeg).check(150) == found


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


def test_a_motor_that_may_be_creeping_uncounted_is_probed_though_it_shows_no_error():
    pushes = Rig().set(drive_mv=1000).pushes(320)  # 3 degrees a second
    assert pushes == [FOLLOW] * (249 + 56) + [PUSH_UP] * 15


def test_a_long_body_gets_longer_pulses():
    rig = Rig().set(error_udeg=900_000)
    rig.guard = Guard(rig.servo, pulse_ms=100)
    assert rig.check(400) == ("motor_jam", 56 + 3 * 100 + 1)


# Stops


def press(rig, ms, angle_udeg, error_udeg):
    """It lags there, but yields to each pulse. Return a fault and its millisecond, or None."""
    for count in range(1, ms + 1):
        yielded_udeg = 200_000 * (count % 50 == 0) * (1 if angle_udeg > 0 else -1)
        if found := rig.set(angle_udeg=angle_udeg + yielded_udeg, error_udeg=error_udeg).check():
            return found[0], count
    return None


AT_A_STOP = ("zero_lost", 32 * 48)  # as long as 32 pulses


@each_way
@pytest.mark.parametrize("angle_udeg, error_udeg", [(1, 2_000_000), (25_000_000, 9_000_000)])
def test_a_long_lag_in_one_place_with_the_target_beyond_it_is_a_stop(sign, angle_udeg, error_udeg):
    rig = Rig()
    assert press(rig, 1600, sign * angle_udeg, sign * error_udeg) == AT_A_STOP
    assert rig.check() == ("zero_lost", 1)


@pytest.mark.parametrize(
    "angle_udeg, error_udeg",
    [(25_000_000, 1_999_999), (25_000_000, -9_000_000), (-25_000_000, 9_000_000), (0, 9_000_000)],
)
def test_a_near_target_or_one_toward_straight_is_beyond_no_stop(angle_udeg, error_udeg):
    assert press(Rig(), 1600, angle_udeg, error_udeg) is None


def test_half_way_to_that_verdict_it_needs_its_full_current():
    rig = Rig()
    for ms, is_needed in ((16 * 48 - 1, False), (1, True), (1, True)):
        assert press(rig, ms, 25_000_000, 9_000_000) is None
        assert rig.guard.may_be_at_a_stop() == is_needed


def test_homing_may_press_on_a_stop_for_ever():
    assert press(Rig().set(is_homing=True), 1600, 25_000_000, 9_000_000) is None


@each_way
@pytest.mark.parametrize("moved_udeg, more_ms", [(1_500_000, 36), (1_500_001, 1536)])
def test_strokes_add_up_unless_it_lags_over_1_5_degrees_away_too(sign, moved_udeg, more_ms):
    rig = Rig()
    assert press(rig, 1500, 25_000_000, 3_000_000) is None
    assert press(rig, 100, -10_000_000, 0) is None
    assert press(rig, 1600, 25_000_000 + sign * moved_udeg, 3_000_000) == ("zero_lost", more_ms)


def test_each_swim_counts_its_own_time_at_a_stop():
    rig = Rig()
    assert press(rig, 1500, 25_000_000, 3_000_000) is None
    rig.set(is_on=False).check()
    assert press(rig.set(is_on=True), 1600, 25_000_000, 3_000_000) == AT_A_STOP


def test_a_motor_that_is_off_is_still_held_to_its_encoder():
    assert Rig().coast().set(current_ma=-60).check(200)[0] == "counts_lost"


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


@each_way
@pytest.mark.parametrize(
    "is_easing, error_udeg, cools",
    [(True, 0, True), (False, 2e6, True), (False, 9e6, True), (False, 2e6 - 1, False)],
)
def test_past_three_quarters_of_its_heat_a_motor_cools_in_an_ease_or_far_from_its_target(
    sign, is_easing, error_udeg, cools
):
    guard = Rig().set(error_udeg=sign * error_udeg).guard
    for guard.heat, is_warm in ((0.75 * ONE, False), (0.75 * ONE + 1, True)):
        assert guard.should_cool(is_easing) == (is_warm and cools)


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
    rig.set(drive_mv=0, speed_udeg_per_ms=-1)
    assert [found for found, _ in rig.pushes(26)] == ["overheated"] * 25 + ["encoder_dead"]


# With the servo closing the loop on a motor


def swim(ms, **truth):
    """Ramp the target at 20 degrees a second. Return a fault and the ms since it passed 1."""
    plant = Plant(**truth)
    for now_ms in range(ms):
        if found := plant.tick(0.02 * (now_ms + 1)):
            return found, now_ms - 50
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


@each_way
@pytest.mark.parametrize("moved_udeg, is_jammed", [(649_999, True), (650_000, False)])
def test_the_pulses_must_move_a_motor_that_far_beyond_its_play(sign, moved_udeg, is_jammed):
    rig = Rig(backlash_udeg=500_000, longer_pulse_ms=7).set(error_udeg=500_000)
    assert rig.pushes(57)[-2:] == [0, -1]
    found = rig.set(angle_udeg=sign * moved_udeg).check(3 * 55)
    assert found == (("motor_jam", 3 * 55) if is_jammed else None)


def test_before_the_pulses_play_makes_no_moving_motor_a_stalled_one():
    rig = Rig(backlash_udeg=500_000).set(error_udeg=500_000)
    assert not any(rig.pushes(50) + rig.set(angle_udeg=150_000).pushes(50))


@pytest.mark.parametrize("moved_udeg, is_same", [(2_000_000, True), (2_000_001, False)])
def test_a_stop_is_as_much_wider_as_the_play(moved_udeg, is_same):
    rig = Rig(backlash_udeg=500_000)
    assert press(rig, 1000, 20_000_000 + moved_udeg, 2_000_000) is None
    assert bool(press(rig, 1000, 20_000_000, 2_000_000)) == is_same
