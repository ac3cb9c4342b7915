"""Start the MicroPython process that is a virtual board from one reset to the next."""

import functools
import json
import os
import subprocess
from pathlib import Path
from typing import Any

from eelbot.compiler.metering import COUNTER_ADDRESS

from ..micropython import choose_interpreter

_ARCHES = {1: "x86", 2: "x64"}  # by their numbers in a .mpy file
_START = "import chip.boot; chip.boot.main()"
# Its input ends when this program does, however that comes. It then kills its process group.
_GUARD = ("/bin/sh", "-c", "read _; kill -KILL 0")


class Arch:
    """Asks the interpreter only when read, so that importing needs no MicroPython."""

    def __get__(self, *_: object) -> str | None:
        return _arch_of(_command())


class Launcher:
    """No process that it starts outlives it, or this program."""

    def __init__(self) -> None:
        self._command = _command()
        self._guard = subprocess.Popen(_GUARD, stdin=subprocess.PIPE, process_group=0)

    def start(self, plan: dict[str, Any], typed: int) -> subprocess.Popen[bytes]:
        """`plan` is for `chip/host.py`. `typed` is the descriptor of the board's input."""
        return subprocess.Popen(
            [*self._command, "-X", "heapsize=4M", "-c", _START],
            env=os.environ | {"EEL_VIRTUAL_PLAN": json.dumps(plan | {"counter": COUNTER_ADDRESS})},
            cwd=Path(__file__).parent,
            stdin=typed,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            pass_fds=[plan[name] for name in ("lasting", "bench") if plan[name] is not None],
            process_group=self._guard.pid,  # where the terminal's Ctrl-C does not reach it
        )

    def close(self) -> None:
        self._guard.communicate()


def _command() -> tuple[str, ...]:
    interpreter = choose_interpreter("micropython")
    assert interpreter
    return tuple(interpreter.command)


@functools.cache
def _arch_of(command: tuple[str, ...]) -> str | None:
    ask = [*command, "-c", "import sys; print(sys.implementation._mpy >> 10)"]
    return _ARCHES.get(int(subprocess.check_output(ask, timeout=10)))
