"""The steps of an update: transfer the images, try them, confirm them, and report each board."""

import struct
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace

from eelbot.common.errors import EelError, InputError
from eelbot.compiler.micropython import arch_name
from eelbot.live.requests import Connection
from eelbot.live.settings.flash import FlashReader
from eelbot.live.settings.stored import Stored
from eelbot.model.robot import Robot
from eelbot.model.robot.names import board_name
from eelbot.protocol.pilot import RawFrame, with_crc
from eelbot.protocol.update_frames import UPDATE_HEAD_WORD, UPDATE_NODE_WORD
from eelfw.core.update.image import PART_WORDS, WORD_BYTES
from eelfw.core.update.updater import PROTOCOL

from ..bundle import Bundle, role_of
from .client import ArmedError, BoardError, Reply, UpdateClient
from .rollcall import find_boards
from .stored_settings import reconcile_settings

_BOOT_S = 15.0  # for an updater's silence, and then a boot
_TRIAL_S = 45.0  # for a trial to run out, and then a boot
_POLL_S = 0.1
_WRITE_S = 10.0
_MOST_FRUITLESS_ROUNDS = 20
_MUCH, _MUCH_WORDS = 0.35, 200  # the share and the count of lost words for a second pass
_PHASE_CAUSES = {
    "bad_image": "the image arrived damaged, or is for another kind of board",
    "bad_flash": "its flash did not keep what was written",
}
# Each step's share of the work starts here. Most of it is sending.
_STARTS = {"listening": 0, "sending": 0.15, "trying": 0.75, "restarting": 0.95}

Progress = Callable[[str, float], None]  # the step, and how much of the whole is done


@dataclass(frozen=True)
class BoardResult:
    node: int
    result: str  # updated, unchanged (it had that version), kept_old, left_out or failed
    cause: str | None  # why it failed
    old_version: int | None  # None if it was left out
    digest: int | None  # from its Identity frame at the end; None if none came
    stored: tuple[Stored, ...] = ()
    has_restarted: bool = True


def await_head(connection: Connection) -> None:
    """Raises unless the head is there, and the robot is at rest."""
    find_boards(UpdateClient(connection), [0], _BOOT_S).check()


def lasting_robot(connection: Connection) -> Robot | None:
    """The robot of the head's confirmed version, not of a trial that an update left behind."""
    return FlashReader(connection).robot(is_confirmed=True)


def update_robot(
    connection: Connection,
    bundle: Bundle,
    on_progress: Progress = lambda step, done: None,
    left_out: Collection[int] = (),
) -> list[BoardResult]:
    """Install the bundle on every board. If it cannot begin, it raises, and no version changes."""
    return _Update(UpdateClient(connection), bundle, on_progress, left_out).run()


class _Update:
    def __init__(
        self, client: UpdateClient, bundle: Bundle, on_progress: Progress, left_out: Collection[int]
    ) -> None:
        self._client = client
        self._bundle = bundle
        self._on_progress = on_progress
        self._nodes = bundle.nodes
        self._words = {role: _word_frames(bundle, role) for role in ("head", "node")}
        self._boards = [node for node in range(self._nodes + 1) if node not in left_out]
        self._causes: dict[int, str] = {}
        self._confirmed: set[int] = set()

    def run(self) -> list[BoardResult]:
        self._begin("listening")
        received = self._check_roll()
        if self._is_up_to_date(received):  # A restart would only cost the zeros.
            old = dict.fromkeys(self._boards, self._bundle.version)
            results = self._results(old, received)
            return self._reconciled([replace(board, has_restarted=False) for board in results])
        old = self._enter_updaters(received)
        # The head last: the nodes are out of reach while it writes.
        stale = [node for node in reversed(self._boards) if old[node] != self._bundle.version]
        try:
            if stale:
                self._transfer(stale)
                self._try(stale)
        except BoardError as error:
            self._causes[error.node] = error.cause
        self._begin("restarting")
        self._client.leave()
        digests = self._await_restart(old, stale)
        results = self._results(old, digests)
        return results if any(board.cause for board in results) else self._reconciled(results)

    def _is_up_to_date(self, received: dict[int, int | None]) -> bool:
        """An Identity frame has only half of a version, and nothing of a trial."""
        if set(received.values()) != {self._bundle.digest}:
            return False
        try:
            versions = FlashReader(self._client).confirmed_versions(self._boards)
        except EelError:
            return False
        return set(versions) == {self._bundle.version}

    def _results(self, old: dict[int, int], digests: dict[int, int | None]) -> list[BoardResult]:
        return [self._result(node, old.get(node), digests) for node in range(self._nodes + 1)]

    def _reconciled(self, results: list[BoardResult]) -> list[BoardResult]:
        """Reconcile the stored settings. That waits until no board can fall back any more."""
        if not (robot := self._bundle.robot):
            return results
        try:
            reported = reconcile_settings(self._client, robot, self._boards)
        except EelError as error:
            cause = f"stored settings are unchecked ({error}); run eel update again"
            return [replace(results[0], result="failed", cause=cause), *results[1:]]
        return [replace(board, stored=tuple(reported.get(board.node, ()))) for board in results]

    def _enter_updaters(self, received: Collection[int]) -> dict[int, int]:
        """Bring every board into the updater of its lasting version, and return those versions."""
        for is_again in (False, True):
            received = self._check_roll() if is_again else received
            replies = self._client.enter([0])
            if not replies:
                raise BoardError(0, "its updater does not start")
            try:
                replies |= self._client.enter(self._boards[1:])
                for node in self._boards:
                    self._check_fit(node, replies.get(node))
                # One that is left out but alive restarts too, and so has no zeros to swim with.
                self._client.enter(set(received) - set(self._boards))
            except EelError:
                self._client.leave()
                raise
            if all(reply.phase == "idle" for reply in replies.values()):
                return {node: replies[node].value for node in self._boards}
            self._client.leave()  # This ends the trial that an earlier run left behind.
        raise EelError("a board stays on trial; switch the robot off and on")

    def _check_roll(self) -> dict[int, int | None]:
        """Return the digests of the boards that are present."""
        roll = find_boards(self._client, self._boards, _BOOT_S)
        roll.check()
        built = f"the bundle is built for {self._nodes} node{'s' * (self._nodes > 1)}"
        if max(roll.digests) > self._nodes:
            raise InputError(f"{built}, but the robot has a node {max(roll.digests)}")
        if missing := [node for node in self._boards if node not in roll.digests]:
            names = ", ".join(map(board_name, missing))
            options = " ".join(f"--without-node {node}" for node in missing)
            raise EelError(f"{names}: not heard on bus 2, and {built}; to go ahead, add {options}")
        return roll.digests

    def _check_fit(self, node: int, reply: Reply | None) -> None:
        if not reply:
            raise BoardError(node, "its updater does not start")
        if reply.protocol != PROTOCOL:
            raise BoardError(node, f"its updater speaks protocol {reply.protocol}, not {PROTOCOL}")
        loads = self._client.ask(node, "platform").value & 0xFFFF
        for path, content in self._bundle.files[role_of(node)].items():
            needs = int.from_bytes(content[1:3], "little")
            # A file without machine code needs only the right .mpy version.
            if path.endswith(".mpy") and (needs ^ loads) & (0xFFFF if needs >> 10 else 0xFF):
                raise InputError(
                    f"the bundle is built for {_platform(needs)}, "
                    f"but {board_name(node)} runs {_platform(loads)}"
                )

    def _transfer(self, stale: list[int]) -> None:
        self._begin("sending")
        lengths = {node: len(self._words[role_of(node)]) for node in stale}
        for node, length in lengths.items():
            self._expect(node, "begin", length, "receiving")
        for first in range(0, max(lengths.values()), PART_WORDS):
            receivers = [node for node in stale if lengths[node] > first]
            self._send(receivers, first, max(lengths.values()))
            if self._nodes_lack_much(receivers):
                self._client.stream(self._words["node"][first : first + PART_WORDS])
            self._repair(receivers)
            self._write({node: lengths[node] <= first + PART_WORDS for node in receivers})

    def _send(self, receivers: list[int], first: int, longest: int) -> None:
        """Send one part of each image that those boards need."""
        roles = sorted({role_of(node) for node in receivers})
        streams = [self._words[role][first : first + PART_WORDS] for role in roles]
        start, end = _STARTS["sending"], _STARTS["trying"]

        def show(share: float) -> None:
            done = (first + share * max(map(len, streams))) / longest
            self._on_progress("sending", start + (end - start) * done)

        self._client.stream(*streams, on_sent=show)

    def _nodes_lack_much(self, receivers: list[int]) -> bool:
        """Whether so many words were lost that resending all is quicker than asking which."""
        lacking = set[int]().union(*(self._client.ask(n, "gaps").gaps for n in receivers if n))
        return len(lacking) > _MUCH_WORDS and len(lacking) > _MUCH * (max(lacking) - min(lacking))

    def _repair(self, receivers: list[int]) -> None:
        """In rounds: ask each board for its first gaps, and send all those words once more."""
        firsts, fruitless_rounds = dict.fromkeys(receivers, -1), dict.fromkeys(receivers, 0)
        while firsts:
            lacking = {role: set[int]() for role in self._words}
            for node, first in list(firsts.items()):
                reply = self._client.ask(node, "gaps")
                if _check_phase(node, reply, "received", "receiving") == "received":
                    del firsts[node]
                    continue
                lacking[role_of(node)] |= reply.gaps
                firsts[node] = max(first, min(reply.gaps, default=-1))
                fruitless_rounds[node] = 0 if firsts[node] > first else fruitless_rounds[node] + 1
                if fruitless_rounds[node] > _MOST_FRUITLESS_ROUNDS:
                    raise BoardError(node, "too few frames reach it; check bus 2")
            self._client.stream(
                *(
                    [frame for word, frame in enumerate(frames) if word in lacking[role]]
                    for role, frames in self._words.items()
                )
            )

    def _write(self, is_last_part: dict[int, bool]) -> None:
        ends = {
            node: "written" if is_last else "receiving" for node, is_last in is_last_part.items()
        }
        for node, end in ends.items():
            self._expect(node, "write", 0, "writing", end)
        end_s = self._client.now_s + _WRITE_S + _POLL_S * len(ends)
        for node, end in reversed(ends.items()):
            while self._expect(node, "status", 0, "writing", end) == "writing":
                if self._client.now_s > end_s:
                    raise BoardError(node, "it does not finish writing")
                self._client.exchange([], _POLL_S)

    def _try(self, stale: list[int]) -> None:
        """Confirm only once every board has run its firmware, and then its new updater."""
        self._begin("trying")
        client, bundle = self._client, self._bundle
        for node in stale:
            self._expect(node, "try", bundle.digest, "to_be_tried")
        client.leave()
        received = find_boards(client, self._boards, _BOOT_S).digests
        try:
            replies = client.enter(received.keys() & {0})
            if not replies:
                raise BoardError(0, "it did not come up on trial")
            replies |= client.enter(node for node in self._boards[1:] if node in received)
        except ArmedError:
            raise BoardError(0, "the robot was armed during the trial") from None
        for node in self._boards:
            if node not in replies or replies[node].value != bundle.version:
                self._causes[node] = "it did not come up on trial"
        for node in () if self._causes else stale:
            try:
                self._expect(node, "confirm", bundle.digest, "confirmed")
                self._confirmed.add(node)
            except BoardError as error:  # There is no way back for those that are confirmed.
                self._causes[node] = error.cause

    def _await_restart(self, old: dict[int, int], stale: Iterable[int]) -> dict[int, int | None]:
        """What the boards run, once any that is out of reach on trial has fallen back."""
        end_s, new = self._client.now_s + _TRIAL_S, self._bundle.digest
        unsure = [n for n in stale if n not in self._confirmed and old[n] & 0xFFFF != new]
        while True:
            digests = find_boards(self._client, self._boards, _BOOT_S).digests
            if self._client.now_s > end_s or all(digests.get(node) != new for node in unsure):
                return digests

    def _result(self, node: int, old: int | None, digests: dict[int, int | None]) -> BoardResult:
        if old is None:
            return BoardResult(node, "left_out", None, None, digests.get(node))
        is_current = node in self._confirmed or old == self._bundle.version
        cause, digest = self._causes.get(node), digests.get(node)
        if not cause and node not in digests:
            cause = "it is not heard since its restart"
        elif not cause and is_current and digest not in (None, self._bundle.digest):
            cause = "it came back with another version"
        result = "updated" if node in self._confirmed else "unchanged" if is_current else "kept_old"
        return BoardResult(node, "failed" if cause else result, cause, old, digest)

    def _expect(self, node: int, ask: str, value: int, *phases: str) -> str:
        return _check_phase(node, self._client.ask(node, ask, value), *phases)

    def _begin(self, step: str) -> None:
        self._on_progress(step, _STARTS[step])


def _check_phase(node: int, reply: Reply, *phases: str) -> str:
    if reply.phase not in phases:
        surprise = f"its updater is {reply.phase}, not {phases[0]}"
        raise BoardError(node, _PHASE_CAUSES.get(reply.phase, surprise))
    return reply.phase


def _word_frames(bundle: Bundle, role: str) -> list[RawFrame]:
    image, frame = bundle.image(role), UPDATE_HEAD_WORD if role == "head" else UPDATE_NODE_WORD
    halves = struct.iter_unpack("<HH", image + bytes(-len(image) % WORD_BYTES))
    return [with_crc(frame, {"word": i, "low": a, "high": b}) for i, (a, b) in enumerate(halves)]


def _platform(mpy_format: int) -> str:
    return f"{arch_name(mpy_format)} (.mpy {mpy_format & 0xFF}.{mpy_format >> 8 & 3})"
