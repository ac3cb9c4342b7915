"""When a condition begins and ends, and when it stops the robot. A step is 10 ms."""

import pytest

from eelfw.core.can import codes
from eelfw.core.head.condition import Condition


def observe(condition, story):
    """A mark for each step: `#` is so, and `.` is not. Return its presence in the same marks."""
    marks = ""
    for mark in story:
        condition.observe(mark == "#")
        marks += "#" if condition.is_present else "."
    return marks


def rescued(level=100, **options):
    """It began, stopped the robot, and is now overridden."""
    condition = Condition(10, **options)
    condition.level = level
    observe(condition, "#")
    assert condition.should_stop(is_degraded=False)
    return condition


def stops_at(condition, level):
    condition.level = level
    return condition.should_stop(is_degraded=True)


def test_it_begins_absent_and_is_no_fault_unless_it_is_given_one():
    condition = Condition(30)
    assert (condition.is_present, condition.level, condition.fault) == (False, 0, codes.FAULT_NONE)
    assert not condition.should_stop(is_degraded=True)
    assert Condition(30, codes.FAULT_LEAK).fault == codes.FAULT_LEAK


@pytest.mark.parametrize(
    "story, presence",
    [("###...###", "..###...#"), ("##.##.####..#..#...", "........##########.")],
)
def test_it_changes_only_after_its_delay_on_end(story, presence):
    assert observe(Condition(30), story) == presence


def test_one_change_ends_a_stuck_reading_and_the_delay_begins_again():
    condition, presence = Condition(30), []
    for is_same in (1, 1, 1, 1, 0, 1, 1, 1):
        condition.observe_stuck(bool(is_same))
        presence.append(condition.is_present)
    assert presence == [0, 0, 1, 1, 0, 0, 0, 1]


@pytest.mark.parametrize("is_degraded", [False, True])
def test_it_stops_the_robot_each_time_that_it_begins_and_only_then(is_degraded):
    condition, stops = Condition(10), []
    for level, mark in enumerate("##..##"):
        condition.level = level
        observe(condition, mark)
        stops.append(condition.should_stop(is_degraded))
    assert stops == [1, 0, 0, 0, 1, 0]


@pytest.mark.parametrize("options, most", [({"tolerance": 20}, 120), ({}, 100)])
def test_a_rescue_allows_it_to_get_worse_by_its_tolerance_and_no_more(options, most):
    condition = rescued(**options)
    assert [stops_at(condition, level) for level in (100, most, most + 1)] == [0, 0, 1]


def test_worse_counts_from_the_best_that_the_rescue_has_reached():
    condition = rescued(tolerance=20)
    assert [stops_at(condition, level) for level in (60, 80, 81)] == [0, 0, 1]


def test_a_second_rescue_counts_from_where_it_begins():
    condition = rescued(tolerance=20)
    assert stops_at(condition, 150)
    assert not condition.should_stop(is_degraded=False)
    assert [stops_at(condition, level) for level in (170, 171)] == [0, 1]


def test_an_overridden_condition_may_come_and_go_at_its_limit():
    condition = rescued(tolerance=20)
    observe(condition, ".")
    assert not stops_at(condition, 500)  # It is not present, so that is no worse.
    observe(condition, "#")
    assert not stops_at(condition, 100)


def test_an_override_ends_with_its_swim():
    condition = rescued()
    observe(condition, ".")
    assert not condition.should_stop(is_degraded=False)
    observe(condition, "#")
    assert stops_at(condition, 100)


def test_every_field_exists_from_the_start_as_compiled_code_needs():
    assert vars(rescued()).keys() == vars(Condition(10)).keys()
