"""Run what each page shows, in its order, in a folder with stand-ins for the reader's own files.

A simulated robot's pty stands in for every serial port, and long swims are cut short.
"""

import contextlib
import re
import shutil
import signal
import subprocess
from urllib.request import urlopen

import can
import pytest
import typer
from console.cockpit import PtySimulator

import eelbot
from docs.pages import PAGES, blocks, eel_commands, name_of, shell_lines
from eelbot import cli
from eelbot.design.studies import search
from support.live import until
from support.paths import ROOT
from support.pool import CRUISE
from support.shell import EEL, eel_here

# A command with one of these words is only parsed here. The tests that are named run its kind.
RUN_ELSEWHERE = {
    "flash": "tests/deploy/test_flash.py",
    "update": "tests/deploy/test_update.py",
    "hil": "tests/hil/test_command.py",
    "jog": "tests/live/bringup",
    "--zero-depth": "tests/live/bringup",  # A simulated robot starts 2 m down.
    "socketcan": "tests/vcan",
    "--scheduler": "tests/design/test_cluster.py",
}
NOT_FOR_THE_HOST = ("import eelboot", "eelbot.sim.virtual")
PORT = re.compile(r"/dev/(?:tty|pts/)\w+|COM\d")


def test_every_command_is_one_that_eel_takes():
    shown = [arguments for page in PAGES for arguments in eel_commands(page)]
    assert len(shown) > 50
    for arguments in shown:
        command = typer.main.get_command(cli.app)
        while hasattr(command, "commands"):
            command, arguments = command.commands[arguments[0]], arguments[1:]
        command.make_context("eel", arguments)
    assert all((ROOT / path).exists() for path in RUN_ELSEWHERE.values())


def test_every_make_target_and_script_exists():
    texts = "".join(page.read_text("utf-8") for page in PAGES)
    targets = set(re.findall(r"(?:`|^)make ([a-z-]+)", texts, re.MULTILINE))
    assert {"demo", "test"} <= targets
    assert targets <= set(re.findall(r"^([a-z-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE))
    words = (word for page in PAGES for line in shell_lines(page) for word in line)
    paths = {word for word in words if word.startswith(("examples/", "tools/", "tests/", "dbc/"))}
    assert [path for path in paths if not (ROOT / path).exists()] == []


@pytest.fixture(scope="module")
def readers_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reader")
    shutil.copytree(ROOT / "examples", folder / "examples")
    cruise = folder / "examples/cruise.toml"
    cruise.write_text(cruise.read_text().replace("= 40", "= 2").partition("[expect]")[0])
    (folder / "robot.toml").write_text("vertebrae = 12")
    dive = eelbot.simulate({"duration_s": 3, "at": [CRUISE]}, out=folder / "runs/DIVE").folder
    for name in ("dive", "tour"):
        shutil.copytree(dive, folder / "runs" / name)
    long = eelbot.simulate(
        {"duration_s": 56, "at": [CRUISE]}, {"vertebrae": 2}, out=folder / "long"
    )
    shutil.copy(long.folder / "can.log", folder / "pool.log")
    shutil.copy(ROOT / "dbc/eel.dbc", folder / "car.dbc")
    for name in ("pool.blf", "car.asc"):
        with can.Logger(folder / name) as writer:
            for message in can.LogReader(dive / "can.log"):
                writer(message)
    return folder


class Reader:
    def __init__(self, folder, stack):
        self._folder, self._stack = folder, stack

    def with_port(self, text):
        port = self._folder / "port"
        if PORT.search(text) and not port.is_symlink():
            self._stack.enter_context(PtySimulator(port))
        return PORT.sub(str(port), text)

    def run(self, arguments):
        arguments = [self.with_port(word) for word in arguments if word != "--open"]
        if arguments[0] == "console" or "--link" in arguments:
            self._serve_until_interrupted(arguments)
        else:
            result = eel_here(*arguments, *["--runs", "24"] * (arguments[0] == "tune"))
            assert result.returncode == 0, (arguments, result.stdout, result.stderr)

    def _serve_until_interrupted(self, arguments):
        is_console = arguments[0] == "console"
        command = [*EEL, *arguments, *["--no-browser"] * is_console]
        dives = len(list(self._folder.glob("runs/*")))
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            try:
                address = process.stdout.readline().strip()
                assert urlopen(address).status == 200 if is_console else PORT.fullmatch(address)
                if "--replay" not in arguments:
                    until(lambda: len(list(self._folder.glob("runs/*"))) > dives)
            finally:
                process.send_signal(signal.SIGINT)
                process.communicate()
        assert process.returncode in (0, 130), arguments


def runnable(page):
    commands = [one for one in eel_commands(page) if RUN_ELSEWHERE.keys().isdisjoint(one)]
    scripts = [one for one in blocks(page, "python") if not any(w in one for w in NOT_FOR_THE_HOST)]
    return commands, scripts


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if any(runnable(page))], ids=name_of)
def test_what_a_page_shows_works(page, readers_files, tmp_path, monkeypatch):
    commands, scripts = runnable(page)
    folder = shutil.copytree(readers_files, tmp_path / "reader")
    monkeypatch.chdir(folder)
    monkeypatch.setattr(search.scenario_for, "__defaults__", (10,))
    monkeypatch.setattr(search, "PROOF_S", 11)
    if ["init", "."] in commands:
        (folder / "robot.toml").unlink()
    with contextlib.ExitStack() as stack:
        reader = Reader(folder, stack)
        for arguments in commands:
            reader.run(arguments)
        shutil.rmtree(folder / "runs")
        for script in scripts:
            exec(reader.with_port(script).replace("wait(10)", "wait(1)"), {})
