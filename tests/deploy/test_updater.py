"""The firmware's updater alone, frame by frame. The shipped DBC packs what it is sent."""

import binascii
import hashlib
import random
import struct

import pytest

from eelfw.core.ports import Io, SerialPort
from eelfw.core.update.updater import Updater
from eelfw.service.flash import Flash
from eelfw.service.slots import HEAD, NODE, SLOT_PAGES, Slots
from eelfw.service.update import UpdateService
from support.pool import dbc

RUNNING, NEW = 0x89AB_CDEF, 0x1234_5678


def image(size=3000, role=NODE):
    body = struct.pack("<4sBBII", b"EELB", 1, role, NEW, size) + random.Random(1).randbytes(size)
    return body + hashlib.sha256(body).digest() + bytes(-(size + 46) % 4)


class DeadFlash(Flash):
    def write(self, page, data):
        pass


class Node:
    def __init__(self, flash=None, now_ms=0):
        self.io, self.flash, self.now_ms = Io(), flash or Flash(), now_ms
        self.updater = Updater(self.io, SerialPort(), 3)
        self.service = UpdateService(self.updater, Slots(self.flash, NODE), RUNNING)

    def send(self, name, flip=0, **values):
        message, queue = dbc().get_message_by_name(name), self.io.bus2.rx
        body = message.encode({"crc": 0, **values})[2:]
        crc = binascii.crc_hqx(struct.pack("<H", message.frame_id) + body, 0xFFFF) ^ flip
        frame = queue.begin(message.frame_id, message.length)
        frame.data[: message.length] = struct.pack("<H", crc) + body
        queue.push()

    def run(self, steps, is_served=True):
        heard, queue = [], self.io.bus2.tx
        for _ in range(steps):
            self.now_ms += 1
            self.updater.tick(1000 * self.now_ms % (1 << 30))
            if self.io.wants_service and is_served:
                self.service.serve()
            while not queue.is_empty():
                frame = queue.front()
                heard.append(dbc().decode_message(frame.ident, bytes(frame.data[: frame.length])))
                queue.pop()
        return heard

    def ask(self, ask, value=0):
        """The phase, once it has had time to write a few pages."""
        self.send("UpdateRequest03", number=7, ask=ask, value=value)
        *self.gaps, _ = self.run(30)
        self.send("UpdateRequest03", number=8, ask="status", value=0)
        return self.run(1)[0]["phase"]

    def give(self, content, but=(), flip=0):
        self.ask("begin", len(content) // 4)
        for word, (low, high) in enumerate(struct.iter_unpack("<HH", content)):
            if word and word % 4096 == 0:
                self.ask("write")
                self.run(60)
            self.send("UpdateNodeWord", flip * (word in but), word=word, low=low, high=high)
            if word in but and not flip:
                self.io.bus2.rx.pop()
            self.run(1) if word % 1000 else self.ask("status")  # Words alone are no sign of a host.
        return self


# An odd length; one part exactly, and a word more; and a full slot.
@pytest.mark.parametrize("size", [3001, 8 * 2048 - 46, 8 * 2048 - 42, SLOT_PAGES * 2048 - 46])
def test_a_whole_image_reaches_the_idle_slot(size):
    node = Node().give(image(size))
    assert node.ask("status") == "received"
    node.ask("write")
    node.run(130)
    assert node.ask("try", NEW & 0xFFFF) == "to_be_tried"
    assert b"".join(node.flash.pages[6 + SLOT_PAGES :]).startswith(image(size))
    assert Slots(node.flash, NODE).choose(False)[0] == 1


@pytest.mark.parametrize("flip", [0, 0x100], ids=["lost", "garbled"])
def test_it_tells_what_it_lacks_and_writes_nothing_without_it(flip):
    node = Node().give(image(), {0, 23, 50, 761}, flip)
    node.ask("gaps")
    assert [(g["word"], g["lacks"]) for g in node.gaps] == [(0, 0x800001), (48, 4), (744, 1 << 17)]
    assert node.ask("write") == node.ask("try", NEW & 0xFFFF) == "receiving"
    assert not any(node.flash.pages)


@pytest.mark.parametrize("at", [0, 11, 13, 2500, -5])
def test_an_image_with_a_wrong_hash_is_never_tried(at):
    content = bytearray(image())
    content[at] ^= 0x40
    node = Node().give(content)
    assert node.ask("write") == node.ask("try", NEW & 0xFFFF) == "bad_image"
    assert not Slots(node.flash, NODE).is_on_trial


def test_the_heads_image_and_a_dead_flash_are_not_tried():
    assert Node().give(image(role=HEAD)).ask("write") == "bad_image"
    assert Node(DeadFlash()).give(image()).ask("write") == "bad_flash"


@pytest.mark.parametrize(
    "words, phase", [(0, "idle"), (512 * SLOT_PAGES, "receiving"), (512 * SLOT_PAGES + 1, "idle")]
)
def test_an_image_must_fit_a_slot(words, phase):
    assert Node().ask("begin", words) == phase


def test_only_the_version_that_is_named_is_tried_and_only_one_on_trial_is_confirmed():
    node = Node().give(image())
    assert node.ask("write") == node.ask("try", 1) == "written"
    assert node.ask("try", NEW & 0xFFFF) == node.ask("confirm", RUNNING & 0xFFFF) == "to_be_tried"
    node = Node(node.flash)
    assert node.ask("begin", 5) == node.ask("confirm", 1) == "on_trial"
    assert node.ask("confirm", RUNNING & 0xFFFF) == "confirmed"
    assert node.ask("confirm", RUNNING & 0xFFFF) == "confirmed"
    assert Slots(node.flash, NODE).active == 1


@pytest.mark.parametrize("flip, silence_ms", [(0, 5000), (1, 2000)], ids=["sound", "garbled"])
def test_it_finishes_five_seconds_after_any_boards_last_request(flip, silence_ms):
    node = Node(now_ms=(1 << 30) // 1000 - 4000)  # across the wrap of the ticks
    node.run(3000)
    node.send("UpdateRequest05", flip, number=0, ask="status", value=0)
    assert node.run(silence_ms + 1) == [] and not node.updater.is_finished
    node.run(1)
    assert node.updater.is_finished


def test_the_reply_to_a_try_waits_for_the_main_loop_and_tells_its_outcome():
    node = Node().give(image())
    assert node.ask("write") == "written"
    for number in (1, 2):  # The host repeats itself.
        node.send("UpdateRequest03", number=number, ask="try", value=NEW & 0xFFFF)
        assert node.run(50, is_served=False) == []
    assert [(reply["number"], reply["phase"]) for reply in node.run(9)] == [(2, "to_be_tried")]
