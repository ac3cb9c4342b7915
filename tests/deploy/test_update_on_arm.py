"""The head's updater as built, on a 32-bit Arm MicroPython with no more heap than a board has."""

import hashlib
import random
import struct

import pytest

from eelbot import load_robot
from eelbot.protocol.choices import ASK
from eelbot.protocol.pilot import with_crc
from eelbot.protocol.slcan import to_line
from eelbot.protocol.update_frames import UPDATE_HEAD_WORD, UPDATE_REQUEST
from eelfw.service.slots import SLOT_PAGES, UPDATER
from support.arm_board import Board
from support.arm_tape import Tape
from support.flashed import slots_of


def request(ask, value=0):
    return to_line(
        *with_crc(UPDATE_REQUEST, {"number": 0, "ask": ASK.names.index(ask), "value": value})
    )


@pytest.mark.system
def test_an_image_that_fills_a_slot_fits_the_heap(tmp_path):
    size = SLOT_PAGES * 2048 - 46
    image = struct.pack("<4sBBII", b"EELB", 1, 0, 0xF00D_CAFE, size) + random.Random(1).randbytes(
        size
    )
    image += hashlib.sha256(image).digest()
    lines = [request("begin", len(image) // 4)]
    for word, (low, high) in enumerate(struct.iter_unpack("<HH", image)):
        lines.append(to_line(*with_crc(UPDATE_HEAD_WORD, {"word": word, "low": low, "high": high})))
        if word % 4096 == 4095 or 4 * (word + 1) == len(image):
            lines += [request("write"), *[request("gaps")] * 100]
    tape = Tape(0)
    for tick, line in enumerate((*lines, request("try", 0xCAFE), *[b""] * 20)):
        tape.add("updating", 1000 * tick, link_bytes=line)
    outputs = Board(tmp_path, load_robot(), 0, UPDATER).play(tape)
    assert outputs.has_played(tape), outputs.printed
    slots = slots_of(tmp_path, 0)
    assert slots.is_on_trial and slots.read(1 - slots.active, 0, len(image)) == image
