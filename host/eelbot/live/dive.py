"""One spell at a live robot, from the roll call to the motors' stop, with its record."""

import contextlib
from collections.abc import Mapping
from typing import Any

from ..errors import EelError
from ..protocol.choices import FAULT, RESULT
from ..protocol.frames import HEAD_STATUS, NODE_STATUS
from ..protocol.pilot import Answer
from ..robot import Robot
from ..runs.destination import Destination
from ..scenario import Scenario
from ..settings.client import SettingsClient
from ..settings.names import Setting, settings_of
from .address import Address
from .folder import LiveFolder
from .session import MOVING, Session
from .status import STALE_S, named, snapshot
from .survey import identify, with_settings

_DISARM_S = 1.0
_EASE_S = 4.5
_VERSIONS = ("node", "firmware", "robot", "store", "reset", "stored_fault")


class Dive:
    def __init__(self, address: Address, given: Robot | None) -> None:
        self.folder: LiveFolder | None = None
        self.session = Session(address.open(given))
        self.settings = SettingsClient(self.session)
        try:
            self.session.listen()
            self.robot = identify(self.session.watch, given)
        except BaseException:
            self.session.close()
            raise

    def status(self) -> dict[str, Any]:
        with self.session.changed:
            return snapshot(self.session.watch, self.robot)

    def record(self, destination: Destination, scenario: Scenario | None = None) -> None:
        """Start a run folder, with the versions and the settings that the boards give."""
        status = self.status()
        boards = [status["head"], *status["nodes"]]
        present = {board["node"] for board in boards if board["state"] != "missing"}
        known = [setting for setting in settings_of(self.robot) if setting.node in present]
        values = self.settings.read(known)
        by_setting: Mapping[Setting, float] = dict(zip(known, values.values(), strict=True))
        self.robot = with_settings(self.robot, by_setting)
        tables = {"robot.toml": self.robot} | ({"scenario.toml": scenario} if scenario else {})
        versions = [{key: board[key] for key in _VERSIONS} for board in boards]
        self.folder = LiveFolder(destination, tables, {"boards": versions, "settings": values})
        self.session.recorder = self.folder.recorder

    def trouble(self) -> EelError | None:
        """Why a script should not go on: the robot was stopped or taken, or the log is lost."""
        session = self.session
        if session.was_stopped:
            head = named(session.watch, HEAD_STATUS)
            if head["fault"] == "none":
                return EelError("the robot was stopped by an emergency stop")
            remedy = FAULT.remedy_of(head["fault"])
            return EelError(
                f"the robot stopped: {head['fault']}{_on(head['fault_node'])}. {remedy}"
            )
        if session.was_ousted:
            return session.rivalry()
        return session.recorder.failure if session.recorder else None

    def end(self) -> None:
        """Disarm, see the motors off, and close the log. Failing that, the robot times out."""
        session = self.session
        try:
            with contextlib.suppress(EelError):
                if session.is_piloting and not session.failure:
                    self._come_to_rest()
        finally:
            session.close()
            if session.recorder:
                session.recorder.close()

    def _come_to_rest(self) -> None:
        session, watch = self.session, self.session.watch

        def is_off(node: int) -> bool:
            is_heard = (watch.age_s(NODE_STATUS, node) or STALE_S) < STALE_S
            return not is_heard or not watch.values(NODE_STATUS, node).get("drive")

        session.pilot.answers.clear()
        session.command({}, "disarm")
        session.wait_for(lambda: session.pilot.answers and watch.state not in MOVING, _DISARM_S)
        session.wait_for(lambda: all(map(is_off, range(1, self.robot.nodes + 1))), _EASE_S)


def refusal(answer: Answer) -> EelError:
    remedy = RESULT.remedy_of(answer.result) or "Check the link."
    return EelError(f"{answer.action} refused: {answer.result}{_on(answer.node)}. {remedy}")


def _on(node: int) -> str:
    return f" (node {node})" if node else ""
