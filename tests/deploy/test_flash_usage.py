"""What `eel flash` refuses before it touches a board, and ports that are none."""

import json
import os
import threading

import pytest

from eelbot.common.errors import EelError
from eelbot.deploy import bundle
from eelbot.deploy.repl import Repl
from support.shell import eel_here, one_line


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def silent_port():
    ours, theirs = os.openpty()
    yield os.ttyname(theirs)
    os.close(ours), os.close(theirs)


@pytest.fixture
def no_build(monkeypatch):
    """It takes seconds, and no board answers here."""
    monkeypatch.setattr(bundle, "build_bundle", lambda *_: bundle.Bundle(1, None, {}, {"a": b""}))


def robot_file(tmp_path, *ports):
    rows = (f"[[board]]\nnode = {n}\n" + (f"port = '{p}'\n" if p else "") for n, p in ports)
    (tmp_path / "robot.toml").write_text("".join(rows))
    return tmp_path / "robot.toml"


@pytest.mark.parametrize(
    "port", ["auto", "list", "a0", "u1", "c3", "+", "-h", "id:", "port:x", "loop://", "x\ny"]
)
def test_a_port_is_never_guessed(port):
    assert "give its path" in one_line(eel_here("flash", "--head", f"--port={port}"), 2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "no port is known for any board"),
        (["--node", 2], "no port is known for node 2"),
        (["--port", "./x"], "--node N or --head"),
        (["--port", "./x", "--node", 1, "--head"], "not both"),
        (["--port", "./x", "--node", 0], "--node"),
        (["--port", "./x", "--node", 7, "--robot", os.devnull], "has 6 nodes, so no node 7"),
        (["--port", "./x", "--head", "--timeout", "nan"], "--timeout"),
        (["--port", "./x", "--head", "--bundle", "none"], "manifest.json: No such file"),
    ],
)
def test_bad_usage_is_one_line(options, message):
    assert message in one_line(eel_here("flash", *options), 2)


def test_the_robot_files_ports_are_checked_first(tmp_path):
    result = eel_here("flash", "--robot", robot_file(tmp_path, (0, "./x"), (2, "auto")))
    assert "robot.toml: [[board]] of node 2: port 'auto'" in one_line(result, 2)
    (tmp_path / "y").symlink_to("x")
    result = eel_here("flash", "--robot", robot_file(tmp_path, (0, "./x"), (2, "./y")))
    assert "leads to that of head" in one_line(result, 2)


@pytest.mark.usefixtures("no_build")
def test_each_board_gets_its_own_cause(tmp_path, silent_port):
    (tmp_path / "text").write_text("mine")
    ports = enumerate(["./missing", None, "./text", silent_port])
    result = eel_here("flash", "--robot", robot_file(tmp_path, *ports), "--timeout=0.1", "--json")
    assert [board["error"] for board in json.loads(result.stdout)["boards"]] == [
        "cannot open the port: no such port",
        "has no port in the robot file",
        "cannot open the port: it is not a serial port",
        "was silent for 0.1 s",
    ]
    assert result.stderr == "eel: not flashed: head, node 1, node 2, node 3\n"
    assert (result.returncode, (tmp_path / "text").read_text()) == (1, "mine")


def test_mpremote_has_a_time_limit(silent_port):
    with pytest.raises(EelError, match=r"mpremote was ended after 0\.3 s"):
        Repl(silent_port, threading.Event()).run(["pass"], 0.3)
