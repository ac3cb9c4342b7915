"""What happened when: commands, refusals, states, warnings and faults."""

from collections.abc import Mapping
from typing import Any

from eelfw.core.can import codes
from eelfw.core.can.messages import HeadStatus, NodeStatus

from .protocol.choices import ACTION, FAULT, RESULT, STATE, WARNINGS
from .protocol.frames import OPERATOR_ACTION
from .protocol.pilot import Answer
from .robot import Robot
from .scenario.commands import Command
from .trace import Event


def board_name(node: int) -> str:
    return f"node {node}" if node else "head"


class Journal:
    def __init__(self, robot: Robot) -> None:
        self.state = ""
        self.faults: list[dict[str, Any]] = []
        self.warnings: list[dict[str, Any]] = []
        self.refusals: list[dict[str, Any]] = []
        self.events: list[Event] = []
        self.reads_answers = False  # from the head's status, when the operator is somebody else
        self._robot = robot
        self._action_number = 0
        self._asked: dict[int, str] = {}  # that operator's actions, by number
        self._reported: dict[int, int] = {}  # each board's fault, as last seen
        self._listed: set[tuple[int, int]] = set()  # faults and nodes, since the last clear
        self._warned = dict.fromkeys((warning.name for warning in WARNINGS), False)

    def note_command(self, t_s: float, command: Command) -> None:
        values = command.sticks() | ({"vertebra": command.vertebra} if command.vertebra else {})
        self.events.append(Event(t_s, "command", describe_command(command.action, values)))

    def note_outside_frame(self, ident: int, data: bytes) -> None:
        """The head's answer gives only the action's number."""
        if (ident, len(data)) == (OPERATOR_ACTION.ident, OPERATOR_ACTION.length):
            sent = OPERATOR_ACTION.decode(data)
            if sent["action"]:
                self._asked[int(sent["number"])] = ACTION.name_of(int(sent["action"]))

    def note_answer(self, t_s: float, answer: Answer) -> None:
        if answer.result != "done":
            source = board_name(answer.node)
            self.refusals.append(
                {"t_s": t_s, "action": answer.action, "source": source, "name": answer.result}
            )
            text = f"{answer.action} refused: {answer.result} ({source})"
            self.events.append(Event(t_s, "refusal", text))

    def note_head(self, t_s: float, status: HeadStatus, warnings: Mapping[str, float]) -> None:
        """From the firmware's own messages."""
        self.note_fault(t_s, 0, status.fault, status.fault_node, status.fault_motor)
        self.note_warnings(t_s, warnings)
        self.note_state(t_s, status.state)
        if self.reads_answers and status.action_number != self._action_number:
            self._action_number = status.action_number
            result = RESULT.name_of(status.action_result)
            action = self._asked.get(self._action_number, "action")
            self.note_answer(t_s, Answer(action, result, status.action_node))

    def note_node(self, t_s: float, node: int, status: NodeStatus) -> None:
        self.note_fault(t_s, node, status.fault, node, status.fault_motor)

    def note_state(self, t_s: float, number: int) -> None:
        if (state := STATE.name_of(number)) != self.state:
            self.state = state
            self.events.append(Event(t_s, "state", state))

    def note_warnings(self, t_s: float, signals: Mapping[str, float]) -> None:
        """From the signals of any of WARNING_FRAMES."""
        for name, was_on in self._warned.items():
            self._warned[name] = is_on = bool(signals.get(name, was_on))
            if is_on and not was_on:
                self.warnings.append({"t_s": t_s, "source": "head", "name": name})
                self.events.append(Event(t_s, "warning", f"warning: {name}"))

    def note_fault(self, t_s: float, reporter: int, fault: int, node: int, motor: int) -> None:
        """The head repeats a node's fault; list it once."""
        if fault == self._reported.get(reporter, codes.FAULT_NONE):
            return
        self._reported[reporter] = fault
        if (reporter, fault) == (0, codes.FAULT_NONE):
            self._listed.clear()
        is_common = fault == codes.FAULT_BUS1_LOST  # Every board reports that one.
        what = fault, 0 if is_common else node
        if fault == codes.FAULT_NONE or what in self._listed:
            return
        self._listed.add(what)
        entry: dict[str, Any] = {
            "t_s": t_s,
            "source": board_name(node),
            "name": FAULT.name_of(fault),
        }
        if 0 < motor <= len(places := self._robot.motors_of(min(node, self._robot.nodes))):
            entry["vertebra"], entry["motor"] = places[motor - 1]
        self.faults.append(entry)
        self.events.append(Event(t_s, "fault", describe_fault(entry)))


def describe_fault(fault: dict[str, Any]) -> str:
    motor = ", vertebra {vertebra} motor {motor}".format(**fault) if "motor" in fault else ""
    return f"{fault['name']} ({fault['source']}{motor})"


def describe_command(action: str | None, values: Mapping[str, float | None]) -> str:
    """In the words of a scenario file."""
    words = [f"{key} = {'off' if v is None else f'{v:.4g}'}" for key, v in values.items()]
    return ", ".join([action, *words] if action else words)
