"""ASC, BLF, TRC, MF4 and CSV; and files of any format as they are saved, named and cut."""

import gzip
import json
import os
import subprocess
import sys

import can
import numpy as np
import pytest

from eelbot import InputError
from eelbot.logs.readers.log import Log
from support.logs import STATUS, assert_same_frames, payload, places, read, save, traffic, write
from support.paths import ROOT
from support.shell import eel, one_line

TEXT = [".log", ".asc", ".trc", ".csv"]
CSV_HEADER = "timestamp,arbitration_id,extended,remote,error,dlc,data"
SAVVYCAN_HEADER = "Time Stamp,ID,Extended,Dir,Bus,LEN,D1,D2,D3,D4,D5,D6,D7,D8"


def sample(tmp_path, suffix, count=60):
    messages = traffic(count, has_fd=suffix not in (".trc", ".csv"))
    if suffix == ".trc":  # Its writer drops them.
        messages = [message for message in messages if not message.is_remote_frame]
    return save(tmp_path / f"a{suffix}", messages), messages


@pytest.mark.parametrize(
    "suffix, channels", [(".asc", "12"), (".blf", "12"), (".trc", "12"), (".csv", [""])]
)
def test_what_python_can_writes_comes_back(tmp_path, suffix, channels):
    path, messages = sample(tmp_path, suffix, 300)
    log, records = read(path)
    assert_same_frames(records, messages)
    assert records["t_s"] == pytest.approx([m.timestamp for m in can.LogReader(path)], abs=1e-9)
    assert sorted(log.stats.channels) == list(channels) and not log.stats.damage


SAVED = {
    "gzip": ("b{}.gz", gzip.compress),
    "gzip, not so named": ("b{}", gzip.compress),
    "dots and capitals": ("RUN.2024.1{}.GZ", gzip.compress),
    "unknown suffix": ("b.txt", bytes),
    "CRLF": ("b{}", lambda text: text.replace(b"\r", b"").replace(b"\n", b"\r\n")),
    "CR": ("b{}", lambda text: text.replace(b"\r", b"").replace(b"\n", b"\r")),
    "BOM": ("b{}", lambda text: b"\xef\xbb\xbf" + text),
    "NUL padding": ("b{}", lambda text: text + bytes(5000)),
    "blank lines": ("b{}", lambda text: text.replace(b"\n", b"\n \n")),
    "no last newline": ("b{}", bytes.rstrip),
}


@pytest.mark.parametrize(
    "suffix, way",
    [(suffix, way) for suffix in TEXT for way in SAVED] + [(".blf", way) for way in [*SAVED][:4]],
)
def test_how_a_file_was_saved_changes_nothing(tmp_path, suffix, way):
    path, messages = sample(tmp_path, suffix)
    name, change = SAVED[way]
    other = tmp_path / name.format(suffix.upper() if name.isupper() else suffix)
    other.write_bytes(change(path.read_bytes()))
    log, records = read(other)
    assert_same_frames(records, messages)
    assert not log.stats.damage


@pytest.mark.parametrize("suffix", TEXT)
def test_a_bad_line_is_located_and_the_rest_is_read(tmp_path, suffix):
    path, messages = sample(tmp_path, suffix)
    _, whole = read(path)
    lines = path.read_text().splitlines()
    hit = [0, *np.flatnonzero((whole["length"] == 8) & ~whole["is_fd"])[1:3]]
    first, second, third = whole["place"][hit].tolist()
    lines[first - 1] = "junk"
    lines[second - 1] = lines[second - 1].rstrip()[:-5]
    lines[third - 1] = lines[third - 1].rstrip()[:-4] + "?!?!"
    log, records = read(write(path, *lines))
    assert_same_frames(records, [m for row, m in enumerate(messages) if row not in hit])
    assert places(log) == [first, second, third]


@pytest.mark.parametrize("suffix", TEXT)
def test_no_cut_of_the_last_line_invents_a_frame(tmp_path, suffix):
    data = bytes(range(0xA1, 0xA9))
    messages = [can.Message(t_s, 0x101, False, data=data, channel=0) for t_s in (0.0, 1.0)]
    path = save(tmp_path / f"a{suffix}", messages)
    *lines, last = path.read_text().splitlines()[: read(path)[1]["place"][-1]]
    for end in range(len(last) - len(last.lstrip()) + 1, len(last.rstrip())):
        path.write_text("\n".join([*lines, last[:end]]))
        log, records = read(path)
        if len(records) == 1:
            assert places(log) == [len(lines) + 1], last[:end]
        else:  # candump states no length, so only the database can tell that this is short.
            assert suffix == ".log" and data.startswith(payload(records[1])), last[:end]


@pytest.mark.parametrize("name", ["a.log.gz", "a.asc.gz", "a.blf"])
def test_a_file_cut_short_says_so_and_gives_what_it_has(tmp_path, name):
    messages = traffic(3000)
    path = save(tmp_path / name, messages)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    log, records = read(path)
    assert 1000 < len(records) < 2000
    assert_same_frames(records, messages[: len(records)])
    (damage,) = log.stats.damage
    assert "cut short" in damage.cause and damage.place == records["place"][-1] + 1


def test_a_blf_object_of_no_size_ends_the_file(tmp_path):
    with can.BLFWriter(tmp_path / "a.blf", compression_level=0) as writer:
        for message in traffic(5):
            writer.on_message_received(message)
    parts = (tmp_path / "a.blf").read_bytes().split(b"LOBJ")
    parts[4] = parts[4][:4] + bytes(8) + parts[4][12:]  # the third frame's size and type
    (tmp_path / "a.blf").write_bytes(b"LOBJ".join(parts))
    log, records = read(tmp_path / "a.blf")
    assert (len(records), places(log)) == (2, [3])


def test_gzip_that_fails_its_checksum_is_refused(tmp_path):
    packed = gzip.compress(f"(1.0) can0 {STATUS}\n".encode(), compresslevel=0)
    (tmp_path / "a.log.gz").write_bytes(packed.replace(b"0708", b"0709"))
    with pytest.raises(InputError, match="the gzip data is damaged"):
        read(tmp_path / "a.log.gz")


def test_asc_in_decimal_with_gaps_and_other_events(tmp_path):
    lines = [
        "base dec  timestamps relative",
        "   0.100000 1  257  Rx   d 2 16 255",
        "   0.200000 1  Statistic: D 0 R 0 XD 0 XR 0 E 0 O 0 B 0.00%",
        "   0.000001 2  ErrorFrame",
        "  90.000000 2  257x Rx   d 1 10",
    ]
    log, records = read(write(tmp_path / "a.asc", *lines))
    assert records[["t_s", "id"]].tolist() == [(0.1, 257), (0.300001, 0), (90.300001, 257)]
    assert [payload(record) for record in records] == [b"\x10\xff", b"", b"\x0a"]
    assert (log.stats.error_places, log.stats.damage) == ([4], [])
    assert ["were added up" in note for note in log.stats.notes] == [True]


@pytest.mark.parametrize(
    "event",
    ["CANFD   Start of measurement", "CANFD 1 Status:chip status error active", "CANFD 1 TxRq 101"],
)
def test_an_asc_event_of_an_fd_channel_is_no_frame(tmp_path, event):
    lines = [
        "base hex  timestamps absolute",
        f" 0.0 {event}",
        " 0.1 1 101 Rx d 1 01",
        " 0.2 CANFD 1",
    ]
    log, records = read(write(tmp_path / "a.asc", *lines))
    assert (records["place"].tolist(), places(log), log.stats.notes) == ([3], [4], [])


def test_asc_flags_tell_classic_frames_among_its_canfd_lines(tmp_path):
    form = " 1.0 CANFD 1 Rx 101 {} 130000 130 {} 0 0 0 0 0"
    kinds = [("0 0 1 1 AA", 0), ("Name 1 0 1 1 AA", 3000), ("0 0 0 0", 0), ("0 0 4 0", 10)]
    _, records = read(write(tmp_path / "a.asc", *(form.format(*kind) for kind in kinds)))
    assert records["is_fd"].tolist() == [False, True, False, False]
    assert records["is_remote"].tolist() == [False, False, False, True]


def test_trc_error_frames_count_and_status_lines_do_not(tmp_path):
    lines = [
        ";$FILEVERSION=1.1",
        ";$STARTTIME=25570",
        "  1)  1000.5  Rx     0101  1  AA",
        "  2)  1001.0  Warng  FFFFFFFF  4  00 00 00 08  BUSHEAVY",
        "  3)  1002.0  Error  0008  4  01 19 08 00",
    ]
    log, records = read(write(tmp_path / "a.trc", *lines))
    assert records["t_s"].tolist() == [86401.0005, 86401.002]
    assert (log.stats.error_places, log.stats.damage, log.stats.channels) == ([5], [], [""])


@pytest.mark.parametrize(
    "lines",
    [
        ["Pool, day 2", "", CSV_HEADER.upper(), ",,,,,,", "1.5,0x101,0,0,0,2,AQI="],
        [CSV_HEADER.replace(",", ";"), "1,5;0x101;FALSE;FALSE;FALSE;2;AQI="],
        ["\t" + CSV_HEADER.replace(",", "\t"), "\t1.5\t0x101\t0.0\t0.0\t0.0\t2.0\tAQI="],
        ["data,dlc,error,remote,extended,Arbitration ID,timestamp", '"AQI=", 2,0,0,0,0x101,1.5'],
    ],
)
def test_csv_from_a_spreadsheet(tmp_path, lines):
    log, (record,) = read(write(tmp_path / "a.csv", *lines))
    assert (record["t_s"], record["id"], payload(record), log.stats.damage) == (
        1.5,
        0x101,
        b"\1\2",
        [],
    )


@pytest.mark.parametrize(
    "lines",
    [
        [SAVVYCAN_HEADER, "1500001,0000010A,false,Rx,1,2,01,B2,00,00,00,00,00,00,"],
        [SAVVYCAN_HEADER.replace("Dir,", ""), "1500001,0000010A,false,1,2,01,B2,"],
        ["Pool", SAVVYCAN_HEADER.replace(",", ";"), "1500001;10a;FALSE;Tx;1;2;1;b2;;;;;;"],
    ],
)
def test_savvycans_csv(tmp_path, lines):
    log, (record,) = read(write(tmp_path / "a.csv", *lines))
    assert record[["t_s", "id", "is_extended"]].item() == (1.500001, 0x10A, False)
    assert (payload(record), log.stats.channels, log.stats.damage) == (b"\1\xb2", ["1"], [])


def test_savvycans_rows_that_were_damaged_give_no_frame(tmp_path):
    rows = [
        "1,00000101,true,Rx,0,0,00,",
        "1.7E+15,00000101,false,Rx,0,1,01,",
        "2,1.00E+05,false,Rx,0,1,01,",
        "3,00000101,false,Rx,0,3,01,02,",
        "4,00000101,false,Rx,0,1,100,",
        "5,00000101,false,Rx,0,9,01,02,03,04,05,06,07,08,",
        "6,00000101,false,Rx,0,2,01,A",
    ]
    (tmp_path / "a.txt").write_text("\n".join([SAVVYCAN_HEADER, *rows]))
    log, records = read(tmp_path / "a.txt")
    assert records[["id", "is_extended", "length"]].tolist() == [(0x101, True, 0)]
    assert places(log) == [3, 4, 5, 6, 7, 8]


@pytest.mark.system
def test_mf4_with_its_extra(tmp_path):
    """The extra is in a folder of its own, which `make test-system` fills."""
    paths = [
        ROOT / ".tools/mf4",
        ROOT / "tests",
        *os.environ.get("PYTHONPATH", "").split(os.pathsep),
    ]
    env = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, paths)), "TZ": "EST5EDT"}
    script = """if True:
        import pathlib
        from support.logs import assert_same_frames, read, save, traffic
        messages = traffic(300, start_s=1_700_000_000.000001)
        log, records = read(path := save(pathlib.Path("a.mf4"), messages))
        assert_same_frames(records, messages)
        assert records["t_s"].tolist() == [message.timestamp for message in messages]
        assert sorted(log.stats.channels) == ["0", "1"] and not log.stats.damage
        pathlib.Path("cut.mf4").write_bytes(path.read_bytes()[:3000])
    """
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=env, check=True)
    result = eel("decode", "a.mf4", "--json", cwd=tmp_path, env=env)
    assert json.loads(result.stdout)["frames"] == 300
    assert "cut short" in one_line(eel("decode", "cut.mf4", cwd=tmp_path, env=env), 2)


def test_mf4_without_its_extra_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setattr("can.io.mf4.asammdf", None)
    with pytest.raises(InputError, match="MF4 needs asammdf: install eelbot with its `mf4`"):
        Log(write(tmp_path / "a.mf4", "MDF     4.10"))


@pytest.mark.parametrize(
    "name, content, cause",
    [
        ("a.log", "", "is empty"),
        ("a.log", "\n\n", "holds no CAN frames"),
        ("a.log", "Dear diary\n", "holds no CAN frames, read as candump; line 1: not a frame"),
        ("a.log", "(1.0) can0 101#01020", "line 1: cut short inside a byte"),
        ("a.asc", "date Tue Nov 14 22:13:20 2023\nbase hex\n", "holds no CAN frames, read as ASC"),
        ("a.asc", f"(1.0) can0 {STATUS}\n", "is candump text, not ASC; rename it from .asc"),
        ("a.asc", "base hex\n 1.5 1 Gait Rx d 1 01\n", "line 2: a name in place of the identifier"),
        ("a.csv", "  can0  101   [1]  01\n", "is candump text, not CSV"),
        ("a.blf", "hello", "is not a valid BLF file"),
        ("a.blf", "LOGG", "cut short"),
        ("a.trc", ";$FILEVERSION=3.0\n", "TRC version '3.0'"),
        ("a.trc", ";$FILEVERSION=2.1\n", "COLUMNS line is missing"),
        ("a.csv", "Time,ID,D1\n1,101,01\n", "has no header with python-can's columns"),
        ("a.csv", f"{CSV_HEADER}\n1.5,101,0,0,0,0,\n", "lacks 0x"),
        ("a.csv", f"{CSV_HEADER}\n1.5,0x101,yes,0,0,0,\n", "neither 0 nor 1"),
        ("a.csv", f"{CSV_HEADER}\nnan,0x101,0,0,0,0,\n", "not a time"),
        ("a.csv", "t_s,bus,message,signal,value,unit\n", "holds decoded values"),
        ("a.mf4", "hello", "is not a valid MF4 file"),
        ("a.log", "\xff\xfe(\0", "is UTF-16"),
        ("a.log", "".join(f"(1.0) c{n} 000#\n" for n in range(1001)), "limit of 1000 channel"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_a_file_that_gives_no_frames_says_why(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content.encode("latin-1"))
    with pytest.raises(InputError) as error:
        Log(tmp_path / name)
    assert str(error.value).startswith(f"{tmp_path / name}: ") and cause in str(error.value)


def test_what_is_no_file_says_why(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for name, cause in {"none": "No such file", ".": "no can.log", "pipe": "is a pipe"}.items():
        with pytest.raises(InputError, match=cause):
            Log(tmp_path / name)
