"""Whole arrays print as Python prints each number."""

import can
import numpy as np
import pytest

from eelbot.logs import FRAME_DTYPE
from eelbot.logs.arrays import FLAGS, records_of
from eelbot.logs.writers.candump import to_candump
from eelbot.logs.writers.digits import fixed_point, side_by_side, to_string
from support.logs import assert_same_frames, read, traffic, write


@pytest.mark.parametrize("decimals", [2, 4, 6])
def test_fixed_point_numbers_of_any_size_and_sign(decimals):
    random = np.random.default_rng(0)
    values = random.normal(size=3000) * 10 ** random.uniform(-8, 9, 3000)
    values = np.append(values, [0.0, -0.0, 9.9999999, -0.9999999, 1e-9, -1e-9])
    found = to_string(side_by_side(fixed_point(values, decimals), "\n")).splitlines()
    assert found == [f"{value:z.{decimals}f}" for value in values]


def test_candump_lines_of_every_length():
    random, frames, expected = np.random.default_rng(1), np.zeros(200, FRAME_DTYPE), ""
    for frame in frames:
        t_s, bus = random.choice([0, 1.7e9]) + random.uniform(0, 20), random.integers(1, 4)
        ident, length = random.integers(1 << random.integers(1, 30)), random.integers(9)
        data = random.bytes(8)
        frame["t_s"], frame["bus"], frame["id"], frame["length"] = t_s, bus, ident, length
        frame["data"] = list(data)
        expected += f"({t_s:.6f}) can{bus - 1} {ident:03X}#{data[:length].hex().upper()}\n"
    assert to_candump(frames) == expected


def test_candump_lines_of_every_kind_read_back_as_they_were(tmp_path):
    messages = traffic(300)
    messages[0] = can.Message(0, 0x40, is_error_frame=True, data=bytes(8))
    messages[1] = can.Message(0, 0x123, False, is_remote_frame=True, dlc=3)
    messages[2] = can.Message(0, 0x123, False, is_fd=True, error_state_indicator=True, data=b"\1")
    records = records_of(messages)
    records["bus"] = 2
    lines = to_candump(records).splitlines()
    assert [line.split()[2] for line in lines[:3]] == ["20000040#" + "0" * 16, "123#R3", "123##201"]
    path = write(tmp_path / "all.log", *lines)
    assert_same_frames(records[1:], list(can.LogReader(path))[1:])
    fields = ["t_s", "id", "length", *FLAGS]
    assert read(path)[1][fields].tolist() == records[fields].tolist()


def test_no_frames_make_no_text():
    assert to_candump(np.zeros(0, FRAME_DTYPE)) == ""
