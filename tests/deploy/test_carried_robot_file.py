"""`eel update` and `eel flash` keep the robot's file, and settle its stored settings."""

import contextlib
import json
import tarfile

import pytest
import tomli_w

from eelbot import load_robot
from eelbot.deploy import bundle as bundles
from eelbot.deploy.bundle_folder import read_bundle
from eelbot.deploy.modules import firmware_sources
from eelbot.deploy.update import procedure
from eelbot.live import requests
from eelbot.live.settings.client import SettingsClient
from eelbot.live.settings.flash import FlashReader
from eelbot.live.settings.names import parse
from eelbot.live.transport.address import Address
from eelbot.model.robot.carried import own_pin_text
from eelbot.sim.virtual import native_arch
from eelfw.service.store import Store
from support.flashed import FileFlash, flashed, slots_of, virtual_bundle
from support.paths import ROOT
from support.shell import eel_here, one_line
from support.updating import Workbench
from support.virtual import InstrumentedBoard

pytestmark = pytest.mark.slow

OWN = {"vertebrae": 4, "limits": {"depth_m": 6}, "motors": {"encoder_sign": -1}}
SHALLOW = OWN | {"limits": {"depth_m": 4}}
PINS = firmware_sources()["eelfw.boards.pins.nucleo_g474re"].replace("20_000", "25_000")
# Of release 0.1's boards. Its file had the defaults; this changes two of the four that are stored.
RELEASED = ["v01.q2.kp_v_per_rad", "v02.q3.zero_offset_deg", "limits.depth_m", "depth_zero_m"]
CHANGED = {"vertebrae": 2, "limits": {"depth_m": 4}, "motors": {"kp_v_per_rad": 3000}}


class Killed(Exception):
    pass


def kill(*_):
    raise Killed


@pytest.fixture
def reach(monkeypatch):
    """`eel update` then reaches that robot, and runs in its time."""

    def reach(*arguments, **options):
        bench = Workbench(*arguments, **options)
        monkeypatch.setattr(Address, "open", lambda *_: contextlib.nullcontext())
        monkeypatch.setattr(requests, "WireConnection", lambda _: bench)
        return bench

    return reach


@pytest.fixture
def file_of(tmp_path):
    def file_of(keys):
        (tmp_path / "pins.py").write_text(PINS)
        (tmp_path / "robot.toml").write_text(tomli_w.dumps(keys))
        return tmp_path / "robot.toml"

    return file_of


@pytest.fixture
def release(tmp_path):
    with tarfile.open(ROOT / "tests/specimens/0.1/virtual_boards.tar.xz") as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            (path := tmp_path / "0.1" / member.name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(archive.extractfile(member).read())
    return tmp_path / "0.1"


@pytest.fixture
def for_virtual_boards(micropython, monkeypatch):
    monkeypatch.setattr(bundles, "BOARD_ARCH", native_arch())


def update(*options):
    result = eel_here("update", "--port", "unused", *options)
    assert result.returncode == 0, result.stdout + result.stderr
    return json.loads(result.stdout) if "--json" in options else result.stdout


def results(summary):
    return [board["result"] for board in summary["boards"]]


def outcomes(summary):
    return {one["name"]: one["outcome"] for board in summary["boards"] for one in board["stored"]}


def read(bench, *names):
    return list(SettingsClient(bench).read(parse(bench.robot, names)[0]).values())


def store(bench, *words):
    SettingsClient(bench).write(parse(bench.robot, words)[1])


def act(bench, action, vertebra=0):
    """Return the refusal, if there is one."""
    simulation = bench.simulation
    simulation.is_piloted, earlier = True, len(simulation.timeline.refusals)
    bench.exchange([], 0.1)
    simulation.pilot.act(action, bench.world.now_ms / 1000, vertebra)
    bench.exchange([], 0.5)
    return next((one["name"] for one in simulation.timeline.refusals[earlier:]), None)


def test_without_a_file_the_robot_keeps_its_own_with_its_pins(reach, file_of):
    bench = reach(OWN)
    assert results(update("--json")) == ["updated"] * 3
    assert FlashReader(bench).robot(2) == load_robot(OWN) and read(bench, "depth_m") == [6]
    first = update("--json", "--robot", file_of(OWN | {"boards": {"pins": "pins.py"}}))
    assert first["differences"] == [
        {"key": "boards.pins", "robot": "nucleo_g474re", "file": "own.py"}
    ]
    assert own_pin_text(FlashReader(bench).robot()) == PINS
    uptime_ms = bench.world.head.uptime_ms - bench.world.now_ms
    again = update("--json")
    assert bench.world.head.uptime_ms - bench.world.now_ms == pytest.approx(uptime_ms, abs=5)
    assert (again["version"], results(again)) == (first["version"], ["unchanged"] * 3)


def test_a_bundle_that_was_built_without_the_file_harms_no_robot(reach, file_of, tmp_path):
    own = {"motors": {"encoder_sign": -1}}
    bench, options = reach(own), ("--bundle", tmp_path / "bundle")
    assert "for the default robot" in eel_here("build", "--out", tmp_path / "bundle").stdout
    refusal = one_line(eel_here("update", "--port", "unused", *options), 2)
    assert "is for the default robot, but the head carries another" in refusal
    result = eel_here("update", "--port", "unused", *options, "--robot", file_of(own))
    assert "motors.encoder_sign: 1 in the bundle, -1 in the file" in one_line(result, 2)
    assert FlashReader(bench).robot() == load_robot(own)
    assert "-1 on the robot, 1 in the file" in update(*options, "--robot", file_of({}))
    assert set(results(update(*options, "--json"))) == {"unchanged"}


def test_a_file_of_ports_goes_with_any_bundle_and_no_other_file_does(file_of, tmp_path):
    assert eel_here("build", "--robot", file_of(OWN), "--out", tmp_path / "bundle").returncode == 0
    ports = {"board": [{"node": 0, "port": str(tmp_path / "none")}]}
    for keys, status in (({"vertebrae": 4}, 1), (OWN, 1), (SHALLOW, 2)):  # 1: the port was tried
        options = "--bundle", tmp_path / "bundle", "--robot", file_of(keys | ports)
        assert (result := eel_here("flash", *options)).returncode == status
    assert "limits.depth_m: 6 in the bundle, 4 in the file" in result.stderr
    options = "--bundle", tmp_path / "bundle", "--head", "--port", tmp_path / "none"
    assert eel_here("flash", *options).returncode == 1


def test_a_changed_value_replaces_a_stored_one_and_the_others_are_listed(reach, file_of):
    bench = reach(OWN, loss=0.02)
    store(bench, "limits.depth_m=30", "v03.q1.kp_v_per_rad=2500")
    lines = update("--robot", file_of(SHALLOW)).splitlines()
    assert lines[1] == "  limits.depth_m: 6 on the robot, 4 in the file"
    assert lines[-3:-1] == [
        "  replaced  limits.depth_m = 30 by the file's new 4",
        "  kept      v03.q1.kp_v_per_rad = 2500 (the file has 4000)",
    ]
    assert read(bench, "depth_m", "v03.q1.kp_v_per_rad") == [4, 2500]
    update("--robot", file_of(OWN))
    assert read(bench, "depth_m") == [6]
    store(bench, "limits.depth_m=5")
    assert outcomes(update("--json", "--robot", file_of(OWN)))["limits.depth_m"] == "kept"


def test_a_cut_after_the_confirmations_leaves_the_new_value(reach, file_of, monkeypatch):
    bench = reach(OWN)
    store(bench, "limits.depth_m=30")
    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(procedure, "reconcile_settings", kill)
        update("--robot", file_of(SHALLOW))
    bench.power_cycle()
    assert read(bench, "depth_m") == [4]
    assert outcomes(update("--json")) == {"limits.depth_m": "replaced"}


def test_the_file_of_an_unfinished_trial_is_not_the_one_to_keep(reach, file_of):
    bench = reach(OWN)
    store(bench, "limits.depth_m=30")
    bench.on_exchange = lambda: bench.world.head.settings.depth_limit_mm == 4000 and kill()
    with pytest.raises(Killed):
        update("--robot", file_of(SHALLOW))
    bench.on_exchange = lambda: None
    assert outcomes(update("--json")) == {"limits.depth_m": "kept"}
    assert FlashReader(bench).robot() == load_robot(OWN) and read(bench, "depth_m") == [30]


@pytest.mark.parametrize("is_cut", [False, True])
def test_a_robot_of_release_0_1_is_compared_with_its_old_image(
    reach, file_of, release, monkeypatch, is_cut
):
    bench = reach({"vertebrae": 2})
    for slot, name in zip(bench.world.mcus, ("head", "node"), strict=True):
        slot.flash.pages = [FileFlash(release / name).read(page) for page in range(62)]
    bench.power_cycle()
    assert "give it with --robot" in one_line(eel_here("update", "--port", "unused"), 2)
    assert bench.confirmed_versions() == [read_bundle(release / "bytecode_bundle").version] * 2
    if is_cut:
        with monkeypatch.context() as patch, pytest.raises(Killed):
            patch.setattr(procedure, "reconcile_settings", kill)
            update("--robot", file_of(CHANGED))
    assert outcomes(update("--json", "--robot", file_of(CHANGED))) == {
        "limits.depth_m": "replaced",
        "sensors.depth_zero_m": "kept",
        "v01.q2.kp_v_per_rad": "replaced",
        "v02.q3.zero_offset_deg": "kept",
    }
    bench.power_cycle()
    assert read(bench, *RELEASED) == [3000, -0.25, 4, -0.12]


def test_without_a_dead_node_the_rest_swims_and_takes_it_back_later(reach, file_of):
    bench = reach(OWN)
    update()
    bench.world.boards[2].is_held = True
    bench.power_cycle()
    assert "add --without-node 2" in one_line(eel_here("update", "--port", "unused"), 1)
    summary = update("--json", "--robot", file_of(SHALLOW), "--without-node=2")
    assert (summary["ok"], results(summary)) == (True, ["updated", "updated", "left_out"])
    assert [act(bench, "zero", 1), act(bench, "zero", 2), act(bench, "arm_degraded")] == [None] * 3

    bench.world.boards[2].is_held = False
    bench.exchange([], 3)
    assert bench.running_digests()[2] != bench.running_digests()[0]
    assert bench.simulation.timeline.state == "armed" and not bench.world.swimmer.volts[8:].any()
    act(bench, "disarm")
    bench.exchange([], 4)
    assert [act(bench, "arm"), act(bench, "zero", 3)] == ["firmware_differs"] * 2
    assert [act(bench, "arm_degraded"), act(bench, "disarm")] == [None] * 2
    bench.exchange([], 4.5)
    bench.simulation.is_piloted = False
    assert results(update("--json")) == ["unchanged", "unchanged", "updated"]
    assert [act(bench, "clear"), act(bench, "zero"), act(bench, "arm")] == [None] * 3


def test_a_live_node_that_is_left_out_loses_its_zeros_so_the_rest_can_swim(reach):
    bench = reach(OWN)
    assert results(update("--json", "--without-node=1")) == ["updated", "left_out", "updated"]
    assert [act(bench, "zero", 3), act(bench, "arm_degraded")] == [None] * 2


@pytest.mark.parametrize("node, cause", [(0, "counts from 1"), (3, "has 2 nodes, so no node 3")])
def test_only_a_node_of_the_robot_can_be_left_out(reach, node, cause):
    reach(OWN)
    assert cause in one_line(eel_here("update", "--port=unused", f"--without-node={node}"), 2)


@pytest.mark.usefixtures("for_virtual_boards")
def test_a_board_is_flashed_with_its_own_file_and_then_with_a_changed_one(tmp_path, file_of):
    keys = OWN | {"boards": {"pins": str(file_of({}).with_name("pins.py"))}}
    bundle, folder = virtual_bundle(load_robot(keys)), tmp_path / "board"
    Store(FileFlash(flashed(folder, bundle, 2)), 0).save(
        [0, 1, 4000, 0, 1, 2500, 8, 1, 0, 8, 1, 99]
    )
    with InstrumentedBoard(folder, speed=10) as board:
        options = "flash", "--node=2", "--port", board.port
        kept = eel_here(*options).stdout
        assert f"runs {bundle.version:08x}, had {bundle.version:08x}" in kept
        assert "kept      v03.q1.kp_v_per_rad = 2500" in kept
        stiffer = file_of(keys | {"motors": OWN["motors"] | {"kp_v_per_rad": 5000}})
        changed = eel_here(*options, "--robot", stiffer).stdout
    assert "motors.kp_v_per_rad: 4000 on the robot, 5000 in the file" in changed
    assert "replaced  v03.q1.kp_v_per_rad = 2500 by the file's new 5000" in changed
    assert Store(FileFlash(folder), 0).items == [8, 1, 0, 8, 1, 99]


@pytest.mark.usefixtures("for_virtual_boards")
def test_a_blank_board_and_one_of_release_0_1_need_the_file(tmp_path, file_of, release):
    for folder in (tmp_path / "blank", release / "head"):
        with InstrumentedBoard(folder, speed=10, is_lenient=True) as board:
            result = eel_here("flash", "--head", "--port", board.port)
            assert "carries no robot file" in one_line(result, 2)
    slots = slots_of(folder, 0)
    assert slots.version(slots.active) == read_bundle(release / "bytecode_bundle").version
    with InstrumentedBoard(folder, speed=10, is_lenient=True) as board:
        options = "--head", "--port", board.port, "--robot", file_of(CHANGED), "--json"
        summary = json.loads(eel_here("flash", *options).stdout)
    assert outcomes(summary) == {"limits.depth_m": "replaced", "sensors.depth_zero_m": "kept"}
    assert Store(FileFlash(folder), 0).items == [46, 0, 0, 46, 0, -120]
