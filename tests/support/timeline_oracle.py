"""Hold a run's summary, its bare log's report and its replay against the faults that were injected.

What the frames show is read from them with cantools and the shipped DBC, and not by the timeline.
"""

import functools
import tempfile
from pathlib import Path

import numpy as np

from eelbot import load_robot, simulate
from eelbot.analysis import analyse
from eelbot.console.messages import ViewRequest
from eelbot.console.session.replay import ReplaySession
from eelbot.logs.readers.log import Log
from eelbot.logs.writers.candump import to_candump
from eelbot.protocol.choices import BUS, FAULT, STATE
from support.campaign import random_fault
from support.pool import CRUISE, decoded

SOON_S = 0.25  # after a board or a bus fell silent: by then, a report has gone missing
OF_A_MOTOR = ("motor_jam", "encoder_dead", "encoder_reversed", "counts_lost", "zero_lost")
FLAGS = {"low_battery": "battery_flat", "hull_pressure": "hull_pressure"}
# The faults that each kind may be the root cause of. Any other is a false blame.
ROOTS = {
    "leak": {"leak"},
    "low_battery": {"battery_flat"},
    "hull_pressure": {"hull_pressure"},
    "sensor_stuck": {"depth_unknown"},
    "operator_lost": {"operator_lost"},
    "head_reset": {"head_reset"},
    "node_reset": {"node_reset"},
    "node_hang": {"watchdog"},
    "bus_off": {"bus1_off", "bus2_off"},
    **{kind: {"bus1_lost"} for kind in ("bus_cut", "babble", "frame_loss", "clock_drift")},
    **{kind: {*OF_A_MOTOR, "wrist_stopped"} for kind in ("motor_jam", "encoder_stuck")},
    "encoder_reversed": {*OF_A_MOTOR, "wrist_stopped"},
}


def random_pair(seed):
    """A scenario and its robot. Half of the pairs come within a second of each other."""
    rng = np.random.default_rng(seed)
    robot = {"vertebrae": int(rng.integers(3, 7)), "vertebrae_per_node": int(rng.integers(1, 3))}
    faults, t_s = [random_fault(rng, robot, 1) for _ in range(2)], rng.uniform(1.2, 2)
    for fault, at_s in zip(faults, (t_s, t_s + rng.uniform(0, rng.choice([1, 2.5]))), strict=True):
        fault["t_s"] = round(at_s, 3)
        if "for_s" in fault:  # A glitch that nothing notices would test nothing.
            fault["for_s"] = round(rng.uniform(0.4, 1.5), 3)
    at = [CRUISE | {"twist_deg": 2, "heading_deg": 0}]
    return {"duration_s": 7.5, "at": at, "fault": faults, "seed": seed}, robot


def misses_of_pair(seed):
    return misses(*random_pair(seed))


def misses(scenario, robot):
    """What is wrong with the accounts, and how many of the faults the frames show."""
    run = simulate(scenario, robot)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "bare.log"
        path.write_text(to_candump(run.frames))
        analysis, replay = analyse(Log(path)), ReplaySession(Log(path), None, {}, (None, None), id)
    injected, report = scenario.get("fault", []), analysis.summary
    evidence = Evidence(run.frames, load_robot(robot), scenario["duration_s"])
    shown = [(fault, signs) for fault in injected if (signs := evidence.of(fault))]
    found = [
        *(
            f"{fault} is not named"
            for fault, signs in shown
            if not _is_named(fault, signs, report, _is_a_repeat(fault, injected))
        ),
        *_false_blames(injected, report),
        *_disagreements(injected, run.summary, report),
        *_of_the_replay(analysis, replay),
    ]
    if not all(result["met"] for result in run.summary["expect"]):
        found.append(f"missed: {run.summary['expect']}")
    return found, len(shown)


class Evidence:
    def __init__(self, frames, robot, end_s):
        self._frames, self._robot, self._end_s = frames, robot, end_s
        self._read = functools.cache(lambda name: decoded(frames, name))

    def of(self, fault):
        """The names that would do, the place, and the latest time; or None if nothing shows."""
        kind, t_s, node = fault["kind"], fault["t_s"], fault.get("node", 0)
        board = {"source": f"node {node}" if node else "head"}
        if kind in ("motor_jam", "encoder_stuck", "encoder_reversed"):
            return self._of_motor(fault)
        if kind in ("head_reset", "node_reset", "node_hang"):
            name = "watchdog" if kind == "node_hang" else kind
            if self._first(node, t_s, lambda s: _has(s, name, node)):
                was_heard = self._first(node, t_s - 0.2, lambda s: s["t_s"] < t_s)
                told_s = self._first(node, t_s, lambda s: _has(s, name, node))
                return {name}, board, t_s + SOON_S if was_heard else told_s
        elif kind == "leak" and node:
            return _sign({"leak"}, board, self._first(node, t_s, lambda s: s["wet"] == 1))
        elif kind == "leak":  # The head's flag is on for a node's probe too.
            wet_s = [self._first(n, 0, lambda s: s["wet"] == 1) for n in self._nodes()]
            flag_s = self._flag("HeadWarnings", "leak", t_s)
            if flag_s and all(not one_s or one_s > flag_s + 0.2 for one_s in wet_s):
                return {"leak"}, board, flag_s
        elif kind in FLAGS or kind == "sensor_stuck":
            name = FLAGS.get(kind) or f"{fault['sensor']}_stuck"
            return _sign({name}, {}, self._flag("HeadWarnings", name, t_s))
        elif kind == "compass_jump":
            name = "heading_jumped"
            return _sign({name}, {}, self._flag("HeadMoreWarnings", name, t_s))
        elif kind == "bus_off":
            signal, off = f"bus{fault['bus']}_state", BUS.names.index("off")
            off_s = self._first(node, t_s, lambda s: s[signal] == off, "HeadBuses")
            return _sign({f"bus{fault['bus']}_off"}, board, off_s)
        elif kind == "frame_loss" or fault.get("for_s", 9) < 0.2:
            return self._of_loss(fault)
        elif kind in ("bus_cut", "babble", "operator_lost") and fault.get("for_s", 9) > 0.35:
            return {f"bus {fault['bus']}" if "bus" in fault else "operator", "robot"}, {}, t_s + 0.1
        return None

    def _of_motor(self, fault):
        vertebra, per_node = fault["vertebra"], self._robot.vertebrae_per_node
        node, place = ((vertebra - 1) // per_node + 1, (vertebra - 1) % per_node)
        node, place = (node, place) if vertebra else (0, 0)

        def is_blamed(status):
            is_own = status.get("fault_node", node) == node
            return is_own & (status["fault_motor"] == 3 * place + fault["motor"])

        if told_s := self._first(node, fault["t_s"], is_blamed):
            return set(OF_A_MOTOR), {"vertebra": vertebra, "motor": fault["motor"]}, told_s
        off_s = node and self._first(node, fault["t_s"], lambda s: s["sound"] >> place & 1 == 0)
        was_off = node and self._first(node, 0, lambda s: s["sound"] >> place & 1 == 0) != off_s
        names = {*OF_A_MOTOR, "wrist_stopped"}
        return None if was_off else _sign(names, {"vertebra": vertebra}, off_s)

    def _of_loss(self, fault):
        """Five frames lost in the first half second, while the robot swam."""
        t_s, head = fault["t_s"], self._read("HeadStatus")
        is_within = (head["t_s"] > t_s - 0.1) & (head["t_s"] < t_s + 0.5)
        if not is_within.any() or {STATE.names[s] for s in head["state"][is_within]} != {"armed"}:
            return None
        lost = np.ptp(head["uptime"][is_within]) / 20 + 1 - is_within.sum()
        if fault["bus"] == 1:
            node = self._read("NodeStatus01")
            missed = node["bus1_missed"][(node["t_s"] > t_s - 0.1) & (node["t_s"] < t_s + 0.5)]
            lost = (np.diff(missed) % 256).sum()
        names = {"frames_lost", "bus2_down", "not_heard"}
        return _sign(names, {}, t_s + 0.5 if lost >= 5 else None)

    def _nodes(self):
        return range(1, self._robot.nodes + 1)

    def _flag(self, message, name, t_s):
        return _first_s(self._read(message), t_s, lambda signals: signals[name] == 1)

    def _first(self, node, t_s, is_so, of_head="HeadStatus"):
        messages = [f"NodeStatus{node:02}", f"NodeDistress{node:02}"] if node else [of_head]
        found_s = (_first_s(self._read(message), t_s, is_so) for message in messages)
        return min(filter(None, found_s), default=None)


def _first_s(signals, t_s, is_so):
    if len(signals["t_s"]):
        return next(iter(signals["t_s"][(signals["t_s"] >= t_s) & is_so(signals)]), None)


def _has(status, name, node):
    return (status["fault"] == FAULT.names.index(name)) & (status.get("fault_node", node) == node)


def _sign(names, place, t_s):
    return (names, place, t_s) if t_s else None


def _all_of(summary):
    return [one for root in summary["problems"] for one in (root, *root["consequences"])]


def _is_a_repeat(fault, injected):
    """An earlier fault of the same part may already stand for it."""

    def part(one):
        kind = "reset" if one["kind"] in ("node_hang", "node_reset", "head_reset") else one["kind"]
        return one.get("bus") or one.get("vertebra") or (kind, one.get("node", 0))

    return any(part(one) == part(fault) and one["t_s"] < fault["t_s"] for one in injected)


def _is_named(fault, signs, report, is_a_repeat):
    names, place, latest_s = signs
    if "robot" in names:  # a silence, which may have begun sooner for another cause
        return any(
            one["source"] in names and one["t_s"] <= latest_s < one["t_s"] + one["for_s"]
            for one in report["silences"]
        )
    return any(
        one["name"] in names
        and place.items() <= one.items()
        and (is_a_repeat or fault["t_s"] - 0.05 <= one["t_s"])
        and one["t_s"] <= latest_s + 0.02
        for one in _all_of(report)
    )


def _false_blames(injected, report):
    """Each root cause was injected, there and before that time; and the first fault is one."""
    for root in (one for one in report["problems"] if one["level"] == "fault"):
        is_true = any(
            root["name"] in ROOTS.get(fault["kind"], ())
            and fault["t_s"] - 0.05 <= root["t_s"]
            and root.get("vertebra") in (None, fault.get("vertebra"))
            and ("node" not in fault or _is_board(root, fault))
            for fault in injected
        )
        if not is_true and (injected or root["name"] != "too_deep"):
            yield f"{root['name']} ({root['source']}) at {root['t_s']} s is no root cause"
    times_s = [one["t_s"] for one in report["faults"]]
    listed = set()
    for one in report["faults"]:
        if one["consequence_of"] not in (None, "bus2_off", *listed):
            yield f"{one['name']} comes before its cause"
        listed.add(one["name"])
    if times_s != sorted(times_s):
        yield "the faults are out of order"


def _is_board(root, fault):
    is_anybodys = fault["kind"] == "clock_drift" and not fault["node"]
    return is_anybodys or root["source"] == (f"node {fault['node']}" if fault["node"] else "head")


def _disagreements(injected, summary, report):
    """A simulation's summary also knows what its boards could not get through bus 2."""
    is_all_heard = all(fault.get("bus") != 2 for fault in injected)
    for key in ("faults", "warnings", "refusals"):
        ours, theirs = ([(one["name"], one["t_s"]) for one in s[key]] for s in (report, summary))
        if is_all_heard:
            agree = len(ours) == len(theirs) and all(
                any(name == other and abs(t_s - other_s) < 0.05 for other, other_s in theirs)
                for name, t_s in ours
            )
        else:
            agree = {name for name, _ in ours} <= {name for name, _ in theirs}
        if not agree:
            yield f"{key}: the report has {ours}, and the summary {theirs}"
    if report["final_state"] != summary["final_state"] and not report["unheard_s"]:
        yield "the final states differ"


def _of_the_replay(analysis, replay):
    events = [(one.t_s, one.kind) for one in analysis.trace.events if one.kind != "command"]
    shown = replay._data(ViewRequest(type="events"))["events"]
    listed = [one for one in shown if one["kind"] != "command"]
    if events != [(one["t_s"], one["kind"]) for one in listed]:
        yield "the replay lists other events"
    for root in (one for one in analysis.summary["problems"] if one["level"] == "fault"):
        alerts = replay._view_at(root["t_s"])["robot"]["alerts"]
        if root["remedy"] not in [alert["remedy"] for alert in alerts]:
            yield f"the replay does not show {root['name']} at its time"
