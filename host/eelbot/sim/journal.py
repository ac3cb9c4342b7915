"""What happened when: commands, refusals, states and faults."""

from collections.abc import Sequence
from typing import Any

from eelfw import frames

from ..protocol.frames import FAULT, STATE
from ..protocol.pilot import Answer
from ..report.trace import Event
from ..scenario.commands import Command


def _board_name(node: int) -> str:
    return f"node {node}" if node else "head"


class Journal:
    def __init__(self) -> None:
        self.state = ""
        self.faults: list[dict[str, Any]] = []
        self.refusals: list[dict[str, Any]] = []
        self.events: list[Event] = []
        self._fault = frames.FAULT_NONE

    def note_command(self, t_s: float, command: Command) -> None:
        words: list[str] = [command.action] if command.action else []
        words += [f"{key} = {value:g}" for key, value in command.sticks().items()]
        self.events.append(Event(t_s, "command", ", ".join(words)))

    def note_answer(self, t_s: float, answer: Answer) -> None:
        if answer.result != "done":
            source = _board_name(answer.node)
            self.refusals.append(
                {"t_s": t_s, "action": answer.action, "source": source, "name": answer.result}
            )
            text = f"{answer.action} refused: {answer.result} ({source})"
            self.events.append(Event(t_s, "fault", text))

    def note_status(self, t_s: float, status: Sequence[int]) -> None:
        fault = status[frames.HEAD_STATUS_FAULT]
        if fault not in (self._fault, frames.FAULT_NONE):
            source, name = _board_name(status[frames.HEAD_STATUS_FAULT_NODE]), FAULT.names[fault]
            self.faults.append({"t_s": t_s, "source": source, "name": name})
            self.events.append(Event(t_s, "fault", f"{name} ({source})"))
        self._fault = fault
        state = STATE.names[status[frames.HEAD_STATUS_STATE]]
        if state != self.state:
            self.state = state
            self.events.append(Event(t_s, "state", state))
