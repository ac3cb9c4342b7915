"""A pack of ten cells with a quarter of an ohm: flat, low, or only sagging."""

import pytest

from eelfw.core.can import codes
from eelfw.core.head.battery import Battery
from eelfw.core.ports import Sensors
from eelfw.core.settings import HeadSettings
from safety.bench import HEAD

PACK = {
    "battery_nominal_mv": 37_000,
    "battery_mohm": 250,
    "battery_range_ma": 32_768,  # half a milliampere a step
    "cell_warn_mv": 3500,
    "cell_flat_mv": 3250,
}


class Pack:
    def __init__(self, **changes):
        self.sensors, self.settings = Sensors(), HeadSettings(HEAD | PACK | changes)
        self.battery = Battery(self.sensors, self.settings)

    def last(self, ms, supply_mv, amperes=0):
        """Return what it shows after that long at that voltage on its terminals."""
        battery, self.sensors.battery_adc = self.battery, round(2000 * amperes)
        for _ in range(ms // 10):
            battery.step(supply_mv)
        shown = battery.low.is_present, battery.flat.is_present, battery.is_sagging
        return " ".join(name for name, so in zip(("low", "flat", "sag"), shown, strict=True) if so)


def test_a_full_pack_shows_nothing_and_tells_its_current():
    pack = Pack()
    assert pack.last(0, 0) == pack.last(500, 40_000, amperes=7) == ""
    assert pack.battery.current_ma() == 7000


@pytest.mark.parametrize("amperes", [0, 4, 8])
def test_it_is_low_after_100_ms_by_the_voltage_that_it_would_have_at_rest(amperes):
    pack, edge_mv = Pack(), 35_000 - 250 * amperes
    assert pack.last(500, edge_mv, amperes) == pack.last(90, edge_mv - 1, amperes) == ""
    assert pack.last(10, edge_mv - 1, amperes) == pack.last(90, edge_mv, amperes) == "low"
    assert pack.last(10, edge_mv, amperes) == ""


def test_ten_amperes_through_an_ohm_explain_ten_volts():
    assert Pack(battery_mohm=1000).last(100, 25_000, amperes=10) == "sag"
    assert Pack(battery_mohm=1000).last(100, 24_999, amperes=10) == "low sag"


@pytest.mark.parametrize("amperes", [0, 4])
def test_it_is_flat_after_300_ms_if_twice_its_resistance_cannot_explain_the_voltage(amperes):
    pack, edge_mv = Pack(), 32_500 - 500 * amperes
    shown = "low sag" if amperes else "low"
    assert pack.last(1000, edge_mv, amperes) == pack.last(290, edge_mv - 1, amperes) == shown
    assert pack.last(10, edge_mv - 1, amperes) == "low flat"
    assert pack.battery.flat.fault == codes.FAULT_BATTERY_FLAT


@pytest.mark.parametrize("reading, shown", [(65_279, "low flat"), (65_280, "sag"), (65_535, "sag")])
def test_a_current_past_the_sensors_range_may_explain_any_sag(reading, shown):
    assert Pack(battery_mohm=50).last(1000, 25_000, reading / 2000) == shown


def test_a_low_pack_stays_low_while_the_current_is_past_the_sensors_range():
    pack = Pack()
    assert pack.last(100, 34_000) == pack.last(1000, 34_000, 32.7) == "low"


def test_a_flat_pack_under_load_is_not_sagging():
    assert Pack().last(300, 20_000, amperes=10) == "low flat"


def test_a_flat_pack_stays_flat_until_it_is_no_longer_low():
    pack = Pack()
    assert pack.last(300, 20_000) == pack.last(1000, 34_999) == "low flat"
    assert pack.last(290, 35_000) == "flat"
    assert pack.last(10, 35_000) == ""


def test_a_sag_shows_at_once_and_ends_with_its_load():
    pack = Pack()
    assert pack.last(10, 32_499, amperes=14) == "sag"
    assert pack.last(10, 32_500, amperes=14) == ""


def test_the_cut_of_the_current_deepens_in_a_deep_sag_and_fades_16_times_as_slowly():
    pack, seen = Pack(), []
    assert not pack.battery.is_overloaded
    for ms, supply_mv in ((50, 30_000), (50, 29_999), (150, 36_000), (10, 36_000), (640, 36_000)):
        pack.last(ms, supply_mv, amperes=14)
        seen.append(pack.battery.cut.steps())
    assert seen == [0, 5, 5, 4, 0]


def test_a_shallow_sag_is_an_overload_after_4_s_without_a_break():
    pack = Pack()
    for _ in range(2):
        for ms, is_overloaded in ((3990, False), (10, True), (10, True)):
            pack.last(ms, 32_000, amperes=14)
            assert pack.battery.is_overloaded == is_overloaded
        pack.last(10, 36_000)


def test_a_flat_pack_is_not_overloaded_so_that_a_rescue_has_its_current():
    pack = Pack()
    assert pack.last(5000, 20_000, amperes=10) == "low flat" and pack.battery.cut.steps() == 0


@pytest.mark.parametrize("mohm, shown", [(250, ""), (255, "sag")])
def test_a_sag_of_50_mv_a_cell_is_too_little_to_slow_the_wave_for(mohm, shown):
    assert Pack(battery_mohm=mohm).last(10, 32_400, amperes=2) == shown


def test_a_sag_of_ten_seconds_is_a_flat_pack_whatever_the_current_says():
    pack = Pack()
    assert pack.last(10_280, 32_000, amperes=10) == "low sag"
    assert pack.last(10, 32_000, amperes=10) == "low flat"


def test_sags_with_pauses_between_them_never_add_up():
    pack = Pack()
    for _ in range(2):
        assert pack.last(9990, 32_000, amperes=14) == "sag"
        assert pack.last(10, 35_500) == ""


def test_a_long_sag_that_ends_just_in_time_is_no_flat_pack():
    pack = Pack()
    assert pack.last(10_000, 32_000, amperes=14) == "sag"
    assert pack.last(1000, 35_500) == ""


def test_time_spent_flat_does_not_count_against_a_fresh_pack():
    pack = Pack()
    assert pack.last(11_000, 30_000) == "low flat"
    assert pack.last(300, 36_000) == ""
    assert pack.last(1000, 32_000, amperes=14) == "sag"


def test_the_limits_are_for_each_cell_and_apply_at_once():
    pack = Pack()
    assert pack.last(100, 41_999) == ""
    pack.settings.battery_nominal_mv = 44_400  # twelve cells
    assert pack.last(100, 42_000) == ""
    assert pack.last(100, 41_999) == "low"


@pytest.mark.parametrize(
    "ms, supply_mv, amperes, stops",
    [
        (8000, 30_500, 0, False),
        (8000, 30_490, 0, True),
        (8000, 29_500, 4, False),  # The swim's own load is no worse.
        (1780, 30_400, 0, False),  # 150 of 160 mV take 0.64 s times ln 16 to show.
        (1810, 30_400, 0, True),
    ],
)
def test_a_rescue_may_take_150_mv_more_from_each_cell(ms, supply_mv, amperes, stops):
    pack = Pack()
    pack.last(8000, 32_000)
    assert pack.battery.flat.should_stop(is_degraded=False)
    pack.last(ms, supply_mv, amperes)
    assert pack.battery.flat.should_stop(is_degraded=True) == stops
