"""Start the MicroPython process that is a virtual board from one reset to the next."""

import functools
import json
import os
import subprocess
from pathlib import Path
from typing import Any

from eelbot.compiler.metering import COUNTER_ADDRESS
from eelbot.compiler.micropython import arch_name

from ..micropython import choose_interpreter

# Its input ends when this program does, however that comes. It then kills its process group.
_GUARD = ("/bin/sh", "-c", "read _; kill -KILL 0")


class Launcher:
    """Every process that it starts ends when it is closed, or when this program is killed."""

    def __init__(self) -> None:
        self._interpreter = _interpreter()
        self._guard = subprocess.Popen(_GUARD, stdin=subprocess.PIPE, process_group=0)

    def start(self, program: str, config: dict[str, Any], stdin: int) -> subprocess.Popen[bytes]:
        """`config` is read by `chip/host.py`."""
        config_text = json.dumps(config | {"counter": COUNTER_ADDRESS})
        return subprocess.Popen(
            [self._interpreter, "-X", "heapsize=4M", "-c", program],
            env=os.environ | {"EEL_VIRTUAL_BOARD": config_text},
            cwd=Path(__file__).parent,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            pass_fds=[config[name] for name in ("backup", "socket") if config[name] is not None],
            process_group=self._guard.pid,  # where the terminal's Ctrl-C does not reach it
        )

    def close(self) -> None:
        self._guard.communicate()


@functools.cache
def native_arch() -> str | None:
    """The architecture to build a virtual board's bundle for; None if it must be interpreted."""
    ask = [_interpreter(), "-c", "import sys; print(sys.implementation._mpy)"]
    return "x64" if arch_name(int(subprocess.check_output(ask, timeout=10))) == "x64" else None


def _interpreter() -> str:
    interpreter = choose_interpreter("micropython")
    assert interpreter
    return interpreter
