"""Turns the boards' status reports into a list of faults, warnings and changes of state."""

import math

from eelbot.model.robot import Robot
from eelbot.protocol import frames
from eelbot.protocol.choices import FAULT, STATE, WARNINGS
from eelfw.core.can import codes

from .observations import CONDITIONS, Report
from .problems import Problem
from .silences import UNKNOWN_S, Span

RESETS = ("node_reset", "head_reset", "watchdog", "exception")
_LATCH_S = 0.3  # for a status to show what a sensor's flag did
_RETURN_S = 1.0  # A condition that is back so soon is the same one.
_WET_TOLD_S = 0.2  # for every node to have reported
_BOOTED_S = 0.05
# The head repeats a node's fault only after storing it, and an earlier clear may reach the node
# meanwhile. No fault can recur this soon, since the next clear has to wait as long.
_RELAYED_S = 0.3
_NO_FAULT = (codes.FAULT_NONE, 0, 0)


class Statuses:
    """Lists each fault once between two clears, however many boards and frames repeat it."""

    def __init__(self, robot: Robot, reports: list[Report], head_gaps: list[Span]) -> None:
        self.problems: list[Problem] = []
        self.states: list[tuple[float, str]] = []  # of each report, changed or not
        self.head_boots_s: list[float] = []
        self.first_reported: list[Problem] = []  # by a frame that is new, or back after a silence
        self._robot, self._head_gaps = robot, head_gaps
        self._latched = _NO_FAULT  # the head's fault, node and motor
        self._nodes: dict[int, Report] = {}
        self._latest: dict[tuple[str, int, int], Problem] = {}  # by name, node and motor
        self._on: dict[tuple[str, int], Problem] = {}  # what a flag shows now, by name and node
        self._flagged_leaks: list[Problem] = []
        for report in reports:
            known = len(self.problems)
            if report.frame is frames.HEAD_STATUS:
                self._read_head(report)
            elif report.frame is frames.HEAD_BUSES:
                self._read_buses(report)
            elif report.frame in frames.WARNING_FRAMES:
                self._read_flags(report)
            elif 0 < report.node <= robot.nodes:
                self._read_node(report)
            if report.t_s - report.before_s > UNKNOWN_S:
                self.first_reported += self.problems[known:]
        self._drop_nodes_leaks()

    def _read_head(self, report: Report) -> None:
        t_s = report.t_s
        self.states.append((t_s, STATE.name_of(report.raw("state"))))
        if (boot_s := t_s - report.raw("uptime") / 1000) > report.before_s + _BOOTED_S > 0:
            self.head_boots_s.append(round(boot_s, 3))
            name = FAULT.name_of(report.raw("fault"))
            if name in RESETS and (earlier := self._latest.pop((name, 0, 0), None)):
                earlier.ended_s, self._latched = min(earlier.ended_s, t_s), _NO_FAULT  # once more
        latched = report.raw("fault"), report.raw("fault_node"), report.raw("fault_motor")
        if latched == self._latched:
            return
        number, node, motor = latched
        is_reset = FAULT.name_of(number) in RESETS and not node
        if self._latched != _NO_FAULT and not is_reset:  # Only a clear ends the first cause.
            self._clear(t_s)
        self._latched = latched
        if number:
            fault = self._fault(t_s, FAULT.name_of(number), node, motor)
            if fault.name == "bus1_lost" and not node:  # It cannot send, so no node is to blame.
                fault.node, fault.source = 0, "head"
            if fault in self._flagged_leaks:
                self._flagged_leaks.remove(fault)

    def _read_flags(self, report: Report) -> None:
        shown = {signal.name for signal in report.frame.signals}
        for name in (name for name in CONDITIONS if name in shown):
            self._sense(report.t_s, name, 0, report.raw(name))
        for name in (warning.name for warning in WARNINGS if warning.name in shown):
            self._warn(report.t_s, name, 0, report.raw(name))

    def _read_buses(self, report: Report) -> None:
        for bus in ("bus1", "bus2"):
            is_off = report.raw(f"{bus}_state") == codes.BUS_OFF
            self._warn(report.t_s, f"{bus}_off", report.node, is_off, is_numbered=False)

    def _read_node(self, report: Report) -> None:
        t_s, node, motor = report.t_s, report.node, report.raw("fault_motor")
        number, last = report.raw("fault"), self._nodes.get(node)
        self._nodes[node] = report
        if not last or (number, motor) != (last.raw("fault"), last.raw("fault_motor")):
            if number:
                self._fault(t_s, FAULT.name_of(number), node, motor)
            elif last and last.raw("fault"):
                is_unheard = any(from_s < t_s < to_s for from_s, to_s in self._head_gaps)
                if is_unheard and self._latched[1] == node:  # Its last status is out of date.
                    self._latched = _NO_FAULT
                if is_unheard or self._latched == _NO_FAULT:  # The head may have excused it.
                    self._clear(t_s, node)
        self._sense(t_s, "leak", node, report.raw("wet"))
        self._read_buses(report)
        stopped = last.raw("sound") & ~report.raw("sound") if last and number else 0
        for place, vertebra in enumerate(self._robot.vertebrae_of(node)):
            if stopped >> place & 1 and (motor - 1) // 3 != place:
                where = {"vertebra": vertebra}
                self.problems.append(
                    Problem("fault", "wrist_stopped", t_s, node, place=where, is_numbered=False)
                )

    def _fault(self, t_s: float, name: str, node: int, motor: int) -> Problem:
        key = name, node * (name != "bus1_lost"), motor  # Every board reports that one.
        known = self._latest.get(key)
        if known and t_s < max(known.ended_s, known.t_s + _RELAYED_S):
            known.ended_s = math.inf
            return known
        fault = self._latest[key] = Problem("fault", name, t_s, node)
        if 0 < motor <= len(places := self._robot.motors_of(min(node, self._robot.nodes))):
            fault.place = dict(zip(("vertebra", "motor"), places[motor - 1], strict=True))
        if known and self._on.get((name, node)) is known:  # It got worse in a degraded swim.
            known.sensed_until_s, fault.sensed_until_s = t_s, math.inf
            self._on[name, node] = fault
        self.problems.append(fault)
        return fault

    def _clear(self, t_s: float, node: int | None = None) -> None:
        for fault in self.problems:
            if fault.level == "fault" and node in (None, fault.node):
                fault.ended_s = min(fault.ended_s, t_s)

    def _sense(self, t_s: float, name: str, node: int, is_on: int) -> None:
        """Follow a condition's flag. The head latches only the first fault, but this counts too."""
        if not is_on:
            if ended := self._on.pop((name, node), None):
                ended.sensed_until_s = t_s
        elif (name, node) not in self._on:
            fault = self._latest.get((name, node, 0))
            if not fault or t_s > max(fault.ended_s, fault.sensed_until_s + _RETURN_S):
                fault = self._fault(t_s, name, node, 0)
                fault.ended_s = t_s + _LATCH_S if self._latched == _NO_FAULT else math.inf
                self._flagged_leaks += [fault] * ((name, node) == ("leak", 0))
            fault.sensed_until_s, self._on[name, node] = math.inf, fault

    def _warn(self, t_s: float, name: str, node: int, is_on: int, is_numbered: bool = True) -> None:
        if not is_on:
            if ended := self._on.pop((name, node), None):
                ended.ended_s = t_s
        elif (name, node) not in self._on:
            warning = self._latest.get((f"warning {name}", node, 0))
            # A broken controller goes bus-off again each time that it restarts.
            if is_numbered or not warning or t_s > warning.ended_s + _RETURN_S:
                warning = Problem("warning", name, t_s, node, is_numbered=is_numbered)
                self.problems.append(warning)
            warning.ended_s = math.inf
            self._on[name, node] = self._latest[f"warning {name}", node, 0] = warning

    def _drop_nodes_leaks(self) -> None:
        """Drop a leak of the head's that only repeats a node's: its flag is on for any probe."""
        wet = [one for one in self.problems if one.name == "leak" and one.node]
        for leak in self._flagged_leaks:
            if any(one.t_s - _WET_TOLD_S < leak.t_s < one.sensed_until_s + _LATCH_S for one in wet):
                self.problems.remove(leak)
