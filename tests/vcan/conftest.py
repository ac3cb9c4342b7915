import functools
import json
import socket
from types import SimpleNamespace

import pytest

from support.shell import EEL
from vcan.programs import CHANNELS, Candump, Program, cansend, options, read_lines, signals

SCENARIO = """
duration_s = 600

[[at]]
t_s = 0.2
action = "arm"
frequency_hz = 0.5
amplitude_deg = 14
taper = 1
"""


@pytest.fixture(scope="session", autouse=True)
def _interfaces():
    if not set(CHANNELS) <= {name for _, name in socket.if_nameindex()}:
        pytest.fail("There is no vcan0 and vcan1 here: run `make test-vcan`.", pytrace=False)


@pytest.fixture(scope="session")
def swim(tmp_path_factory):
    """The default robot swims under candump, until `cansend vcan0 000#`. Once for each wiring."""

    @functools.cache
    def swim_on(channels):
        folder = tmp_path_factory.mktemp("swim")
        (folder / "swim.toml").write_text(SCENARIO)
        swim_ms = 5500 if len(channels) == 1 else 1000  # The gait takes 3 s to fade in.
        command = [*EEL, "sim", folder / "swim.toml", "--out", folder / "run", *options(channels)]
        with Candump(folder) as candump, Program(folder / "sim", *command) as sim:

            def head_has_been(state, for_ms):
                statuses = signals(read_lines(candump.stdout, " 0C0#"), "HeadStatus")
                uptimes_ms = [status["uptime"] for status in statuses if status["state"] == state]
                return uptimes_ms and uptimes_ms[-1] - uptimes_ms[0] >= for_ms

            sim.until(lambda: head_has_been("armed", swim_ms))
            cansend("vcan0", "000#")
            sim.until(lambda: head_has_been("estop", 400))
            assert sim.interrupt() == 130, sim.stderr.read_text()
            return SimpleNamespace(
                capture=candump.finish(),
                log=read_lines(folder / "run/can.log"),
                summary=json.loads((folder / "run/summary.json").read_text()),
                folder=folder / "run",
            )

    return swim_on
