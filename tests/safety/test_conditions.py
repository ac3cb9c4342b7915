"""The head's own sensors: each limit and each delay, one step either side."""

import pytest

from eelfw.core.can import codes
from eelfw.core.head.conditions import Conditions
from eelfw.core.ports import Io, Sensors
from eelfw.core.settings import HeadSettings
from safety.bench import HEAD

LIMITS = {
    "battery_nominal_mv": 37_000,  # ten cells
    "cell_warn_mv": 3500,
    "cell_flat_mv": 3250,
    "hull_low_pa": 2000,
    "hull_high_pa": 12_000,
    "depth_limit_mm": 20_000,
    "depth_zero_mm": 0,
}
NAMES = "leak battery_flat hull_pressure too_deep battery_low depth_stuck heading_stuck"


class Water:
    def __init__(self):
        self.io, self.sensors = Io(), Sensors()
        self.settings = HeadSettings(HEAD | LIMITS)
        self.conditions = Conditions(self.io, self.sensors, self.settings)
        self._noise = 0

    def last(self, ms, supply_mv=37_000, is_wet=False, is_node_wet=False, **readings):
        """Return the conditions after that long. Readings that are not given stay healthy."""
        self.io.is_wet = is_wet
        for _ in range(ms // 10):
            self._noise ^= 1
            live = {"depth_mm": 900 + self._noise, "heading_udeg": 5 + self._noise, "hull_pa": 7000}
            vars(self.sensors).update(live | readings)
            self.conditions.step(supply_mv, is_node_wet)
        return {name for name in NAMES.split() if getattr(self.conditions, name).is_present}


def test_a_head_without_a_hull_sensor_ignores_that_reading():
    water = Water()
    assert water.last(200, hull_pa=0, has_hull_sensor=False) == set()
    assert water.last(200, hull_pa=0, has_hull_sensor=True) == {"hull_pressure"}


def test_depth_counts_from_the_stored_zero():
    water = Water()
    water.settings.depth_zero_mm = -300
    assert water.last(200, depth_mm=19_700) == set()
    assert water.last(200, depth_mm=19_701) == {"too_deep"}


@pytest.mark.parametrize(
    "name, delay_ms, reading, good, bad",
    [
        ("leak", 50, "is_wet", False, True),
        ("leak", 50, "is_node_wet", False, True),
        ("battery_low", 100, "supply_mv", 35_000, 34_999),
        ("battery_flat", 300, "supply_mv", 32_500, 32_499),
        ("hull_pressure", 100, "hull_pa", 2000, 1999),
        ("hull_pressure", 100, "hull_pa", 12_000, 12_001),
        ("too_deep", 100, "depth_mm", 20_000, 20_001),
    ],
)
def test_a_condition_comes_and_goes_after_its_delay(name, delay_ms, reading, good, bad):
    recovered = {reading: 35_000 if name == "battery_flat" else good}
    water, good, bad = Water(), {reading: good}, {reading: bad}
    assert name not in water.last(delay_ms, **good)
    assert name not in water.last(delay_ms - 10, **bad)
    assert name not in water.last(10, **good)  # The count starts again.
    assert name not in water.last(delay_ms - 10, **bad)
    assert water.last(10, **bad) - {"battery_low"} == {name} - {"battery_low"}
    assert name in water.last(delay_ms - 10, **recovered)
    assert name not in water.last(10, **recovered)


def test_a_healthy_robot_has_no_condition():
    water = Water()
    assert water.last(0) == set()
    assert water.last(1000) == set()


def test_a_battery_that_collapses_still_warns_first():
    water = Water()
    assert water.last(290, supply_mv=20_000) == {"battery_low"}
    assert water.last(10, supply_mv=20_000) == {"battery_low", "battery_flat"}


def test_a_flat_battery_stays_flat_until_it_is_no_longer_low():
    water = Water()
    assert "battery_flat" in water.last(300, supply_mv=32_499)
    assert "battery_flat" in water.last(1000, supply_mv=34_999)
    assert not water.last(300, supply_mv=35_000)


def test_new_limits_apply_at_once():
    water = Water()
    water.settings.depth_limit_mm, water.settings.battery_nominal_mv = 500, 44_400
    assert water.last(100, supply_mv=42_000) == {"too_deep"}
    assert water.last(100, supply_mv=41_999) == {"too_deep", "battery_low"}


@pytest.mark.parametrize(
    "name, reading", [("depth_stuck", "depth_mm"), ("heading_stuck", "heading_udeg")]
)
def test_a_reading_is_stuck_after_half_a_second_and_alive_after_one_change(name, reading):
    water = Water()
    assert water.last(490, **{reading: 0}) == set()  # Its driver never started.
    assert water.last(10, **{reading: 0}) == {name}
    assert water.last(600, is_wet=True, **{reading: 0}) == {name, "leak"}
    assert water.last(10, is_wet=True, **{reading: 70}) == {"leak"}
    assert water.last(490, **{reading: 70}) == set()
    assert water.last(10, **{reading: 70}) == {name}
    assert water.last(10, **{reading: 69}) == set()


def test_four_conditions_stop_the_robot_and_each_has_a_bit_and_a_fault():
    troubles = [
        (codes.FAULT_LEAK, {"is_wet": True}),
        (codes.FAULT_BATTERY_FLAT, {"supply_mv": 30_000}),
        (codes.FAULT_HULL_PRESSURE, {"hull_pa": 0}),
        (codes.FAULT_TOO_DEEP, {"depth_mm": 90_000}),
    ]
    assert [one.fault for one in Water().conditions.stopping] == [fault for fault, _ in troubles]
    for bits in range(16):
        water, readings = Water(), {"heading_udeg": 0}
        for place, (_, trouble) in enumerate(troubles):
            readings |= trouble if bits >> place & 1 else {}
        assert "heading_stuck" in water.last(500, **readings)
        assert water.conditions.stopping_bits() == bits
