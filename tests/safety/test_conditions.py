"""The head's own sensors together: the leak probe, the hull, and which conditions stop a swim."""

from operator import attrgetter

import pytest

from eelbot.protocol.choices import FAULT
from eelfw.core.head.conditions import Conditions
from eelfw.core.ports import Io, Sensors
from eelfw.core.settings import HeadSettings
from safety.bench import HEAD

LIMITS = {"hull_low_pa": 2000, "hull_high_pa": 12_000, "depth_limit_mm": 20_000}
NAMES = "leak hull_pressure battery.low battery.flat depth.too_deep depth.stuck compass.stuck"


class Water:
    def __init__(self):
        self.io, self.sensors = Io(), Sensors()
        self.conditions = Conditions(self.io, self.sensors, HeadSettings(HEAD | LIMITS))
        self._noise = 0

    def last(self, ms, supply_mv=37_000, is_wet=False, is_moving=False, **readings):
        """Return the conditions after that long. Readings that are not given stay healthy."""
        self.io.is_wet = is_wet
        for _ in range(ms // 10):
            self._noise ^= 1
            live = {"depth_mm": 900 + self._noise, "heading_udeg": 5 + self._noise, "hull_pa": 7000}
            vars(self.sensors).update(live | readings)
            self.conditions.step(supply_mv, is_moving, is_astern=False, has_course=False)
        return {name for name in NAMES.split() if attrgetter(name)(self.conditions).is_present}


def test_a_head_without_a_hull_sensor_ignores_that_reading():
    water = Water()
    assert water.last(200, hull_pa=0, has_hull_sensor=False) == set()
    assert water.last(200, hull_pa=0, has_hull_sensor=True) == {"hull_pressure"}


@pytest.mark.parametrize(
    "name, delay_ms, reading, good, bad",
    [
        ("leak", 50, "is_wet", False, True),
        ("hull_pressure", 100, "hull_pa", 2000, 1999),
        ("hull_pressure", 100, "hull_pa", 12_000, 12_001),
    ],
)
def test_a_condition_comes_and_goes_after_its_delay(name, delay_ms, reading, good, bad):
    water, good, bad = Water(), {reading: good}, {reading: bad}
    assert not water.last(delay_ms, **good)
    assert not water.last(delay_ms - 10, **bad)
    assert water.last(10, **bad) == {name}
    assert water.last(delay_ms - 10, **good) == {name}
    assert not water.last(10, **good)


@pytest.mark.parametrize("hull_pa, worse", [(1000, -1), (13_000, 1)])
def test_a_rescue_allows_the_hull_3_kpa_more_on_either_side(hull_pa, worse):
    water = Water()
    water.last(100, hull_pa=hull_pa)
    assert water.conditions.hull_pressure.should_stop(is_degraded=False)
    for more_pa in (3000, 3001):
        water.last(10, hull_pa=hull_pa + worse * more_pa)
        assert water.conditions.hull_pressure.should_stop(is_degraded=True) == (more_pa > 3000)


@pytest.mark.parametrize(
    "readings, names, stops",
    [
        ({}, "", False),
        ({"is_wet": True}, "leak", True),
        ({"hull_pa": 0}, "hull_pressure", True),
        ({"supply_mv": 34_000}, "battery.low", False),
        ({"supply_mv": 30_000}, "battery.low battery.flat", True),
        ({"depth_mm": 90_000}, "depth.too_deep depth.stuck", True),
        ({"depth_mm": 0}, "depth.stuck", False),
        ({"heading_udeg": 0}, "compass.stuck", False),
    ],
    ids=str,
)
def test_which_conditions_stop_the_robot(readings, names, stops):
    water = Water()
    assert water.last(600, **readings) == set(names.split())
    assert water.conditions.is_stopping() == stops


def test_a_swim_with_neither_depth_nor_attitude_is_taken_to_dive_and_ends():
    water = Water()
    water.last(5000, is_moving=True, depth_mm=18_000)
    assert not water.conditions.is_stopping()
    water.last(5000, is_moving=True, depth_mm=18_000, heading_udeg=0)
    assert water.conditions.is_stopping()


def test_the_most_urgent_comes_first():
    faults = [FAULT.names[one.fault] for one in Water().conditions.stopping]
    assert faults == ["leak", "battery_flat", "hull_pressure", "too_deep", "depth_unknown"]
