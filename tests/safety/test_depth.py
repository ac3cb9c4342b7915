"""The depth limit, with a live sensor and with a frozen one. A step is 10 ms."""

import math

import pytest

from eelbot.protocol.choices import FAULT
from eelfw.core.head.condition import Condition
from eelfw.core.head.depth import Depth
from eelfw.core.ports import Sensors
from eelfw.core.settings import HeadSettings
from safety.bench import HEAD


class ConnectedRobot:
    def __init__(self, depth_mm=1000, limit_mm=4000, zero_mm=0, **readings):
        self.sensors, self.imu_stuck = Sensors(), Condition(500)
        self.settings = settings = HeadSettings(
            HEAD | {"depth_limit_mm": limit_mm, "depth_zero_mm": zero_mm}
        )
        self.depth = Depth(self.sensors, settings, self.imu_stuck)
        vars(self.sensors).update(readings)
        self.read(depth_mm)

    def read(self, *depths_mm, is_moving=False, is_astern=False):
        """A step for each reading. Return the faults that are present then."""
        for self.sensors.depth_mm in depths_mm:
            self.depth.step(is_moving, is_astern)
        both = self.depth.too_deep, self.depth.unknown
        return " ".join(FAULT.names[one.fault] for one in both if one.is_present)

    def freeze(self, ms, **motion):
        return self.read(*[self.sensors.depth_mm] * (ms // 10), **motion)

    def sink(self, ms, mm_s, **motion):
        start_mm = self.sensors.depth_mm
        return self.read(*[start_mm + mm_s * n // 100 for n in range(1, ms // 10 + 1)], **motion)

    @property
    def reckoned_mm(self):
        return self.depth.unknown.level


def test_it_boots_at_the_surface_and_at_rest():
    depth = Depth(Sensors(), HeadSettings(HEAD), Condition(500))
    assert (depth.filtered_mm(), depth.sinking_mm_s()) == (0, 0)


@pytest.mark.parametrize("zero_mm", [0, -300])
@pytest.mark.parametrize("is_moving", [False, True])
def test_it_is_too_deep_after_100_ms_past_the_limit_from_the_stored_zero(zero_mm, is_moving):
    dive, edge_mm = ConnectedRobot(zero_mm=zero_mm), 4000 + zero_mm
    within, past = (edge_mm - 1, edge_mm), (edge_mm + 1, edge_mm + 2)
    assert dive.read(*within * 10, *past * 4, past[0], is_moving=is_moving) == ""
    assert dive.read(past[1], is_moving=is_moving) == "too_deep"
    assert dive.read(*within * 4, within[0], is_moving=is_moving) == "too_deep"
    assert dive.read(within[1], is_moving=is_moving) == ""


def test_the_limit_itself_is_allowed():
    assert ConnectedRobot(4000).freeze(1000) == ""


@pytest.mark.parametrize("mm_s", [-500, 100, 1000, 5000])
def test_the_filter_lags_by_a_third_of_a_second_and_that_tells_the_speed(mm_s):
    dive = ConnectedRobot(10_000)
    dive.sink(3000, mm_s)
    assert dive.depth.sinking_mm_s() == pytest.approx(mm_s * 31 / 32, abs=1.5)
    assert dive.depth.filtered_mm() == pytest.approx(10_000 + (3 - 0.31) * mm_s, abs=1.5)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("start_mm", [1000, 70_000])
def test_a_step_of_over_10_cm_is_a_new_zero_and_no_speed(sign, start_mm):
    dive = ConnectedRobot(start_mm)
    dive.read(start_mm + sign * 101)
    assert (dive.depth.filtered_mm(), dive.depth.sinking_mm_s()) == (start_mm + sign * 101, 0)
    dive.read(start_mm + sign * 201)
    assert sign * dive.depth.sinking_mm_s() > 300


@pytest.mark.parametrize("mm_s, early_mm", [(100, 0), (300, 953), (1000, 4344)])
@pytest.mark.parametrize("is_moving", [False, True])
def test_a_steep_dive_stops_early_enough_to_glide_for_5_s_to_half_a_metre_past(
    mm_s, early_mm, is_moving
):
    dive = ConnectedRobot(20_000 - early_mm - 3 * mm_s, limit_mm=20_000)
    while not dive.sink(10, mm_s, is_moving=is_moving):
        assert dive.sensors.depth_mm < 21_000
    delay_mm = mm_s // 10
    expected_mm = 20_000 - early_mm * is_moving + delay_mm
    assert dive.sensors.depth_mm == pytest.approx(expected_mm, abs=mm_s / 100 + 3)


@pytest.mark.parametrize("past_mm, fault", [(500, ""), (501, "too_deep")])
def test_the_glide_may_end_half_a_metre_past_the_limit_and_no_more(past_mm, fault):
    dive = ConnectedRobot(limit_mm=80_000)
    dive.sink(6000, 5000, is_moving=True)
    for _ in range(10):  # The limit keeps just that far ahead.
        end_mm = dive.sensors.depth_mm + 50 + 5 * dive.depth.sinking_mm_s()
        dive.settings.depth_limit_mm = end_mm - past_mm
        found = dive.sink(10, 5000, is_moving=True)
    assert found == fault


def test_a_robot_past_the_limit_is_too_deep_however_fast_it_rises():
    assert ConnectedRobot(9000).sink(2000, -1000, is_moving=True) == "too_deep"


def test_a_reading_is_stuck_after_half_a_second_and_alive_after_one_change():
    dive = ConnectedRobot(0)  # Its driver never started.
    for depth_mm, steps, is_stuck in [(0, 48, 0), (0, 1, 1), (70, 50, 0), (70, 1, 1), (69, 1, 0)]:
        dive.read(*[depth_mm] * steps)
        assert dive.depth.stuck.is_present == is_stuck


@pytest.mark.parametrize(
    "speed_mm_s, pitch_deg, motion, mm_s",
    [
        (800, -30, "ahead", 1.25 * 400 + 50),  # a quarter more, and a heavy robot's sinking
        (800, 30, "ahead", -0.75 * 400 + 50),
        (800, 0, "ahead", 50),
        (-800, 30, "astern", 1.25 * 400 + 50),
        (-800, -30, "astern", -0.75 * 400 + 50),
        (0, 90, "astern", 1.25 * 1000 + 50),  # There may be no sensor of speed.
        (-1, 90, "astern", 1 + 50),
        (1 - 2**31, 90, "astern", 1.25 * 5000 + 50),
        (800, -30, "gliding", 1.25 * 400),
        (0, -90, "gliding", 0),
    ],
)
def test_a_frozen_depth_is_reckoned_on_the_deep_side(speed_mm_s, pitch_deg, motion, mm_s):
    dive = ConnectedRobot(10_000, speed_mm_s=speed_mm_s, pitch_udeg=1_000_000 * pitch_deg)
    dive.freeze(4000, is_moving=motion != "gliding", is_astern=motion == "astern")
    rounding_mm = 8 * (abs(pitch_deg) == 30)
    assert dive.reckoned_mm == pytest.approx(10_000 + 4 * mm_s, abs=rounding_mm)


@pytest.mark.parametrize("pitch_deg, swum_mm_s", [(0, 0), (-30, 1.25 * 400)])
@pytest.mark.parametrize("for_ms", [1280, 12_000])
def test_a_robot_that_sank_faster_than_it_swam_is_taken_to_go_on(pitch_deg, swum_mm_s, for_ms):
    """With a quarter added. That rate is filtered over 1.28 s, and the depth over 0.32 s."""
    dive = ConnectedRobot(limit_mm=80_000, speed_mm_s=800, pitch_udeg=1_000_000 * pitch_deg)
    dive.sink(for_ms, 1000, is_moving=True)
    start_mm = dive.reckoned_mm
    dive.freeze(4000, is_moving=True)
    slow, quick = math.exp(-for_ms / 1275), math.exp(-for_ms / 315)
    heavy_mm_s = 1000 * (1 - (4 * slow - quick) / 3) - swum_mm_s * (1 - slow)
    expected_mm = start_mm + 4 * (swum_mm_s + 1.25 * heavy_mm_s)
    assert dive.reckoned_mm == pytest.approx(expected_mm, abs=10 if for_ms > 2000 else 30)


@pytest.mark.parametrize("pitch_deg, slope", [(40, 0.5), (-90, 1)])
def test_with_the_attitude_frozen_too_it_is_taken_to_dive_at_30_degrees_or_more(pitch_deg, slope):
    dive = ConnectedRobot(speed_mm_s=800, pitch_udeg=1_000_000 * pitch_deg)
    dive.imu_stuck.is_present = True
    dive.freeze(2000, is_moving=True)
    assert dive.reckoned_mm == pytest.approx(1000 + 2 * (1.25 * 800 * slope + 50), abs=4)


@pytest.mark.parametrize("start_mm, end_mm", [(500, 0), (-200, -200)])
def test_no_climb_is_reckoned_above_the_surface(start_mm, end_mm):
    dive = ConnectedRobot(start_mm, pitch_udeg=45_000_000)
    dive.freeze(3000, is_moving=True)
    assert dive.reckoned_mm == end_mm


@pytest.mark.parametrize("speed_mm_s", [300, 1000, 2000])
@pytest.mark.parametrize("pitch_deg", [5, 15, 60])
def test_a_blind_dive_is_stopped_before_the_limit(speed_mm_s, pitch_deg):
    dive = ConnectedRobot(limit_mm=10_000, speed_mm_s=speed_mm_s, pitch_udeg=-1_000_000 * pitch_deg)
    true_mm = 1000
    while not (fault := dive.freeze(100, is_moving=True)):
        true_mm += speed_mm_s * math.sin(math.radians(pitch_deg)) / 10
        assert true_mm < 10_000
    assert fault == "depth_unknown"


def test_the_depth_is_unknown_100_ms_after_the_reckoning_passes_the_limit():
    dive = ConnectedRobot(
        3950
    )  # Level, it is taken to sink 50 mm in a second, and a millimetre in 20 ms.
    assert dive.freeze(1100, is_moving=True) == ""
    assert dive.freeze(10, is_moving=True) == "depth_unknown"


def test_a_sensor_that_recovers_is_trusted_again():
    dive = ConnectedRobot(3950)
    assert dive.freeze(9000, is_moving=True) == "depth_unknown"
    assert dive.read(*[2000, 2001] * 5, is_moving=True) == ""
    assert dive.reckoned_mm == 2001


def test_a_sensor_that_freezes_past_the_limit_still_says_too_deep():
    assert ConnectedRobot(5000).freeze(2000) == "too_deep"


@pytest.mark.parametrize(
    "name, start_mm, more_mm", [("too_deep", 5000, 500), ("unknown", 3950, 1000)]
)
def test_a_rescue_may_go_only_a_little_deeper(name, start_mm, more_mm):
    dive = ConnectedRobot(start_mm)
    dive.freeze(2000, is_moving=True)
    condition = getattr(dive.depth, name)
    assert condition.should_stop(is_degraded=False)
    dive.freeze(20 * more_mm, is_moving=True)
    assert not condition.should_stop(is_degraded=True)
    dive.freeze(20, is_moving=True)
    assert condition.should_stop(is_degraded=True)


@pytest.mark.parametrize("sign", [1, -1])
def test_no_depth_counts_as_over_a_kilometre_so_its_micrometres_fit_32_bits(sign):
    dive = ConnectedRobot(sign * (2**31 - 1))
    assert dive.depth.reading_mm() == dive.depth.filtered_mm() == sign * 1_000_000
    dive.freeze(1000, is_moving=True)
    assert dive.reckoned_mm == min(sign * 1_000_000 + 50, 1_000_000)
