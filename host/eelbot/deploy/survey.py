"""What is on a board, as its USB port tells. Nothing here writes to it."""

import base64
import contextlib
import json
import re
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from eelbot.common.errors import EelError
from eelbot.live.settings.stored import with_file_values
from eelbot.model.robot import Robot
from eelbot.model.robot.carried import CARRIED, carried_robot, unpacked

from .bundle import MICROPYTHON, SETTINGS, installer_source
from .legacy_settings import built_values
from .repl import Repl, ScriptError, last_line

_CHIP = "STM32G4"  # Its pages are of 2 kB. On a chip with larger ones, a write tears other data.
_IDENTIFY = """
import json, os, sys
it = sys.implementation
name = os.uname().machine if hasattr(os, "uname") else sys.platform
print(json.dumps({"version": it.version[:3], "mpy": getattr(it, "_mpy", 0), "machine": name}))
"""


@dataclass(frozen=True)
class Limits:
    answer_s: float = 10  # for a prompt, and for a boot
    step_s: float = 60  # for one run of mpremote; an image takes about 7 s at 115200 baud


@contextlib.contextmanager
def robot_on(port: str, limits: Limits) -> Iterator[Robot | None]:
    """The one that this board was built for, or None if it cannot tell.

    It then waits at its prompt to be flashed, unless an error comes first.
    """
    repl = Repl(port, threading.Event())
    repl.wake(limits.answer_s)
    try:
        yield BoardSurvey(repl, [], limits).robot()
    except EelError:
        let_run(repl)
        raise


class BoardSurvey:
    """What is on a board. Making one only reads, and raises if it is not a board for us."""

    def __init__(self, repl: Repl, loader_names: list[str], limits: Limits) -> None:
        steps = f"it.survey({loader_names})", f"it.tell_files({CARRIED, SETTINGS})"
        try:
            printed = run_installer(repl, limits, *steps, first=_IDENTIFY)
        except ScriptError as error:  # The wrong MicroPython may be why the installer failed.
            for board in _answers(error.printed):
                _check_board(board)
            raise
        self.board, self.facts = expect_answers(2, printed)
        _check_board(self.board)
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


def run_installer(repl: Repl, limits: Limits, *steps: str, first: str = "pass") -> str:
    return repl.run([first, installer_source(), "it = Installer()", *steps], limits.step_s)


def let_run(repl: Repl) -> None:
    """Nothing was written, so it goes on as it did."""
    with contextlib.suppress(EelError):
        repl.restart([""], 1)


def _check_board(board: dict[str, Any]) -> None:
    version = ".".join(map(str, board["version"]))
    if not version.startswith(f"{MICROPYTHON}."):
        raise EelError(f"runs MicroPython {version}; install {MICROPYTHON} on it first")
    if _CHIP not in board["machine"]:
        raise EelError(f"is a {last_line(board['machine'])}, but the chip must be an {_CHIP}")


def _answers(printed: str) -> list[dict[str, Any]]:
    try:
        return [json.loads(line) for line in printed.splitlines() if line.startswith("{")]
    except ValueError:
        return []


def expect_answers(count: int, printed: str) -> list[dict[str, Any]]:
    if len(answers := _answers(printed)) != count:
        raise EelError(f"gave a garbled answer: {last_line(printed)!r}")
    return answers
