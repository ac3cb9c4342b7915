"""Decoded values, against cantools."""

import random

import cantools
import numpy as np
import pytest
from cantools.database.can import Database, Message, Signal
from cantools.database.conversion import BaseConversion

from eelbot import InputError
from eelbot.logs import FRAME_DTYPE
from eelbot.logs.decoding.dbc import load_database
from eelbot.logs.signals import columns
from eelbot.protocol.frames import CRANKS, FRAMES
from support.logs import decode_to_rows, write
from support.pool import dbc

MULTIPLEXED = """VERSION ""
BS_:
BU_:
BO_ 5 Pages: 3 Vector__XXX
 SG_ page M : 0|2@1+ (1,0) [0|0] "" Vector__XXX
 SG_ heat m0 : 8|8@1- (0.5,-40) [0|0] "\N{DEGREE SIGN}C" Vector__XXX
 SG_ part m1M : 2|1@1+ (1,0) [0|0] "" Vector__XXX
 SG_ left m0 : 15|8@0+ (1,0) [0|0] "=1+1" Vector__XXX
 SG_ right m1 : 8|8@1+ (2,0) [0|0] "a,b" Vector__XXX
 SG_ always : 16|8@1+ (1,0) [0|0] "-" Vector__XXX
VAL_ 5 page 0 "heat" 1 "parts" 2 "blank" ;
SG_MUL_VAL_ 5 heat page 0-0;
SG_MUL_VAL_ 5 part page 1-1;
SG_MUL_VAL_ 5 left part 0-0;
SG_MUL_VAL_ 5 right part 1-1;
"""


def assert_decodes_as_cantools(capsys, tmp_path, database, each, **options):
    """Random payloads of every message, shuffled. Returns the summary and the rows."""
    rng, lines, expected, refused = random.Random(1), [], [], 0
    for t_s, message in enumerate(
        rng.sample(database.messages * each, len(database.messages) * each)
    ):
        data = rng.randbytes(message.length)
        ident = f"{message.frame_id:0{8 if message.is_extended_frame else 3}X}"
        lines.append(f"({t_s}.0) x {ident}{'##0' if message.length > 8 else '#'}{data.hex()}")
        try:
            values = message.decode(data, decode_choices=False)
        except cantools.database.DecodeError:
            refused += 1
            continue
        expected += [(t_s, message.name, name, str(value)) for name, value in values.items()]
    summary, rows = decode_to_rows(capsys, write(tmp_path / "a.log", *lines), **options)
    ours = [(float(row["t_s"]), row["message"], row["signal"], row["value"]) for row in rows]
    assert [row[0] for row in ours] == [row[0] for row in expected]
    assert sorted(ours) == sorted(expected)
    assert (summary["decoded"], summary["unknown"]) == (len(lines) - refused, refused)
    return summary, rows


def test_the_default_database_is_the_shipped_one(capsys, tmp_path):
    _, rows = assert_decodes_as_cantools(capsys, tmp_path, dbc(), 3)
    units = {(m.name, s.name): s.unit or "" for m in dbc().messages for s in m.signals}
    assert {(row["message"], row["signal"]): row["unit"] for row in rows} == units


def random_message(rng, number):
    """One signal, anywhere that it fits."""
    is_float, is_big = rng.random() < 0.2, rng.random() < 0.5
    length = rng.choice([8, 8, 12, 64])
    bits = rng.choice([32, 64]) if is_float else rng.choice([rng.randint(1, 64), 56, 63, 64])
    first = rng.randint(0, 8 * length - bits)
    scale, offset = rng.choice([(1, 0), (3, -7), (0.1, 0), (-0.25, 40), (1, 0.5), (1000, 0)])
    signal = Signal(
        "s",
        first ^ 7 if is_big else first,
        bits,
        "big_endian" if is_big else "little_endian",
        is_signed=not is_float and rng.random() < 0.5,
        conversion=BaseConversion.factory(scale, offset, is_float=is_float),
    )
    return Message(number // 2, f"M{number}", length, [signal], is_extended_frame=number % 2 == 1)


def test_any_layout_of_a_signal(capsys, tmp_path):
    rng, path = random.Random(1), tmp_path / "a.DBC"
    path.write_text(Database([random_message(rng, n) for n in range(300)]).as_dbc_string())
    assert_decodes_as_cantools(capsys, tmp_path, cantools.database.load_file(path), 6, dbc=path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
def test_nested_multiplexers_and_odd_units(capsys, tmp_path, encoding):
    (tmp_path / "a.dbc").write_text(MULTIPLEXED, encoding, newline="\r\n")
    database = cantools.database.load_string(MULTIPLEXED)
    summary, rows = assert_decodes_as_cantools(
        capsys, tmp_path, database, 100, dbc=tmp_path / "a.dbc"
    )
    assert {row["unit"] for row in rows} == {"", "\N{DEGREE SIGN}C", "'=1+1", "a,b", "-"}
    assert "multiplexer" in summary["unknown_at"][0]["cause"]


FLAWED = """VERSION ""
BS_:
BU_:
BO_ 1 Sound: 1 N
 SG_ heat : 0|8@1+ (1,0) [0|0] "" N
BO_ 2 Overlapping: 1 N
 SG_ code : 0|8@1+ (1,0) [0|0] "" N
 SG_ hot : 2|1@1+ (1,0) [0|0] "" N
BO_ 3 Overlong: 1 N
 SG_ low : 0|4@1+ (1,0) [0|0] "" N
 SG_ high : 4|12@1+ (1,0) [0|0] "" N
BO_ 4 Floating: 1 N
 SG_ tiny : 0|8@1- (1,0) [0|0] "" N
BO_ 5 Pages: 1 N
 SG_ page M : 0|4@1+ (1,0) [0|0] "" N
 SG_ part m4 : 0|8@1+ (1,0) [0|0] "" N
SIG_VALTYPE_ 4 tiny : 1;
"""


def test_a_flawed_message_costs_only_what_cannot_be_decoded(capsys, tmp_path):
    log = write(tmp_path / "a.log", *(f"(1.0) can0 00{ident}#14" for ident in range(1, 6)))
    summary, rows = decode_to_rows(capsys, log, dbc=write(tmp_path / "a.dbc", FLAWED))
    values = {row["signal"]: row["value"] for row in rows}
    assert values == {"heat": "20", "code": "20", "hot": "1", "low": "4"}
    assert summary["unknown"] == 2
    for name, note in zip(
        ("Overlapping", "Overlong", "Floating", "Pages"), summary["notes"], strict=True
    ):
        assert name in note and "a.dbc" in note


@pytest.mark.parametrize(
    "text, cause",
    [
        (None, "No such file"),
        ("not\na database", "cantools cannot load it: .*line 1"),
    ],
    ids=range(2),
)
def test_a_bad_database_gets_one_line(tmp_path, text, cause):
    if text:
        write(tmp_path / "a.dbc", text)
    with pytest.raises(InputError, match=f"a.dbc: .*{cause}") as error:
        load_database(tmp_path / "a.dbc")
    assert "\n" not in str(error.value)


@pytest.mark.parametrize("frame", FRAMES[1:], ids=lambda frame: frame.name)
def test_columns_leave_out_other_frames_and_short_ones(frame):
    rng, number = np.random.default_rng(1), 7 if frame.each else 0
    frames = np.zeros(200, FRAME_DTYPE)
    frames["t_s"], frames["data"] = rng.random(200), rng.integers(256, size=(200, 8))
    frames["id"] = frame.ident + number + rng.integers(2, size=200)
    frames["length"] = rng.choice([frame.length - 1, frame.length, 8], 200)
    message = dbc().get_message_by_frame_id(frame.ident + number)
    expected = [
        {"t_s": f["t_s"], **message.decode(f["data"].tobytes(), decode_choices=False)}
        for f in frames
        if f["id"] == message.frame_id and f["length"] >= message.length
    ]
    found = columns(frames, frame, number)
    assert {name: values.tolist() for name, values in found.items()} == {
        name: [row[name] for row in expected] for name in expected[0]
    }


def test_columns_of_a_frame_that_never_came_are_empty():
    found = columns(np.zeros(3, FRAME_DTYPE), CRANKS, 1)
    assert {name: len(values) for name, values in found.items()} == dict.fromkeys(
        ["t_s", "sample", "q1", "q2", "q3", "slip", "leg"], 0
    )
