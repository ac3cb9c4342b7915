"""Install a bundle on one board through its USB port. `eelfw.boards.install` runs on the board."""

import base64
import contextlib
import itertools
import re
import threading
from dataclasses import dataclass, field
from typing import Any, Literal

from eelbot.common.errors import EelError
from eelbot.common.interrupts import Interrupted
from eelbot.compiler.micropython import arch_name
from eelbot.live.settings.stored import Stored, moved, review
from eelbot.model.robot.carried import all_differences
from eelbot.model.robot.keys import Difference
from eelbot.model.robot.names import board_name
from eelfw.service.flash import PAGE_BYTES
from eelfw.service.slots import FIRST_SLOT_PAGE, SLOT_PAGES

from .bundle import Bundle, role_of
from .bundle_folder import sha256_hex
from .repl import RUNNING, Repl, last_line
from .survey import Survey, Timeouts, expect_answers, resume, run_installer

Calibration = Literal["keep", "erase"]

_BLOCK_BYTES = 512
_CONTAINER_BYTES = (2 + FIRST_SLOT_PAGE + 2 * SLOT_PAGES) * PAGE_BYTES  # The label has two pages.
_CONTAINER = "eelslots.bin"
_STOCK_MAIN = b"# main.py -- put your code here!\r\n"
_STOPPED, _CANNOT_BOOT = "eel: stopped", "(use eel flash)"
_SETTLE_S = 0.3  # Firmware that fails in its first ticks is reset by the watchdog within this.


@dataclass
class FlashResult:
    node: int
    port: str | None
    ok: bool = False
    error: str | None = None
    version_before: str | None = None
    notes: list[str] = field(default_factory=list)
    differences: list[Difference] = field(default_factory=list)  # from the file that it carried
    stored: list[Stored] = field(default_factory=list)


def flash_board(
    bundle: Bundle,
    node: int,
    port: str,
    calibration: Calibration | None = None,
    timeouts: Timeouts | None = None,
    stop: threading.Event | None = None,
) -> FlashResult:
    """A failure is returned in the result. `calibration` matters if the board was another node."""
    result, timeouts = FlashResult(node, port), timeouts or Timeouts()
    try:
        _Flashing(bundle, Repl(port, stop or threading.Event()), result, timeouts).run(calibration)
    except EelError as error:
        result.error = str(error)
    except Interrupted:
        result.error = "interrupted; reset the board, or flash it again"
    result.ok = result.error is None
    return result


class _Flashing:
    def __init__(self, bundle: Bundle, repl: Repl, result: FlashResult, timeouts: Timeouts) -> None:
        self._bundle, self._repl, self._result, self._timeouts = bundle, repl, result, timeouts
        self._node, self._note = result.node, result.notes.append
        self._hashes = {name: sha256_hex(content) for name, content in bundle.loader.items()}

    def run(self, calibration: Calibration | None) -> None:
        self._repl.wake(self._timeouts.answer_s)
        try:
            found = self._survey()
            facts = found.facts
            erases = self._must_erase(facts, calibration)
            noted, kept, stored = self._plan_settings(found, erases)
            steps = self._plan(facts, erases, noted)
        except EelError:
            resume(self._repl)
            raise
        self._check_written(self._install(*steps, f"it.survey({list(self._hashes)})"))
        try:
            self._boot(" on trial")
        except EelError as error:
            before = self._result.version_before
            if before and role_of(facts["node"]) == role_of(self._node):
                raise EelError(f"{error}; it goes back to {before}") from None
            raise
        self._repl.wake(self._timeouts.answer_s)
        self._install(f"it.confirm({self._bundle.version})", *kept)
        self._result.stored = stored
        self._boot("")

    def _survey(self) -> Survey:
        pins, arch = self._bundle.pins, self._bundle.arch
        found = Survey(self._repl, self._timeouts, self._hashes, pins.chip)
        if arch not in (None, arch_name(found.board["mpy"])):
            raise EelError(f"cannot run a bundle that is built for {arch}")
        if pins.flash_page_bytes > PAGE_BYTES:
            self._note("its flash has large pages, so a power cut in any write can erase it all")
        if found.facts["version"] is not None:
            self._result.version_before = f"{found.facts['version']:08x}"
        with contextlib.suppress(EelError):  # A file that cannot be read must be replaceable.
            if (new := self._bundle.robot) and (old := found.robot()):
                self._result.differences = all_differences(old, new)
        return found

    def _plan_settings(
        self, found: Survey, erases: bool
    ) -> tuple[list[str], list[str], list[Stored]]:
        """The steps on its stored settings before the trial and after it, and their outcome.

        The first loses nothing. It notes what the robot file had, while an image still shows that.
        """
        if erases or not (robot := self._bundle.robot):
            return [], [], []
        noted = found.stored()
        if found.facts["node"] != self._node:
            noted = moved(noted, self._node, robot)
        _, kept, reported = review(noted, self._node, robot)
        before = [f"it.store_settings({noted})"] * (noted != found.facts["stored"])
        return before, [f"it.store_settings({kept})"] * (kept != noted), reported

    def _must_erase(self, facts: dict[str, Any], calibration: Calibration | None) -> bool:
        was = facts["node"]
        if was in (None, self._node):
            if facts["has_calibration"] and not facts["is_in_place"]:
                self._note("found the calibration of an earlier install, and kept it")
            return False
        if not facts["has_calibration"]:
            self._note(f"was {board_name(was)}")
        elif calibration is None:
            advice = "check the port, or give --calibration keep or erase"
            raise EelError(f"is {board_name(was)}, and holds its calibration: {advice}")
        else:
            done = "kept" if calibration == "keep" else "erased"
            self._note(f"was {board_name(was)}; its calibration is {done}")
        return facts["has_calibration"] and calibration == "erase"

    def _plan(self, facts: dict[str, Any], erases_calibration: bool, first: list[str]) -> list[str]:
        """The volume's files come after the image, so that they are at risk only briefly."""
        stale = [name for name, digest in self._hashes.items() if facts["hashes"][name] != digest]
        _check_room(facts, [self._bundle.loader[name] for name in stale])
        image = self._bundle.image(role_of(self._node))
        steps = ["it.reserve()", *first, f"it.begin({self._node})"]
        for page, at in enumerate(range(0, len(image), PAGE_BYTES)):
            steps.append(f"it.write_page({page}, {_encoded(image[at : at + PAGE_BYTES])!r})")
        steps.append(f"it.check_image({len(image)}, {sha256_hex(image)!r})")
        for name in sorted(stale, key="main.py".__eq__):  # Without a loader, main.py would fail.
            content, old_name = _encoded(self._bundle.loader[name]), None
            if name == "main.py" and facts["hashes"][name] not in (None, sha256_hex(_STOCK_MAIN)):
                taken = [found.lower() for found in facts["names"]]
                spare = (f"main_{number}.py" for number in itertools.count(1))
                old_name = next(one for one in spare if one not in taken)
                self._note(f"its own main.py is kept as {old_name}")
            steps.append(f"it.write_file{name, content, self._hashes[name], old_name}")
        return [*steps, f"it.begin_trial({self._node}, {erases_calibration})"]

    def _check_written(self, printed: str) -> None:
        (facts,) = expect_answers(1, printed)
        if (facts["hashes"], facts["node"]) != (self._hashes, self._node):
            raise EelError("the loader does not read back as it was written")

    def _install(self, *steps: str) -> str:
        return run_installer(self._repl, self._timeouts, *steps)

    def _boot(self, how: str) -> None:
        endings = (RUNNING, _STOPPED, _CANNOT_BOOT, ">>> ")
        printed = self._repl.restart(endings, self._timeouts.answer_s, _SETTLE_S if how else 0)
        boots = re.findall(r"eel: (node \d+ version \w+[ \w]*)", printed)
        wanted = f"node {self._node} version {self._bundle.version:08x}{how}"
        if boots == [wanted] and [end for end in endings if end in printed] == [RUNNING]:
            return
        if _STOPPED in printed:
            cause = last_line(printed.partition(_STOPPED)[0])
        elif len(boots) > 1:
            cause = "the board reset"
        elif not boots and ">>> " in printed:
            cause = "the loader did not start it; see what the board prints, and its boot.py"
        else:
            cause = f"the last that it printed was {last_line(printed)!r}"
        raise EelError(f"the bundle did not come up ({cause})")


def _check_room(facts: dict[str, Any], new_files: list[bytes]) -> None:
    needed = sum(-(-len(content) // _BLOCK_BYTES) * _BLOCK_BYTES for content in new_files)
    if not facts["is_in_place"]:
        needed += _CONTAINER_BYTES
        if _CONTAINER in map(str.lower, facts["names"]):
            raise EelError(f"{_CONTAINER} has moved or changed its size: remove it from the board")
    if facts["free_bytes"] < needed:
        room = f"{needed:,} bytes are needed, {facts['free_bytes']:,} are free"
        raise EelError(f"its file system is full: {room}; remove some of your files")
    if not (facts["is_in_place"] or facts["is_place_free"]):
        place = f"the last {_CONTAINER_BYTES // 1024} kB of its file system"
        raise EelError(f"a file lies in {place}: move your files off, flash, and copy them back")


def _encoded(data: bytes) -> str:
    return base64.b64encode(data).decode()
