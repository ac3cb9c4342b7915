"""The boot record and the two slots, with the power cut in every write."""

import copy
import random

import pytest

from eelbot.deploy.bundle import Bundle
from eelfw.service import slots
from eelfw.service.flash import PAGE_BYTES, Flash
from eelfw.service.slots import MAINTENANCE, NODE, ROBOT, UNPLANNED, UPDATER, Slots

OLD, NEW = 0xF00D_0001, 0xF00D_0002
CALIBRATION = [bytes([page]) * 40 for page in range(4)]


class PowerCut(Exception):
    pass


class FrailFlash(Flash):
    """Write number `cut_at` leaves what `tear` makes of the old page and the new."""

    def __init__(self):
        super().__init__()
        self.writes, self.cut_at, self.tear, self.worn = 0, None, None, ()

    def write(self, page, data):
        self.writes += 1
        if self.writes == self.cut_at:
            super().write(page, self.tear(self.read(page), data))
            raise PowerCut
        if page not in self.worn:
            super().write(page, data)


TEARS = {
    "not begun": lambda old, new: old,
    "half erased": lambda old, new: bytes(b | 0x55 for b in old),
    "erased": lambda old, new: b"",
    "eight bytes": lambda old, new: new[:8],
    "half written": lambda old, new: new[: len(new) // 2],
    "all but a byte": lambda old, new: new[:-1],
    "written": lambda old, new: new,
}


def image(version, role="node", size=5000):
    files = {"a/noise": random.Random(version).randbytes(size), "b": b"text"}
    return Bundle(version, None, {role: files}, {}).image(role)


def fill(flash, content):
    record = Slots(flash, NODE)
    for page, at in enumerate(range(0, len(content), PAGE_BYTES)):
        record.write_page(page, content[at : at + PAGE_BYTES])
    return record


def boot(flash, is_power_on=False):
    """The version that runs, the wish, and whether it is on trial."""
    record = Slots(flash, NODE)
    slot, wish = record.choose(is_power_on)
    return record.version(slot) if slot >= 0 else None, wish, record.is_on_trial


@pytest.fixture
def flash():
    flash = FrailFlash()
    flash.pages[:4] = CALIBRATION
    assert fill(flash, image(OLD)).switch()
    boot(flash)
    flash.writes = 0
    return flash


def update(flash):
    assert fill(flash, image(NEW)).begin_trial()
    assert boot(flash) == (NEW, ROBOT, True)
    Slots(flash, NODE).request_boot(UPDATER)
    assert boot(flash) == (NEW, UPDATER, True)
    assert Slots(flash, NODE).switch()
    assert boot(flash) == (NEW, ROBOT, False)


@pytest.mark.parametrize("tear", TEARS)
@pytest.mark.parametrize("is_power_on", [True, False])
def test_a_cut_in_any_write_leaves_the_old_version_until_the_switch(flash, tear, is_power_on):
    update(whole := copy.deepcopy(flash))
    switch_at = whole.writes - 1
    assert whole.writes == 9
    for cut_at in range(1, whole.writes + 1):
        torn = copy.deepcopy(flash)
        torn.cut_at, torn.tear = cut_at, TEARS[tear]
        with pytest.raises(PowerCut):
            update(torn)
        first, second = boot(torn, is_power_on), boot(torn)
        is_switched = cut_at > switch_at or (cut_at == switch_at and tear == "written")
        assert second[0] == (NEW if is_switched else OLD), cut_at
        assert first[0] == second[0] or (first[2] and not is_power_on)
        assert torn.pages[:4] == CALIBRATION
        update(torn)


def test_a_trial_lasts_one_boot_and_its_reset_is_no_fault(flash):
    fill(flash, image(NEW)).begin_trial()
    boots = [boot(flash) for _ in range(3)]
    assert boots == [(NEW, ROBOT, True), (OLD, ROBOT, False), (OLD, UNPLANNED, False)]


def test_maintenance_ends_a_trial(flash):
    fill(flash, image(NEW)).begin_trial()
    boot(flash)
    Slots(flash, NODE).request_boot(MAINTENANCE)
    assert boot(flash) == (OLD, MAINTENANCE, False)


def test_a_power_cycle_forgets_a_wish(flash):
    Slots(flash, NODE).request_boot(MAINTENANCE)
    assert [boot(flash, True), boot(flash)] == [(OLD, UNPLANNED, False)] * 2


def test_an_ordinary_boot_writes_nothing(flash):
    boot(flash, True), boot(flash)
    assert flash.writes == 0


@pytest.mark.parametrize("at", [0, 4, 5, 6, 10, 13, 14, 2048, -33, -1])
def test_an_image_with_one_wrong_bit_is_never_chosen(flash, at):
    content = bytearray(image(NEW))
    content[at] ^= 0x80
    record = fill(flash, bytes(content))
    assert (record.begin_trial(), record.switch(), boot(flash)[0]) == (False, False, OLD)


def test_a_node_refuses_the_heads_image(flash):
    assert not fill(flash, image(NEW, "head")).begin_trial()


def test_a_slot_that_decays_gives_way_to_the_other(flash):
    update(flash)
    flash.pages[6] = b""
    assert boot(flash)[0] == OLD
    flash.pages[34] = b""
    assert boot(flash)[0] is None


def test_a_worn_record_stops_a_trial_but_not_the_boot(flash):
    fill(flash, image(NEW)).begin_trial()
    flash.worn = (4, 5)
    assert [boot(flash)[0], boot(flash)[0]] == [OLD, OLD]
    with pytest.raises(OSError, match="did not keep"):
        Slots(flash, NODE).switch()


def test_only_the_idle_slot_can_be_written(flash):
    for page in (-1, slots.SLOT_PAGES):
        with pytest.raises(ValueError):
            Slots(flash, NODE).write_page(page, b"")
    record = fill(flash, image(NEW))
    record.begin_trial()
    with pytest.raises(ValueError):
        record.write_page(0, b"")
