"""What happened when, as the frames tell it."""

import dataclasses
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..journal import Journal, describe_command
from ..protocol.choices import ACTION, MODE, RESULT
from ..protocol.frames import (
    ESTOP,
    GAIT,
    HEAD_STATUS,
    NODE_DISTRESS,
    NODE_STATUS,
    OPERATOR_ACTION,
    OPERATOR_GAIT,
    OPERATOR_STEERING,
    WARNING_FRAMES,
)
from ..protocol.pilot import Answer, Sticks
from ..robot import Robot
from ..trace import Event, Series
from .capture import Capture, Columns
from .gait import shape, steered, stick
from .series import changes

_HELD_S = 0.2  # A stick that moves on sooner is listed only once a second.
_BURST_S = 0.6  # Repeats of one action or one stop are closer than this.
_HEAD_LAG_S = 0.03
_LOST_S = 1.0  # A head that is silent for so long at the end has left its state unknown.
_PATIENCE_S = 0.4  # An action repeated for so long has had time to be answered.


class _Action(NamedTuple):
    first_s: float
    last_s: float
    name: str
    number: int
    vertebra: int


def read_journal(capture: Capture, robot: Robot) -> Journal:
    """What already stands at the first frame is listed at that time."""
    journal, status = Journal(robot), capture.read(HEAD_STATUS)
    actions = list(_actions(capture))
    journal.events += _commands(capture, actions)
    for t_s, answer in sorted(_answers(status, actions), key=lambda pair: pair[0]):
        journal.note_answer(t_s, answer)

    told = _rows(status, "fault", "fault_node", "fault_motor")
    faults = [(t_s, 0, fault, node, motor) for t_s, (fault, node, motor) in told]
    for node in range(1, robot.nodes + 1):
        for frame in (NODE_STATUS, NODE_DISTRESS):
            told = _rows(capture.read(frame, node), "fault", "fault_motor")
            faults += [(t_s, node, fault, node, motor) for t_s, (fault, motor) in told]
    # The head names the board to blame, so it is heard first even if its report comes just after.
    for fault in sorted(faults, key=lambda row: row[0] + _HEAD_LAG_S * (row[1] > 0)):
        journal.note_fault(*fault)
    for t_s, flags in sorted(_warnings(capture), key=lambda row: row[0]):
        journal.note_warnings(t_s, flags)
    states = _rows(status, "state")
    for t_s, (state,) in states:
        journal.note_state(t_s, state)
    if states and capture.end_s - status["t_s"][-1] > _LOST_S:
        journal.state = ""
        journal.events.append(Event(_time(status["t_s"][-1]), "state", "unknown"))
    return journal


def _warnings(capture: Capture) -> Iterator[tuple[float, dict[str, int]]]:
    for frame in WARNING_FRAMES:
        names = [signal.name for signal in frame.signals if signal.bits == 1]
        for t_s, flags in _rows(capture.read(frame), *names):
            yield t_s, dict(zip(names, flags, strict=True))


def _rows(signals: Columns, *names: str) -> list[tuple[float, list[int]]]:
    """The time and those signals, whenever one of them changes."""
    return [
        (_time(signals["t_s"][row]), [int(signals[name][row]) for name in names])
        for row in changes(*(signals[name] for name in names))
    ]


def _time(t_s: float) -> float:
    return max(round(float(t_s), 3), 0.0)


def _actions(capture: Capture) -> Iterator[_Action]:
    sent = capture.read(OPERATOR_ACTION)
    t_s, action, number, vertebra = (
        sent[name][sent["action"] > 0] for name in ("t_s", "action", "number", "vertebra")
    )
    burst = np.cumsum(np.diff(t_s, prepend=-np.inf) > _BURST_S)
    keys = np.column_stack([burst, number, action])
    _, firsts = np.unique(keys, axis=0, return_index=True)
    _, from_end = np.unique(keys[::-1], axis=0, return_index=True)
    for first, last in sorted(zip(firsts, len(t_s) - 1 - from_end, strict=True)):
        name = ACTION.name_of(int(action[first]))
        yield _Action(_time(t_s[first]), t_s[last], name, int(number[first]), int(vertebra[first]))


def _answers(status: Columns, actions: list[_Action]) -> Iterator[tuple[float, Answer]]:
    waiting = list(actions)
    for i, row in enumerate(_rows(status, "action_number", "action_result", "action_node")):
        t_s, (number, result, node) = row
        asked = [
            action
            for action in waiting
            if action.number == number and t_s - action.first_s > -_BURST_S
        ]
        if asked:
            waiting.remove(asked[-1])
        if asked or i:  # The first status still holds an answer from before the log.
            yield t_s, Answer(asked[-1].name if asked else "action", RESULT.name_of(result), node)
    for action in waiting:
        if len(status["t_s"]) and action.last_s - action.first_s > _PATIENCE_S:
            yield _time(action.last_s), Answer(action.name, "no_answer", 0)


def _commands(capture: Capture, actions: list[_Action]) -> Iterator[Event]:
    for action in actions:
        values = {"vertebra": action.vertebra} if action.vertebra else {}
        yield Event(action.first_s, "command", describe_command(action.name, values))
    stops_s = capture.read(ESTOP)["t_s"]
    for t_s in stops_s[np.diff(stops_s, prepend=-np.inf) > _BURST_S]:
        yield Event(_time(t_s), "command", "estop")

    gait, steering = capture.read(OPERATOR_GAIT), capture.read(OPERATOR_STEERING)
    yield from _stick_moves(steering["t_s"], steered(steering), None)
    if len(gait["t_s"]):
        yield from _stick_moves(gait["t_s"], shape(gait), None)
        return
    # The operator was not recorded, so the broadcast must speak for them.
    sent = capture.read(GAIT)
    yield from _stick_moves(sent["t_s"], shape(sent), "broadcast")
    for t_s, (mode,) in _rows(sent, "mode"):
        yield Event(t_s, "command", f"broadcast, mode = {MODE.names[mode]}")


def _stick_moves(t_s: Series, sticks: Columns, label: str | None) -> Iterator[Event]:
    rows = changes(*map(np.nan_to_num, sticks.values()))
    next_s = np.append(t_s[rows], np.inf)[1:]
    before = dataclasses.asdict(Sticks())
    for row in rows[(next_s - t_s[rows] >= _HELD_S) | (np.floor(next_s) > np.floor(t_s[rows]))]:
        now = {key: stick(key, float(values[row])) for key, values in sticks.items()}
        moved = {key: value for key, value in now.items() if value != stick(key, before[key])}
        before |= now
        if moved:
            yield Event(_time(t_s[row]), "command", describe_command(label, moved))
