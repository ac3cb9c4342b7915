"""What happened when: commands, refusals, states, warnings and faults."""

from collections.abc import Sequence
from typing import Any

from eelfw import frames

from .protocol.choices import FAULT, STATE, WARNINGS
from .protocol.pilot import Answer
from .report.trace import Event
from .robot import Robot
from .scenario.commands import Command


def _board_name(node: int) -> str:
    return f"node {node}" if node else "head"


class Journal:
    def __init__(self, robot: Robot) -> None:
        self.state = ""
        self.faults: list[dict[str, Any]] = []
        self.warnings: list[dict[str, Any]] = []
        self.refusals: list[dict[str, Any]] = []
        self.events: list[Event] = []
        self._robot = robot
        self._reported: dict[int, int] = {}  # each board's fault, as last seen
        self._listed: set[tuple[int, int]] = set()  # faults and nodes, since the last clear
        self._warned: list[int] = [0] * len(WARNINGS)

    def note_command(self, t_s: float, command: Command) -> None:
        words: list[str] = [command.action] if command.action else []
        values = command.sticks() | ({"vertebra": command.vertebra} if command.vertebra else {})
        words += [f"{key} = {'off' if v is None else f'{v:g}'}" for key, v in values.items()]
        self.events.append(Event(t_s, "command", ", ".join(words)))

    def note_answer(self, t_s: float, answer: Answer) -> None:
        if answer.result != "done":
            source = _board_name(answer.node)
            self.refusals.append(
                {"t_s": t_s, "action": answer.action, "source": source, "name": answer.result}
            )
            text = f"{answer.action} refused: {answer.result} ({source})"
            self.events.append(Event(t_s, "fault", text))

    def note_head(self, t_s: float, status: Sequence[int], warnings: Sequence[int]) -> None:
        fault = status[frames.HEAD_STATUS_FAULT]
        if self._reported.get(0) and not fault:
            self._listed.clear()
        node, motor = status[frames.HEAD_STATUS_FAULT_NODE], status[frames.HEAD_STATUS_FAULT_MOTOR]
        self._note_fault(t_s, 0, fault, node, motor)
        warned = list(warnings[frames.HEAD_WARNINGS_BATTERY_LOW :][: len(WARNINGS)])
        for warning, before, now in zip(WARNINGS, self._warned, warned, strict=True):
            if now and not before:
                self.warnings.append({"t_s": t_s, "source": "head", "name": warning.name})
                self.events.append(Event(t_s, "fault", f"warning: {warning.name}"))
        self._warned = warned
        state = STATE.names[status[frames.HEAD_STATUS_STATE]]
        if state != self.state:
            self.state = state
            self.events.append(Event(t_s, "state", state))

    def note_node(self, t_s: float, node: int, status: Sequence[int]) -> None:
        fault, motor = status[frames.NODE_STATUS_FAULT], status[frames.NODE_STATUS_FAULT_MOTOR]
        self._note_fault(t_s, node, fault, node, motor)

    def _note_fault(self, t_s: float, reporter: int, fault: int, node: int, motor: int) -> None:
        """The head repeats a node's fault; list it once."""
        if fault == self._reported.get(reporter, frames.FAULT_NONE):
            return
        self._reported[reporter] = fault
        what = (
            fault,
            0 if fault == frames.FAULT_BUS1_LOST else node,
        )  # Every board reports that one.
        if fault == frames.FAULT_NONE or what in self._listed:
            return
        self._listed.add(what)
        entry: dict[str, Any] = {
            "t_s": t_s,
            "source": _board_name(node),
            "name": FAULT.name_of(fault),
        }
        if 0 < motor <= len(places := self._robot.motors_of(min(node, self._robot.nodes))):
            entry["vertebra"], entry["motor"] = places[motor - 1]
        self.faults.append(entry)
        self.events.append(Event(t_s, "fault", describe_fault(entry)))


def describe_fault(fault: dict[str, Any]) -> str:
    motor = ", vertebra {vertebra} motor {motor}".format(**fault) if "motor" in fault else ""
    return f"{fault['name']} ({fault['source']}{motor})"
