"""`eel decode`: its counts, its files and its refusals."""

import gzip
import json
import os
import resource
import subprocess
import sys

import pytest
from mcap.reader import make_reader

from eelbot import InputError
from eelbot.logs.readers import stream
from support.logs import GAIT, STATUS, decode, decode_to_rows, write
from support.pool import dbc
from support.shell import EEL, eel, one_line

FROM_THE_POOL = f"""\
(1.000) fore {GAIT}
(1.002) aft {STATUS}
(1.001) aft 00000{STATUS}
(1.1) aft 20000040#0000000000000000
(1.2) aft 101#R8
(1.3) aft 101##00102030405060708
(1.4) aft 101#01020304050607
(1.5) aft 7FF#00
(1.6) aft 7FF#00
(1.001) aft 000#FF
(91.001) aft 082#0102030405060708
(91.002) aft 101#01020"""
COUNTS = {"frames": 11, "decoded": 4, "unknown": 4, "error_frames": 1, "malformed": 2}


@pytest.fixture
def log(tmp_path):
    (tmp_path / "pool.log").write_text(FROM_THE_POOL)
    return tmp_path / "pool.log"


def by_cantools(frame):
    ident, data = frame.split("#")
    return dbc().decode_message(int(ident, 16), bytes.fromhex(data), decode_choices=False)


def read_mcap(path):
    def refuse(word):
        raise AssertionError(f"{word} is not JSON")

    with path.open("rb") as file:
        reader = make_reader(file, validate_crcs=True)
        assert reader.get_summary().statistics  # PlotJuggler opens no file without a summary.
        return [
            (schema, channel, message, json.loads(message.data, parse_constant=refuse))
            for schema, channel, message in reader.iter_messages(log_time_order=False)
        ]


def test_everything_is_counted_and_located(log):
    result = eel("decode", "pool.log", "--out", "new/values.CSV", "--json", cwd=log.parent)
    summary = json.loads(result.stdout)
    assert result.returncode == 0 and COUNTS.items() <= summary.items()
    assert (summary["remote_frames"], summary["short_frames"]) == (1, 1)
    assert [entry["line"] for entry in summary["malformed_at"]] == [7, 12]
    assert summary["error_frames_at"] == [{"line": 4}]
    unknown = [(entry["line"], entry["id"], entry["frames"]) for entry in summary["unknown_at"]]
    assert unknown == [(3, "0x00000101", 1), (6, "0x101", 1), (8, "0x7FF", 2)]
    told = [line.split(": ")[2] for line in result.stderr.splitlines()]
    assert told == [f"pool.log, line {number}" for number in (3, 4, 6, 7, 8, 12)]
    header, *rows = (log.parent / "new/values.CSV").read_text().splitlines()
    assert header == "t_s,bus,message,signal,value,unit" and len(rows) == summary["values"]


@pytest.mark.parametrize("block", [50, 1 << 20])
def test_only_whole_known_frames_give_rows(capsys, monkeypatch, log, block):
    monkeypatch.setattr(stream, "BLOCK_CHARACTERS", block)
    summary, rows = decode_to_rows(capsys, log)
    kept = [("1.000000", "fore", GAIT), ("1.002000", "aft", STATUS)]
    kept.append(("91.001000", "aft", "082#0102030405060708"))
    assert [(row["t_s"], row["bus"], row["signal"], float(row["value"])) for row in rows] == [
        (t_s, bus, *item) for t_s, bus, frame in kept for item in by_cantools(frame).items()
    ]
    assert COUNTS.items() <= summary.items()


def test_no_cut_of_the_last_line_gives_a_value(capsys, log):
    line = f"(2.0) aft {STATUS}"
    for end in range(1, len(line)):
        log.write_text(f"(1.0) fore {GAIT}\n{line[:end]}")
        summary, rows = decode_to_rows(capsys, log)
        assert {row["message"] for row in rows} == {"Gait"}
        assert (summary["malformed"], summary["malformed_at"][0]["line"]) == (1, 2)


@pytest.mark.parametrize(
    "start, t_s, bus",
    [
        ("(1700000000.000001) can0", "1700000000.000001", "can0"),
        ("(0.000020)", "0.000020", ""),
        ("(1.000000001) =cmd|x", "1.000000001", "'=cmd|x"),
        ('a,"b"', "", 'a,"b"'),
    ],
)
def test_the_time_and_the_bus_are_the_log_s(capsys, log, start, t_s, bus):
    _, rows = decode_to_rows(capsys, write(log, f"{start} {STATUS}"))
    assert {(row["t_s"], row["bus"]) for row in rows} == {(t_s, bus)}


def test_without_out_it_only_counts(capsys, log):
    decode(write(log, *(f"(1.0) can0 {ident:03X}#" for ident in range(0x600, 0x700))))
    out, err = capsys.readouterr()
    assert out.split()[:6] == ["frames", "256", "decoded", "0", "unknown", "256"]
    assert "246 more unknown" in err and "--dbc" in err and len(err.splitlines()) == 12
    assert list(log.parent.iterdir()) == [log]


def test_mcap_has_a_topic_of_json_for_each_message(log):
    frames = [("1700000000.000001", "aft", STATUS), ("1700000000.000000", "fore", GAIT)]
    frames += [("1700000090.999999", "fore", STATUS), ("1700000091.000000", "aft", "000#")]
    decode(write(log, *("({}) {} {}".format(*frame) for frame in frames)), log.with_suffix(".mcap"))
    found = read_mcap(log.with_suffix(".mcap"))
    topics = [channel.topic for _, channel, _, _ in found]
    assert topics == ["/NodeStatus01", "/Gait", "/NodeStatus01_fore", "/Estop"]
    for (t_s, bus, frame), (schema, channel, message, values) in zip(frames, found, strict=True):
        assert (schema.encoding, channel.message_encoding) == ("jsonschema", "json")
        assert message.log_time == message.publish_time == int(t_s.replace(".", "")) * 1000
        assert values == by_cantools(frame) and channel.metadata == {"bus": bus}
        described = json.loads(schema.data)
        assert described["type"] == "object" and list(described["properties"]) == list(values)


def test_mcap_leaves_out_what_json_cannot_say(log):
    lines = [
        'VERSION ""',
        "BO_ 1 M: 4 N",
        ' SG_ x : 0|32@1- (1,0) [0|0] "" N',
        "SIG_VALTYPE_ 1 x :1;",
    ]
    floats = ("0000C03F", "0000C07F", "0000807F")
    write(log, *(f"(1.0) can0 001#{data}" for data in floats))
    decode(log, log.with_suffix(".mcap"), write(log.with_suffix(".dbc"), *lines))
    assert [values for *_, values in read_mcap(log.with_suffix(".mcap"))] == [{"x": 1.5}, {}, {}]


@pytest.mark.parametrize(
    "line, cause", [(f"can0 {STATUS}", "has no times"), (f"(99999999999) {STATUS}", "cannot hold")]
)
def test_mcap_needs_times_that_it_can_hold(log, line, cause):
    with pytest.raises(InputError, match=cause):
        decode(write(log, line), log.with_suffix(".mcap"))
    assert list(log.parent.iterdir()) == [log]


def test_nothing_is_overwritten_without_force_and_never_an_input(log):
    out = write(log.with_name("out.csv"), "mine")
    with pytest.raises(InputError, match="already exists; use --force"):
        decode(log, out)
    assert out.read_text() == "mine\n"
    decode(log, out, force=True)
    assert out.read_text().startswith("t_s,")

    log.with_name("soft.csv").symlink_to(log)
    os.link(log, log.with_name("hard.csv"))
    log.with_name("folder.csv").mkdir()
    causes = {"soft.csv": "is an input", "hard.csv": "is an input", "folder.csv": "not a plain"}
    causes |= {"out.xlsx": "must end in .csv or .mcap", "pool.log/a.csv": "cannot write"}
    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            decode(log, log.parent / name, force=True)
    assert log.read_text() == FROM_THE_POOL


def test_a_log_that_fails_late_leaves_the_old_file(monkeypatch, log):
    monkeypatch.setattr(stream, "BLOCK_CHARACTERS", 1000)
    packed = gzip.compress(f"(1.0) can0 {STATUS}\n".encode() * 5000)
    log.write_bytes(packed[:-8] + bytes(8))
    out = write(log.with_name("out.csv"), "mine")
    with pytest.raises(InputError, match="damaged"):
        decode(log, out, force=True)
    assert out.read_text() == "mine\n" and set(log.parent.iterdir()) == {log, out}


def test_a_write_that_fails_leaves_nothing(log):
    result = subprocess.run(
        [*EEL, "decode", "pool.log", "--out", "out.csv"],
        cwd=log.parent,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500)),
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
    )
    assert one_line(result, 1) == "eel: out.csv: cannot write: File too large"
    assert list(log.parent.iterdir()) == [log]


def test_bad_input_is_one_line(log):
    log.rename(log.with_suffix(".asc"))
    result = eel("decode", "pool.asc", "--json", cwd=log.parent)
    assert one_line(result, 2).startswith("eel: pool.asc: is candump text, not ASC")


def test_the_robot_file_is_checked(log):
    decode(log, robot_file=write(log.with_name("robot.toml"), "vertebrae = 6"))
    with pytest.raises(InputError, match=r"robot\.toml"):
        decode(log, robot_file=write(log.with_name("robot.toml"), "vertebrae = 1"))


def test_candump_text_needs_no_heavy_library(log):
    script = (
        "import sys; from eelbot.cli import app;"
        "app(['decode', 'pool.log', '--out', 'out.csv'], standalone_mode=False);"
        "sys.exit(' '.join({'can', 'cantools', 'mcap', 'numba'} & set(sys.modules)) or 0)"
    )
    result = subprocess.run([sys.executable, "-c", script], cwd=log.parent, capture_output=True)
    assert result.returncode == 0, result.stderr
