"""candump text, from files and from the screen."""

import random
import time

import numpy as np
import pytest

from eelbot import InputError
from eelbot.logs.readers import stream
from eelbot.logs.readers.log import Log
from support.logs import STATUS, assert_same_frames, payload, places, read, save, traffic, write

GOOD = f"(9.0) can0 {STATUS}"


@pytest.mark.parametrize("block", [997, 1 << 20])
def test_every_kind_of_frame_comes_back(tmp_path, monkeypatch, block):
    monkeypatch.setattr(stream, "BLOCK_CHARACTERS", block)
    messages = traffic(500, start_s=1_700_000_000.123456)
    log, records = read(save(tmp_path / "a.log", messages))
    assert_same_frames(records, messages)
    assert records["t_s"].tolist() == [m.timestamp for m in messages]
    assert records["is_bitrate_switched"].tolist() == [m.bitrate_switch for m in messages]
    assert [log.stats.channels[c] for c in records["channel"]] == [
        f"can{m.channel}" for m in messages
    ]
    assert records["place"].tolist() == list(range(1, 501))
    assert (log.stats.frames, log.stats.malformed) == (500, 0)


@pytest.mark.parametrize(
    "line, t_s, channel",
    [
        ("(1.250000) can0 101#27AB", 1.25, "can0"),
        ("(0000000001.250000)   fore 101#27ab R", 1.25, "fore"),
        ("(1.000000001) 1 101#27AB", 1.000000001, "1"),
        ("(1.25)\tbüs-1\t101#27AB  ", 1.25, "büs-1"),
        ("(1.25) 101#27AB", 1.25, ""),
        ("(1.25) abc 101#27AB", 1.25, "abc"),
        (" (1700000000.250000)  vcan0  101   [2]  27 AB", 1700000000.25, "vcan0"),
        (" (001.250000)  vcan0       101   [2]  27 AB", 1.25, "vcan0"),
        (" (001.250000)  vcan0  TX - -  101   [2]  27 AB", 1.25, "vcan0"),
        (" (001.250000)  vcan0  101   [2]  27 AB                     ''.'", 1.25, "vcan0"),
        (" (001.250000)  \x1b[1m\x1b[34mvcan0 \x1b[0m 101   [2]  27 AB\x1b[0m", 1.25, "vcan0"),
        (" (001.250000)  101   [2]  27 AB", 1.25, ""),
        (" (1970-01-02 00:00:01.250000)  vcan0  101   [2]  27 AB", 86401.25, "vcan0"),
    ],
)
def test_the_forms_of_one_frame(tmp_path, line, t_s, channel):
    log, (record,) = read(write(tmp_path / "a.txt", line))
    assert (record["t_s"], log.stats.channels, record["id"]) == (t_s, [channel], 0x101)
    assert payload(record) == b"\x27\xab"


def test_the_screen_shows_every_kind_of_frame(tmp_path):
    lines = [
        " (1.0)  can0  00000101   [1]  01",
        " (1.1)  can0       101   [4]  remote request",
        " (1.2)  can0  RX B -  101  [02]  01 02",
        " (1.3)  can0  20000044   [8]  00 04 00 00 00 00 00 00   ERRORFRAME",
        "\tcontroller-problem{rx-error-warning}",
        "\tbus-off",
        " (1.4)  can0       000   [0] ",
    ]
    log, records = read(write(tmp_path / "a.txt", *lines))
    flags = ["is_extended", "is_remote", "is_fd", "is_bitrate_switched", "is_error"]
    kinds = [[flag for flag in flags if record[flag]] for record in records]
    assert kinds == [flags[:1], flags[1:2], flags[2:4], flags[4:], []]
    assert records["length"].tolist() == [1, 4, 2, 8, 0]
    assert not log.stats.damage


def test_bus_off_is_an_error_and_not_data(tmp_path):
    log, records = read(write(tmp_path / "a.log", GOOD, "(1.1) can0 20000040#0000000000000000"))
    assert (log.stats.error_frames, log.stats.error_places) == (1, [2])
    assert records[["id", "is_error", "is_extended"]][1].item() == (0x40, True, False)
    assert [frames["id"].tolist() for frames in log.robot_frames()] == [[0x101]]


@pytest.mark.parametrize(
    "line, cause",
    [
        ("(1.0) can0 101#01020", "cut short inside a byte"),
        ("(1.0) can0 10", "not a frame"),
        ("(1.0) can0 101#01(2.0) can0 101#01", "not a frame"),
        ("(1.0) can0 101#01\0\0\0\00002", "not a frame"),
        ("(1.0) ca\0\0n0 101#01", "not a frame"),
        ("(1.0) can0 101#0G", "not a frame"),
        ("(1.e) can0 101#01", "not a time"),
        ("(2024-13-01 00:00:00.0) can0 101#01", "not a time"),
        ("n0 101#01", "has no time"),
        ("(1.0) can0 800#01", "identifier out of range"),
        ("(1.0) can0 80000101#01", "identifier out of range"),
        ("(1.0) can0 101#" + "01" * 9, "more bytes than a frame holds"),
        ("(1.0) can0 101##0" + "01" * 65, "more bytes than a frame holds"),
        ("(1.0) can0 101 [3] 01 02", "not as many bytes as it states"),
        ("\0".join(GOOD), "UTF-16 text"),
        ("x" * 3_000_000, "not a frame"),
    ],
    ids=lambda value: repr(value[:30]),
)
def test_a_bad_line_is_located_and_the_rest_is_read(tmp_path, line, cause):
    log, records = read(write(tmp_path / "a.log", GOOD, "", "# a remark", line, GOOD))
    assert records["place"].tolist() == [1, 5]
    (damage,) = log.stats.damage
    assert str(damage).startswith(f"line 4: {cause}") and len(str(damage)) < 150


def test_joined_files_and_pasted_lines_are_read(tmp_path):
    log, records = read(
        write(tmp_path / "a.log", *["\ufeff" + GOOD] * 2, GOOD.replace(" ", "\xa0"))
    )
    assert len(records) == 3 and not log.stats.damage


def test_all_bad_lines_are_counted_and_the_first_are_kept(tmp_path):
    log, _ = read(write(tmp_path / "a.log", *[GOOD, "junk"] * 500))
    assert (log.stats.malformed, places(log)) == (500, list(range(2, 21, 2)))
    list(log.chunks())
    assert log.stats.malformed == 500


def test_a_changed_character_spoils_no_other_line(tmp_path):
    lines = save(tmp_path / "a.log", traffic(600)).read_text().splitlines()
    _, before = read(tmp_path / "a.log")
    rng = random.Random(1)
    for row in range(1, len(lines), 2):
        column = rng.randrange(1, len(lines[row]))
        character = rng.choice(["", *"0fx #.()[R'\0é"])
        lines[row] = lines[row][:column] + character + lines[row][column + 1 :]
    log, after = read(write(tmp_path / "a.log", *lines))
    fields = ["t_s", "place", "id", "length", "data"]
    assert np.array_equal(after[after["place"] % 2 == 1][fields], before[::2][fields])
    assert log.stats.frames + log.stats.malformed == 600


@pytest.mark.parametrize("form", ["({}) can0 101#01", " ({})  can0  101   [1]  01"])
def test_times_stay_as_they_are(tmp_path, form):
    times = ["0.000", "1.000", "1.002", "1.001", "91.001", "91.003", "91.002", "91.005", "91.004"]
    log, records = read(write(tmp_path / "a.log", *map(form.format, times)))
    assert records["t_s"].tolist() == list(map(float, times)) and not log.stats.notes


def test_gaps_are_added_up(tmp_path, monkeypatch):
    monkeypatch.setattr(stream, "BLOCK_CHARACTERS", 2000)
    gaps_us = [0, *np.random.default_rng(1).integers(100, 2000, 200).tolist(), 90_000_000, 5]
    lines = (f" ({gap / 1e6:010.6f})  can0  101   [1]  01" for gap in gaps_us)
    log, records = read(write(tmp_path / "a.txt", *lines))
    assert records["t_s"].tolist() == (np.cumsum(gaps_us) / 1e6).tolist()
    assert "-td" in log.stats.notes[0]


@pytest.mark.parametrize(
    "written_ms, meant_ms, note",
    [
        ([0, 5, 3, 4], [0, 5, 8, 12], "added up"),
        ([0] + [10] * 20, range(0, 201, 10), "added up"),  # one periodic frame
        ([7, 2] * 5, [7, 9, 16, 18, 25, 27, 34, 36, 43, 45], "does not begin at 0"),
        ([0, 1, 2, 3], None, "too few frames"),
        (sorted([*range(20)] * 3), None, None),  # bursts
        ([*range(20), *range(20)], None, None),  # two captures, joined
    ],
)
def test_gaps_are_told_from_a_clock(tmp_path, written_ms, meant_ms, note):
    lines = (f" ({ms / 1000:010.6f})  can0  101   [1]  01" for ms in written_ms)
    log, records = read(write(tmp_path / "a.txt", *lines))
    assert records["t_s"].tolist() == [ms / 1000 for ms in meant_ms or written_ms]
    assert [note in one for one in log.stats.notes] == [True] * bool(note)


def test_channels_that_are_read_in_turn_are_no_gaps(tmp_path):
    lines = (
        f" (000.{us:06d})  can{us // 500}  101   [1]  01" for n in range(9) for us in (500 + n, n)
    )
    assert not read(write(tmp_path / "a.txt", *lines))[0].stats.notes


def test_a_capture_without_times_is_refused_unless_they_are_not_needed(tmp_path):
    path = write(tmp_path / "a.txt", "  can0  101   [1]  01")
    with pytest.raises(InputError, match="has no times; capture with candump -L"):
        Log(path)
    log, records = read(path, needs_times=False)
    assert not log.has_times and np.isnan(records["t_s"]).all()


@pytest.mark.parametrize("zone", ["UTC0", "EST5EDT", "NPT-5:45"])
def test_the_time_zone_changes_nothing(tmp_path, monkeypatch, zone):
    dated = write(tmp_path / "a.txt", " (2023-11-14 22:13:20.000001)  can0  101   [1]  01")
    asc = write(tmp_path / "a.asc", "date Tue Nov 14 22:13:20 2023", " 1.5 1 101 Rx d 1 01")
    frame = traffic(1, has_fd=False, start_s=1_700_000_000.5)
    saved = [save(tmp_path / name, frame) for name in ("a.blf", "a.trc")]
    with monkeypatch.context() as patch:
        patch.setenv("TZ", zone)
        time.tzset()
        times_s = [read(path)[1]["t_s"][0] for path in (dated, asc, *saved)]
    time.tzset()
    assert times_s[:2] == [1_700_000_000.000001, 1.5]
    assert times_s[2:] == pytest.approx([1_700_000_000.5] * 2, abs=1e-5)


def test_progress_reaches_one_by_the_end_of_a_pass(tmp_path, monkeypatch):
    monkeypatch.setattr(stream, "BLOCK_CHARACTERS", 10_000)
    log, shares = Log(write(tmp_path / "a.log", *["(1.0) can0 123#00"] * 3000)), []
    log.on_progress = shares.append
    list(log.chunks())
    assert shares == sorted(shares) and shares[0] < shares[-1] == 1
