"""Other programs on vcan0 and vcan1. Tests wait for what those say, never for a length of time."""

import contextlib
import re
import signal
import subprocess
import time
from typing import NamedTuple

import cantools

from support.paths import ROOT

CHANNELS = ("vcan0", "vcan1")
DBC_FILE = ROOT / "dbc/eel.dbc"
DBC = cantools.database.load_file(DBC_FILE)
PATIENCE_S = 240  # only keeps a broken test from hanging


def options(channels):
    return ["--interface=socketcan", *(f"--channel={channel}" for channel in channels)]


def cansend(channel, frame):
    subprocess.run(["cansend", channel, frame], check=True)


class Line(NamedTuple):
    """Of a candump log. The product's readers are under test, so they are not used."""

    stamp: str
    channel: str
    frame: str

    @property
    def t_s(self):
        return float(self.stamp.strip("()"))

    @property
    def data(self):
        return bytes.fromhex(self.frame.partition("#")[2])


def read_lines(path, containing=""):
    # Of an FD frame's flags, 4 only says that it is one, and not every kernel sets it.
    text = re.sub("##([4-7])", lambda flags: f"##{int(flags[1]) - 4}", path.read_text())
    *whole, _ = text.split("\n")
    return [Line(*line.split()[:3]) for line in whole if containing in line]


def frames_on(channel, lines):
    return [line.frame for line in lines if line.channel == channel]


def signals(lines, name):
    message = DBC.get_message_by_name(name)
    start = f"{message.frame_id:03X}#"
    return [message.decode(line.data) for line in lines if line.frame.startswith(start)]


class Program(contextlib.AbstractContextManager):
    """It runs beside the test, with its output in files, and never outlives it."""

    def __init__(self, stem, *command):
        self.stdout, self.stderr = stem.with_suffix(".out"), stem.with_suffix(".err")
        with self.stdout.open("w") as out, self.stderr.open("w") as err:
            self.process = subprocess.Popen(command, stdout=out, stderr=err)

    def __exit__(self, *_):
        self.process.terminate()  # first, so that it can end its own children
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(10)
        self.process.kill()
        self.process.wait()

    def until(self, condition):
        deadline_s = time.monotonic() + PATIENCE_S
        while not condition():
            assert self.process.poll() is None, self.stderr.read_text()
            assert time.monotonic() < deadline_s, f"it never happened\n{self.stderr.read_text()}"
            time.sleep(0.2)

    def until_it_says(self, words):
        self.until(lambda: words in self.stderr.read_text())

    def interrupt(self):
        """Press Ctrl-C, and return the exit status."""
        self.process.send_signal(signal.SIGINT)
        return self.process.wait(PATIENCE_S)


class Candump(Program):
    """Both channels, error frames too. Marks, which the robot ignores, show how far it has read."""

    _BEGIN, _END = "1FFFFFFF#00", "1FFFFFFF#01"

    def __init__(self, folder):
        everything = (f"{channel},0:0,#FFFFFFFF" for channel in CHANNELS)
        super().__init__(folder / "candump", "candump", "-L", "-r", "8000000", *everything)

    def __enter__(self):
        self.until(lambda: self._has_heard(self._BEGIN))
        return self

    def finish(self):
        """All that was sent before this call."""
        self.until(lambda: self._has_heard(self._END))
        lines = read_lines(self.stdout)
        return [line for line in lines if line.frame not in (self._BEGIN, self._END)]

    def _has_heard(self, mark):
        for channel in CHANNELS:
            cansend(channel, mark)
        return {line.channel for line in read_lines(self.stdout, mark)} == set(CHANNELS)
