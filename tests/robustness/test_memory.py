"""The roll call before arming, and what the boards remember across a power cycle."""

import pytest

from eelbot.protocol.choices import FAULT, RESET
from eelfw.service.store import Store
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


def writes(pool):
    return [slot.flash.writes for slot in pool.world.mcus]


def test_a_flat_battery_is_shown_at_once_but_stored_only_once_it_is_cleared():
    faults = [{"t_s": 1, "for_s": 1, "kind": "low_battery"}]
    pool = Pool(fault=faults, robot={"vertebrae": 2}).run_to(2)
    assert remembered(pool, 0)[0] == "battery_flat"
    assert writes(pool.run_to(8)) == [0, 0]
    assert writes(pool.act("clear").run_to(9)) == [1, 0]
    pool.simulation.power_cycle()
    assert remembered(pool.run_to(11), 0)[0] == "battery_flat"
    assert writes(pool) == [1, 0]


def test_a_fault_goes_to_flash_a_second_after_the_supply_has_recovered():
    faults = [{"t_s": 1, "for_s": 2, "kind": "low_battery"}, {"t_s": 2, "kind": "leak", "node": 1}]
    pool = Pool([], faults, {"vertebrae": 2})
    assert writes(pool.run_to(3.95))[1] == 0
    assert writes(pool.run_to(4.1))[1] == 1


def test_a_fault_that_never_reached_flash_outlasts_a_reset_but_not_the_power():
    faults = [{"t_s": 1, "for_s": 1, "kind": "low_battery"}, {"t_s": 3, "kind": "head_reset"}]
    pool = Pool([], faults, {"vertebrae": 2}).run_to(9)
    assert remembered(pool, 0) == ("battery_flat", 0, 0, "hard", "hard")
    pool.simulation.power_cycle()
    assert remembered(pool.run_to(10), 0)[0] == "none"


@pytest.mark.parametrize("ending", [[], [0], [1]], ids=["latched", "cleared", "crashed"])
def test_a_record_of_release_0_1_is_read_and_not_written_again(ending):
    pool = Pool([], robot={"vertebrae": 2})
    record = [FAULT.names.index("motor_jam"), 1, 5, RESET.names.index("hard"), *ending]
    Store(pool.world.mcus[1].flash, 2).save(record)
    pool.simulation.power_cycle()
    assert remembered(pool.run_to(3), 1) == ("motor_jam", 1, 5, "hard", "power_on")
    assert writes(pool) == [0, 1]


def test_nodes_that_have_lost_bus_1_for_good_remember_why():
    pool = Pool(fault=[{"t_s": 1, "kind": "bus_cut", "bus": 1}], robot={"vertebrae": 4}).run_to(4)
    assert remembered(pool, 2)[0] == "bus1_lost"


def test_a_write_to_flash_loses_neither_the_time_nor_an_arm():
    at = [CRUISE, {"t_s": 4, "action": "clear"}]
    pool = Pool(at, [{"t_s": 2, "for_s": 0.2, "kind": "leak"}]).run_to(6)
    while not pool.world.mcus[0].flash.writes:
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
    spoil(pool.world.mcus[4])
    pool.simulation.power_cycle()
    pool.run_to(2).act("home")
    assert [(r["name"], r["source"]) for r in pool.timeline.refusals] == [(refusal, "node 4")]
    assert pool.last_drive_s(3) is None


def test_a_missing_node_is_named():
    pool = (
        Pool([], [{"kind": "node_reset", "node": 4, "for_s": 100}])
        .run_to(1)
        .act("clear")
        .act("arm")
    )
    assert [(r["name"], r["source"]) for r in pool.timeline.refusals] == [
        ("node_missing", "node 4")
    ]
