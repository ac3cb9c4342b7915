"""The roll call before arming, and what the boards remember across a power cycle."""

import pytest

from eelbot.protocol.choices import FAULT, RESET
from support.pool import CRUISE, Pool, decoded


def remembered(pool, board):
    identity = {
        name: values[-1] for name, values in decoded(pool.frames, f"Identity{board:02d}").items()
    }
    return (
        FAULT.names[identity["stored_fault"]],
        identity["stored_node"],
        identity["stored_motor"],
        RESET.names[identity["stored_reset"]],
        RESET.names[identity["reset"]],
    )


def test_the_first_cause_outlives_its_consequences_and_a_power_cycle():
    faults = [
        {"t_s": 4, "kind": "motor_jam", "vertebra": 6, "motor": 2},
        {"t_s": 5, "kind": "node_hang", "node": 5},
        {"t_s": 6, "for_s": 1, "kind": "leak"},
    ]
    pool = Pool(fault=faults).run_to(10)
    status = decoded(pool.frames, "HeadStatus")
    assert (FAULT.names[status["fault"][-1]], status["fault_node"][-1]) == ("motor_jam", 3)
    assert remembered(pool, 5)[-1] == "watchdog"
    pool.simulation.power_cycle()
    assert pool.run_to(12).state == "unhomed"
    assert remembered(pool, 0) == remembered(pool, 3) == ("motor_jam", 3, 5, "power_on", "power_on")
    assert remembered(pool, 5) == ("watchdog", 5, 0, "watchdog", "power_on")
    assert remembered(pool, 1)[0] == "none"


@pytest.mark.parametrize("clears, cause", [([], "leak"), ([6.5], "head_reset")])
def test_a_reset_replaces_the_first_cause_only_once_that_is_cleared(clears, cause):
    at = [CRUISE, *({"t_s": t_s, "action": "clear"} for t_s in clears)]
    faults = [{"t_s": 1, "for_s": 1, "kind": "leak"}, {"t_s": 7, "kind": "head_reset"}]
    pool = Pool(at, faults, {"vertebrae": 4}).run_to(12)
    pool.simulation.power_cycle()
    assert remembered(pool.run_to(13), 0) == (cause, 0, 0, "hard", "power_on")


def test_nodes_that_have_lost_bus_1_for_good_remember_why():
    pool = Pool(fault=[{"t_s": 1, "kind": "bus_cut", "bus": 1}], robot={"vertebrae": 4}).run_to(4)
    assert remembered(pool, 2)[0] == "bus1_lost"


def test_a_write_to_flash_loses_neither_the_time_nor_an_arm():
    at = [CRUISE, {"t_s": 4, "action": "clear"}]
    pool = Pool(at, [{"t_s": 2, "for_s": 0.2, "kind": "leak"}]).run_to(6)
    while not pool.world.slots[0].flash.writes:
        pool.run_to(pool.world.now_ms / 1000 + 0.005)
    assert (pool.act("arm").run_to(8).state, pool.refusals) == ("armed", [])
    assert pool.world.recorder.sync_error_ms < 0.2


def other_firmware(slot):
    slot.io.firmware_digest ^= 1


def other_robot(slot):
    slot._settings["yaw_stop_mdeg"] = 25_000


def spoiled_flash(slot):
    slot.flash.pages[:2] = [b"rubbish"] * 2


@pytest.mark.parametrize(
    "spoil, refusal",
    [
        (other_firmware, "firmware_differs"),
        (other_robot, "settings_differ"),
        (spoiled_flash, "settings_lost"),
    ],
)
def test_a_node_that_is_not_as_it_should_be_is_named(spoil, refusal):
    pool = Pool([])
    spoil(pool.world.slots[4])
    pool.simulation.power_cycle()
    pool.run_to(2).act("home")
    assert [(r["name"], r["source"]) for r in pool.journal.refusals] == [(refusal, "node 4")]
    assert pool.last_drive_s(3) is None


def test_a_missing_node_is_named():
    pool = (
        Pool([], [{"kind": "node_reset", "node": 4, "for_s": 100}])
        .run_to(1)
        .act("clear")
        .act("arm")
    )
    assert [(r["name"], r["source"]) for r in pool.journal.refusals] == [("node_missing", "node 4")]
