"""Read what is installed on a board, through its USB port. Nothing here writes to it."""

import base64
import contextlib
import json
import re
import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from eelbot.common.errors import EelError
from eelbot.live.settings.stored import with_file_values
from eelbot.model.robot import Robot
from eelbot.model.robot.carried import CARRIED, carried_robot, unpacked

from .bundle import MICROPYTHON, SETTINGS, installer_source
from .legacy_settings import built_values
from .repl import Repl, ScriptError, last_line

_IDENTIFY = """
import json, os, sys
it = sys.implementation
name = os.uname().machine if hasattr(os, "uname") else sys.platform
print(json.dumps({"version": it.version[:3], "mpy": getattr(it, "_mpy", 0), "machine": name}))
"""


@dataclass(frozen=True)
class Timeouts:
    answer_s: float = 10  # for a prompt, and for a boot
    step_s: float = 60  # for one run of mpremote; an image takes about 7 s at 115200 baud


@contextlib.contextmanager
def robot_on(port: str, timeouts: Timeouts) -> Iterator[Robot | None]:
    """The robot that this board was built for, or None if it carries no robot file.

    It then waits at its prompt to be flashed, unless an error comes first.
    """
    repl = Repl(port, threading.Event())
    repl.wake(timeouts.answer_s)
    try:
        yield Survey(repl, timeouts).robot()
    except EelError:
        resume(repl)
        raise


class Survey:
    """Constructing it reads the board, and raises unless it has our MicroPython and that `chip`."""

    def __init__(
        self, repl: Repl, timeouts: Timeouts, files: Iterable[str] = (), chip: str = ""
    ) -> None:
        steps = f"it.survey({list(files)})", f"it.tell_files({CARRIED, SETTINGS})"
        try:
            printed = run_installer(repl, timeouts, *steps, first=_IDENTIFY)
        except ScriptError as error:  # The wrong MicroPython may be why the installer failed.
            for board in _answers(error.printed):
                _check_board(board, chip)
            raise
        self.board, self.facts = expect_answers(2, printed)
        _check_board(self.board, chip)
        self._streams: list[dict[str, bytes]] = [{}, {}]  # of the active slot, and the idle one
        lines = re.findall(r"(?m)^file ([01]) (\S+) ((?:[\w+/=]{4})+)\r?$", printed, re.ASCII)
        for age, name, text in lines:
            streams = self._streams[int(age)]
            with contextlib.suppress(ValueError):  # The stream's checksum then shows the gap.
                streams[name] = streams.get(name, b"") + base64.b64decode(text)

    def robot(self) -> Robot | None:
        stream = self._streams[0].get(CARRIED)
        return carried_robot(unpacked(stream)) if stream else None

    def stored(self) -> list[int]:
        """Its store's items, with the robot file's values where only its image has those."""
        items: list[int] = self.facts["stored"]
        old = [streams[SETTINGS] for streams in self._streams if SETTINGS in streams]
        if not (items and old):
            return items
        return with_file_values(items, built_values(unpacked(old[0]), self.facts["node"]))


def run_installer(repl: Repl, timeouts: Timeouts, *steps: str, first: str = "pass") -> str:
    return repl.run([first, installer_source(), "it = Installer()", *steps], timeouts.step_s)


def resume(repl: Repl) -> None:
    """Restart a board to which nothing was written."""
    with contextlib.suppress(EelError):
        repl.restart([""], 1)


def _check_board(board: dict[str, Any], chip: str) -> None:
    version = ".".join(map(str, board["version"]))
    if not version.startswith(f"{MICROPYTHON}."):
        raise EelError(f"runs MicroPython {version}; install {MICROPYTHON} on it first")
    if chip not in board["machine"]:
        cause = f"the chip must be an {chip}, as CHIP in the pin file says"
        raise EelError(f"is a {last_line(board['machine'])}, but {cause}")


def _answers(printed: str) -> list[dict[str, Any]]:
    try:
        return [json.loads(line) for line in printed.splitlines() if line.startswith("{")]
    except ValueError:
        return []


def expect_answers(count: int, printed: str) -> list[dict[str, Any]]:
    if len(answers := _answers(printed)) != count:
        raise EelError(f"gave a garbled answer: {last_line(printed)!r}")
    return answers
