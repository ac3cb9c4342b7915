"""Updates of a simulated robot, in its own time."""

import dataclasses
import itertools
import json
import random

import pytest

from eelbot import EelError, InputError
from eelbot.deploy.bundle import ROLES, role_of
from eelbot.deploy.bundle_folder import write_bundle
from eelbot.live.settings.client import SettingsClient
from eelbot.live.settings.names import select, settings_of
from eelbot.model.robot.settings import board_settings
from eelbot.sim.electronics.board import PAGE_WRITE_NS
from eelfw.core.can import codes
from eelfw.core.settings import HeadSettings, MotorSettings, NodeSettings
from eelfw.service.flash import Flash
from eelfw.service.settings import StoredSettings
from eelfw.service.slots import SLOT_PAGES, Slots
from support import live
from support.pool import CRUISE
from support.shell import eel_here, one_line
from support.updating import OLD, Workbench, real_bundle, small_bundle

pytestmark = pytest.mark.slow
PAGE_WRITE_MS = round(PAGE_WRITE_NS / 1e6)
SMALL = {"vertebrae": 4}


class Killed(Exception):
    pass


def old_robot(robot=SMALL, **options):
    bench = Workbench(robot, **options)
    bench.install(small_bundle(version=OLD))
    bench.power_cycle()
    return bench


def results(boards):
    return [board.result for board in boards]


def when(bench, step, condition, action):
    def check():
        if step in bench.steps_ms and condition():
            bench.on_exchange = lambda: None
            action()

    bench.on_exchange = check


def is_half_written(bench):
    """Node 2, of an old robot."""
    return any(bench.world.mcus[2].flash.pages[6 : 6 + SLOT_PAGES])


def kill():
    raise Killed


def arm(bench):
    """Return the refusals."""
    simulation = bench.simulation
    simulation.is_piloted, earlier = True, len(simulation.timeline.refusals)
    for action in (None, "zero", "arm"):
        if action:
            simulation.pilot.act(action, bench.world.now_ms / 1000)
        bench.exchange([], 0.6)
    simulation.is_piloted = False
    return [refusal["name"] for refusal in simulation.timeline.refusals[earlier:]]


def test_thirteen_boards_take_under_a_minute_of_robot_time_with_frames_lost():
    bench, bundle = Workbench({"vertebrae": 24}, loss=0.05), real_bundle(24)
    assert results(bench.update(bundle)) == ["updated"] * 13
    assert bench.world.now_ms < 60_000
    for node, slot in enumerate(bench.world.mcus):
        assert bundle.image(role_of(node)) in b"".join(slot.flash.pages)
    assert bench.running_digests() == [bundle.digest] * 13


@pytest.fixture(scope="module")
def filmed():
    """One update of seven calibrated boards: their pages before it, and every write in it."""
    bench, bundle = Workbench({}), real_bundle(12)
    for version in (OLD + 1, OLD):  # The idle slot holds an older version still.
        bench.install(dataclasses.replace(bundle, version=version))
    bench.power_cycle()
    known = settings_of(bench.robot)
    offsets = [*select(known, "v*.q1.zero_offset_deg"), *select(known, "fin.port.zero_offset_deg")]
    SettingsClient(bench).write({setting: 100 + setting.node for setting in offsets})
    before, writes = [list(slot.flash.pages) for slot in bench.world.mcus], []
    for node, slot in enumerate(bench.world.mcus):

        def write(page, data, node=node, write=slot.flash.write):
            writes.append((bench.world.now_ms, node, page, data))
            write(page, data)

        slot.flash.write = write
    start_ms = bench.world.now_ms
    assert results(bench.update(bundle)) == ["updated"] * 7
    return bench, before, writes, range(start_ms, bench.world.now_ms)


def flashes_after_cut(filmed, seed):
    """A third of the cuts fall anywhere, a third in any write, and a third in a record's."""
    (_, before, writes, span_ms), chance = filmed, random.Random(seed)
    cut_ms = chance.choice(span_ms)
    if seed % 3:
        starts_ms = [t_ms for t_ms, _, page, _ in writes if seed % 3 == 1 or page < 6]
        cut_ms = chance.choice(starts_ms) + chance.randrange(PAGE_WRITE_MS)
    flashes = [Flash() for _ in before]
    for flash, pages in zip(flashes, before, strict=True):
        flash.pages = list(pages)
    for t_ms, node, page, data in itertools.takewhile(lambda write: write[0] <= cut_ms, writes):
        if cut_ms < t_ms + PAGE_WRITE_MS:
            half_erased = bytes(b | chance.getrandbits(8) for b in flashes[node].read(page))
            data = chance.choice([half_erased, b"", data[: chance.randrange(len(data))]])
        flashes[node].write(page, data)
    return flashes


def booted_versions(flashes):
    boards = [Slots(flash, ROLES[role_of(node)]) for node, flash in enumerate(flashes)]
    return [slots.version(slots.choose(True)[0]) for slots in boards]


def test_seven_boards_take_under_a_minute_of_robot_time_and_then_arm(filmed):
    bench, _, _, span_ms = filmed
    assert len(span_ms) < 60_000
    assert bench.confirmed_versions() == [real_bundle(12).version] * 7
    assert arm(bench) == [] and bench.simulation.timeline.state == "armed"


def test_after_200_power_cuts_every_board_has_the_old_or_the_new_and_its_calibration(filmed):
    robot, new, outcomes = filmed[0].robot, real_bundle(12).version, set()
    defaults = [board_settings(robot, node) for node in range(7)]
    for seed in range(200):
        flashes = flashes_after_cut(filmed, seed)
        outcomes.add(frozenset(booted_versions(flashes)))
        for node, (settings, motors) in enumerate(defaults):
            board = (NodeSettings if node else HeadSettings)(settings)
            StoredSettings(flashes[node], board, wiring := [MotorSettings(m) for m in motors])
            assert wiring[0].zero_offset_mdeg == 100 + node, seed
    assert outcomes == {frozenset(versions) for versions in ([OLD], [new], [OLD, new])}


@pytest.mark.parametrize("versions", [1, 2], ids=["torn_slot", "mixed"])
def test_a_rerun_finishes_what_a_power_cut_left(filmed, versions):
    seeds = itertools.count(versions, 3)
    seed = next(
        s for s in seeds if len(set(booted_versions(flashes_after_cut(filmed, s)))) == versions
    )
    bench, bundle = Workbench({}), real_bundle(12)
    for slot, flash in zip(bench.world.mcus, flashes_after_cut(filmed, seed), strict=True):
        slot.flash.pages = flash.pages
    bench.power_cycle()
    expected = ["updated" if d == OLD & 0xFFFF else "unchanged" for d in bench.running_digests()]
    assert results(bench.update(small_bundle(6, bundle.version))) == expected
    assert bench.confirmed_versions() == [bundle.version] * 7


def test_mixed_versions_refuse_to_arm_and_only_the_odd_board_is_written():
    bench, bundle = Workbench(SMALL), small_bundle()
    bench.install(bundle)
    bench.install(small_bundle(version=OLD), [2])
    bench.power_cycle()
    for firmware in (bench.world.head, *bench.world.nodes):
        firmware.zero()
    assert arm(bench) == ["firmware_differs"] * 2
    slots_before = [slot.flash.pages[6:] for slot in bench.world.mcus[:2]]
    assert results(bench.update(bundle)) == ["unchanged", "unchanged", "updated"]
    assert [slot.flash.pages[6:] for slot in bench.world.mcus[:2]] == slots_before
    assert arm(bench) == [] and bench.simulation.timeline.state == "armed"


@pytest.mark.parametrize(
    "at, options, cause",
    [
        ([CRUISE], {}, "armed, homing or easing"),
        ([{"action": "home"}], {}, "armed, homing or easing"),
        ([CRUISE, {"t_s": 1, "action": "disarm"}], {}, "armed, homing or easing"),
        ([], {"fault": [{"kind": "node_reset", "node": 1, "for_s": 99}]}, "^node 1: not heard"),
    ],
    ids=["armed", "homing", "easing", "missing_node"],
)
def test_a_refusal_restarts_nothing_and_writes_nothing(at, options, cause):
    bench = Workbench(SMALL, at=at, **options)
    with pytest.raises(EelError, match=cause):
        bench.update(small_bundle())
    bench.exchange([], 0.5)
    assert not any(page for slot in bench.world.mcus for page in slot.flash.pages[4:6])
    assert bench.world.head.uptime_ms > bench.world.now_ms


def test_another_operator_on_the_bus_is_a_refusal():
    bench = Workbench(SMALL)
    pilot, external = bench.simulation.pilot, bench.simulation.external_frames
    bench.on_exchange = lambda: [external.offer(2, frame) for frame in pilot.frames(0)]
    with pytest.raises(EelError, match="another operator"):
        bench.update(small_bundle())


def test_a_bundle_for_another_robot_or_processor_is_refused():
    bench = old_robot()
    with pytest.raises(InputError, match="built for 1 node, but the robot has a node 2"):
        bench.update(small_bundle(nodes=1))
    (alien := small_bundle()).files["head"]["k.mpy"] = b"M\x06" + bytes([2 << 2 | 3, 31])  # for x64
    with pytest.raises(InputError, match=r"built for x64 \(.mpy 6.3\), but head runs armv7emsp"):
        bench.update(alien)
    bench.exchange([], 3)
    assert bench.confirmed_versions() == [OLD] * 3 and not bench.simulation.backends[0]._updater


@pytest.mark.parametrize(
    "options",
    [{"through": "adapter"}, {"robot": {"boards": {"link_baud": 57_600}}}],
    ids=["adapter", "slow_link"],
)
def test_other_ways_in(options):
    bench = Workbench(**{"robot": SMALL, "loss": 0.05} | options)
    assert set(results(bench.update(small_bundle(bench.robot.nodes)))) == {"updated"}


@pytest.mark.parametrize("step", ["sending", "trying"])
def test_a_rerun_follows_at_once_on_a_killed_one(step):
    bench, bundle = old_robot(), small_bundle()
    is_on_trial = lambda: bench.running_digests() == [bundle.digest] * 3  # noqa: E731
    when(bench, step, is_on_trial if step == "trying" else lambda: is_half_written(bench), kill)
    with pytest.raises(Killed):
        bench.update(bundle)
    assert bench.confirmed_versions() == [OLD] * 3
    assert results(bench.update(bundle)) == ["updated"] * 3


@pytest.mark.parametrize(
    "node, expected",
    [(1, ["kept_old", "failed", "kept_old"]), (0, ["failed", "kept_old", "kept_old"])],
)
def test_if_one_board_fails_its_trial_all_fall_back(node, expected):
    bench, bundle = old_robot(), small_bundle()
    world = bench.world

    def crash():
        world.boards[node].reset(codes.RESET_WATCHDOG, world.now_ms * 1e6)

    when(bench, "trying", lambda: bench.running_digests()[node] == bundle.digest, crash)
    boards = bench.update(bundle)
    assert results(boards) == expected and boards[node].cause == "it did not come up on trial"
    assert bench.confirmed_versions() == [OLD] * 3
    assert [board.digest for board in boards] == bench.running_digests() == [OLD & 0xFFFF] * 3


def test_a_node_that_dies_in_the_transfer_is_named_and_none_is_switched():
    bench = old_robot()
    world = bench.world
    when(
        bench,
        "sending",
        lambda: is_half_written(bench),
        lambda: world.boards[2].can2.set_broken(True),
    )
    assert results(bench.update(small_bundle())) == ["kept_old", "kept_old", "failed"]
    assert bench.confirmed_versions() == [OLD] * 3


def test_the_command_updates_a_robot_behind_a_port(tmp_path):
    write_bundle(bundle := small_bundle(), tmp_path / "bundle", False)
    with live.LiveSimulation(speed=3) as sim:
        result = eel_here("update", *sim.options, "--bundle", tmp_path / "bundle", "--json")
    assert (result.returncode, result.stderr) == (0, "")
    summary = json.loads(result.stdout)
    assert (summary["version"], summary["ok"]) == ("0e300e30", True)
    assert [board["result"] for board in summary["boards"]] == ["updated"] * 3
    assert [slot.io.firmware_digest for slot in sim.world.mcus] == [bundle.digest] * 3


def test_the_command_never_guesses_a_port():
    assert "name the robot" in one_line(eel_here("update"), 2)
