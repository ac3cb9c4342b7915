"""Stored settings under a new robot file: in the firmware, and as the host reviews them."""

import tarfile

import pytest

from eelbot import load_robot
from eelbot.deploy.legacy_settings import built_values
from eelbot.live.settings.stored import review
from eelbot.model.robot.settings import board_settings
from eelfw.core.can import codes
from eelfw.core.settings import HeadSettings, MotorSettings
from eelfw.service.flash import Flash
from eelfw.service.settings import StoredSettings
from eelfw.service.store import Store
from support.paths import ROOT

KP, LIMIT, DEPTH, FLAT = (0, 1), (5, 2), (32, 0), (34, 0)


def booted(flash, keys):
    board, motors = board_settings(load_robot(keys), 0)
    return StoredSettings(flash, HeadSettings(board), [MotorSettings(one) for one in motors])


def stored(changes, keys=None):
    settings = booted(flash := Flash(), keys or {})
    for place, value in changes.items():
        assert settings.stage(*place, value) == codes.REPLY_DONE
    assert settings.commit() == codes.REPLY_DONE
    return flash


def outcomes(flash, keys):
    found = review(Store(flash, 0).items, 0, load_robot(keys))
    Store(flash, 0).save(found.items)
    return {one.name: one.outcome for one in found.differing}


def test_a_board_passes_over_a_stored_value_as_soon_as_its_file_has_another():
    flash, new = stored({DEPTH: 30_000, KP: 2500}), {"limits": {"depth_m": 4}}
    assert [booted(flash, new).read(*place) for place in (DEPTH, KP)] == [4000, 2500]
    assert booted(flash, {}).read(*DEPTH) == 30_000  # after a trial that failed
    assert outcomes(flash, new) == {"fin.port.kp_v_per_rad": "kept", "limits.depth_m": "replaced"}
    assert [booted(flash, {}).read(*place) for place in (DEPTH, KP)] == [20_000, 2500]


@pytest.mark.parametrize(
    "changes, keys, name",
    [
        ({FLAT: 3400}, {"limits": {"cell_warn_v": 3.4}}, "limits.cell_flat_v"),
        ({LIMIT: 900}, {"boards": {"current_range_a": 0.5}}, "fin.starboard.current_limit_a"),
    ],
)
def test_a_value_that_cannot_stand_with_the_new_file_does_not_cost_the_others(changes, keys, name):
    flash = stored(changes | {KP: 2500})
    assert outcomes(flash, keys) == {"fin.port.kp_v_per_rad": "kept", name: "dropped"}
    assert (booted(flash, keys).state, booted(flash, keys).read(*KP)) == (codes.STORE_SAVED, 2500)


def test_an_old_file_value_beyond_the_new_range_is_no_damage():
    flash = stored({LIMIT: 300}, {"motors": {"current_limit_a": 0.9}})
    settings = booted(flash, {"boards": {"current_range_a": 0.5}})
    assert (settings.state, settings.read(*LIMIT)) == (codes.STORE_SAVED, 400)


def test_release_0_1_takes_the_later_of_two_entries_so_it_still_reads_the_store():
    assert Store(stored({DEPTH: 3000}), 0).items == [32, 0, 20_000, 32, 0, 3000]


def test_a_setting_of_unknown_origin_is_kept_and_pointed_out():
    Store(flash := Flash(), 0).save([*DEPTH, 3000, 60, 0, 1])
    assert outcomes(flash, {}) == {
        "limits.depth_m": "kept_unchecked",
        "key 60 of motor 0": "dropped",
    }


def test_an_image_of_release_0_1_shows_the_values_of_its_file():
    with tarfile.open(ROOT / "tests/specimens/0.1/bundle.tar.xz") as archive:
        head, node = (
            archive.extractfile(f"bundle/{r}/settings.jsonl").read() for r in ("head", "node")
        )
    motor = [4000, 2000, 50_000, 1000, 91_400, 400, 250, 180, 0]
    own = [
        20_000,
        3500,
        3250,
        2000,
        12_000,
        100,
        20,
        14_000,
        20_000,
        3000,
        15_000,
        2000,
        50,
        1000,
        0,
    ]
    assert list(built_values(head, 0).values()) == own + 2 * motor
    assert list(built_values(node, 1).values()) == 6 * motor
    assert built_values(node, 2) == built_values(b'{"hardware": {}}', 0) == {}
