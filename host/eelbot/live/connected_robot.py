"""One spell at a live robot, from the roll call to the motors' stop, with its record."""

import contextlib
from collections.abc import Callable
from typing import Any, Self

from eelbot.common.errors import EelError, InputError
from eelbot.logs.writers.run_folder import Destination
from eelbot.model.robot import Robot, load_robot
from eelbot.model.robot.keys import differences
from eelbot.model.robot.settings import file_digest
from eelbot.model.scenario import Scenario
from eelbot.protocol.choices import FAULT, RESULT
from eelbot.protocol.frames import HEAD_STATUS, NODE_STATUS
from eelbot.protocol.pilot import Answer
from eelfw.core.node.motion import LONGEST_EASE_MS
from eelfw.core.settings import lengthened

from .crashes import Crashes
from .identity import identify, with_settings
from .recording import LiveRecording
from .session import MOVING, Session
from .settings.client import SettingsClient
from .settings.names import settings_of
from .status import STALE_S, named, snapshot
from .stored import StoredSettings
from .transport.address import Address

_DISARM_S = 1.0
_EASE_DELAY_S = 0.9
_VERSIONS = ("node", "firmware", "robot", "store", "reset", "stored_fault")


class ConnectedRobot:
    def __init__(self, session: Session, given: Robot | None) -> None:
        self.folder: LiveRecording | None = None
        self.session = session
        self.settings = SettingsClient(session)
        self._crashes = Crashes(self.settings)
        session.listen()
        self.identified = identify(session.monitor, session, given)
        self.robot = self.identified.robot
        self._stored = StoredSettings(session, self.robot)

    @classmethod
    def open(
        cls,
        address: Address,
        given: Robot | None,
        warn: Callable[[str], None] | None,
        is_named: bool = True,
    ) -> Self:
        """With no `warn`, the caller shows how the given robot differs, whatever its shape."""
        session = Session(address.open(given))
        try:
            dive = cls(session, given)
            if warn:
                dive.identified.insist(warn, is_named)
            return dive
        except BaseException:
            session.close()
            raise

    def status(self) -> dict[str, Any]:
        source, found = self.identified.source, self.identified.differences
        file = {"robot_source": source, "differences": [one._asdict() for one in found]}
        status = self._crashes.add_to(self._snapshot()) | file
        if source != "robot":
            return status | {"protections_off": None, "stored": None}
        return self._stored.add_to(status)

    def _snapshot(self) -> dict[str, Any]:
        with self.session.changed:
            return snapshot(self.session.monitor, self.robot)

    def record(self, destination: Destination, scenario: Scenario | None = None) -> None:
        """Start a run folder, with the versions and the settings that the boards give."""
        facts = {"boards": self.versions(), "settings": self.read_settings()} | self.origin()
        self.check_record(destination)
        tables = {"robot.toml": self.robot} | ({"scenario.toml": scenario} if scenario else {})
        self.folder = LiveRecording(destination, tables, facts)
        self.session.on_messages = self.folder.recorder.add

    def add_event(self, kind: str, text: str) -> None:
        if self.folder:
            self.folder.add_event(kind, text)

    def check_record(self, destination: Destination) -> None:
        """Refuse a folder that would file another robot. Call it after `read_settings`."""
        if not (path := destination.staying_robot_file()):
            return
        filed = load_robot(path)
        if all(differences(one, filed) for one in (self.identified.robot, self.robot)):
            cause = "is not this robot's, and would pass for the run's; choose another folder"
            raise InputError(f"{path}: {cause}")

    def origin(self) -> dict[str, str]:
        """Of `robot`, for a run's summary. Call it after `read_settings`."""
        return {
            "robot_source": self.identified.source,
            "robot_digest": str(file_digest(self.robot)),
        }

    def versions(self) -> list[dict[str, Any]]:
        return [{key: board[key] for key in _VERSIONS} for board in self._boards()]

    def missing(self) -> list[int]:
        """The nodes that have not been heard."""
        return [board["node"] for board in self._boards() if board["state"] == "missing"]

    def read_settings(self) -> dict[str, float]:
        """Of the boards that are heard. From now on `robot` has these values too."""
        missing = self.missing()
        known = [setting for setting in settings_of(self.robot) if setting.node not in missing]
        values = self.settings.read(known)
        self.robot = with_settings(self.robot, dict(zip(known, values.values(), strict=True)))
        return values

    def trouble(self) -> EelError | None:
        """Why a script should not go on: the robot was stopped or taken, or the log is lost."""
        session = self.session
        if session.was_stopped:
            head = named(session.monitor, HEAD_STATUS)
            if head["fault"] == "none":
                return EelError("the robot was stopped by an emergency stop")
            remedy = FAULT.remedy_of(head["fault"])
            return EelError(
                f"the robot stopped: {head['fault']}{_on(head['fault_node'])}. {remedy}"
            )
        if session.was_ousted:
            return session.rivalry()
        return self.folder.recorder.failure if self.folder else None

    def end(self) -> None:
        """Disarm, see the motors off, and close the log. Failing that, the robot times out."""
        session = self.session
        try:
            with contextlib.suppress(EelError):
                self.come_to_rest()
        finally:
            session.close()
            if self.folder:
                self.folder.recorder.close()

    def _boards(self) -> list[dict[str, Any]]:
        status = self._snapshot()
        return [status["head"], *status["nodes"]]

    def come_to_rest(self) -> None:
        session, monitor = self.session, self.session.monitor
        if session.failure or not session.is_piloting:
            return

        def is_off(node: int) -> bool:
            is_heard = (monitor.age_s(NODE_STATUS, node) or STALE_S) < STALE_S
            return not is_heard or not monitor.values(NODE_STATUS, node).get("drive")

        session.pilot.answers.clear()
        session.command({}, "disarm")
        session.wait_for(lambda: session.pilot.answers and monitor.state not in MOVING, _DISARM_S)
        session.wait_for(
            lambda: all(map(is_off, range(1, self.robot.nodes + 1))),
            _EASE_DELAY_S + lengthened(LONGEST_EASE_MS, self.robot.vertebrae) / 1000,
        )


def refusal(answer: Answer) -> EelError:
    remedy = RESULT.remedy_of(answer.result) or "Check the link."
    return EelError(f"{answer.action} refused: {answer.result}{_on(answer.node)}. {remedy}")


def _on(node: int) -> str:
    return f" (node {node})" if node else ""
