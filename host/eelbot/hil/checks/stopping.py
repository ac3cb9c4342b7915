"""Check the emergency stop and the two timeouts against the limits in docs/reference/safety.md."""

import math
from collections.abc import Callable

from eelbot.protocol.choices import DRIVE, FAULT
from eelbot.protocol.frames import CRANKS, EFFORT, HEAD_FINS, HEAD_STATUS

from ..bench import Bench, Reports
from ..results import CheckPlot, CheckResult, ResultsByNode, line_of
from .direction import motors_on
from .swimming import swim

_SWIM_MS = 1200
_COAST_MS = 200
_STAY_MS = 400  # A node starts within 150 ms of being told to.
_OPERATOR_MS, _BUS1_MS = 500, 100
_NOTICE_MS = 30  # either way: a frame's period, and a margin
_EASE_MS = 4000
_STRAIGHT_DEG = 1.5
_PLOTS = {"stop": ("Current", "A", "_current", EFFORT), "silence": ("Angle", "deg", "", CRANKS)}
_REMEDY = "Do not swim with this board. Flash it again, and keep this run's log if it recurs."


def stop(bench: Bench, results: ResultsByNode) -> None:
    """One stop for each board, timed so that it reports just as its time is up."""
    limit_ms = bench.rig.tolerances.stop_ms
    for node, result in results.items():
        swim(bench, list(results), _SWIM_MS)
        period_ms = bench.period_ms(node)
        report_ms = bench.statuses(node)[-1]["t_ms"] + 2 * period_ms
        # As the clocks drift, a report may come one tick later than the last did.
        bench.wait(math.ceil(report_ms - limit_ms + 1.5) - bench.now_ms)
        stop_ms = bench.now_ms
        bench.emergency_stop()
        bench.wait(_COAST_MS + 2 * period_ms)
        took_ms = _first_ms(bench.statuses(node, stop_ms), "off") - stop_ms
        result.plots.append(_plot(bench, node, "stop", stop_ms))
        if math.isfinite(took_ms):
            result.figures["off_within_ms"] = round(took_ms, 1)
            result.note = "An upper bound: the stop is timed for a report just inside the limit."
        if took_ms > limit_ms + bench.slack_ms:
            result.fail("stop_slow", f"It still drove {limit_ms:g} ms after the stop.", _REMEDY)
            continue
        for (wired, motor), line in zip(
            motors_on(bench, node), result.plots[-1].lines.values(), strict=True
        ):
            if abs(amps := line[1][-1]) > motor.current_limit_a / 4:
                text = f"{wired.name} still carries {amps:.2f} A, {_COAST_MS} ms after the stop."
                result.fail("still_driven", text, "Cut the power, and check its driver's inputs.")
        _check_stays_off(bench, {node: result})


def operator_silence(bench: Bench, results: ResultsByNode) -> None:
    def silence(is_silent: bool) -> None:
        bench.is_operator_silent = is_silent

    _check_timeout(bench, results, silence, _OPERATOR_MS, lambda _: bench.latest(HEAD_STATUS))


def bus1_silence(bench: Bench, results: ResultsByNode) -> None:
    _check_timeout(bench, results, bench.cut_bus1, _BUS1_MS, bench.status)


def _check_timeout(
    bench: Bench,
    results: ResultsByNode,
    silence: Callable[[bool], None],
    timeout_ms: int,
    status_of: Callable[[int], dict[str, float]],
) -> None:
    swim(bench, list(results), _SWIM_MS)
    since_ms = bench.now_ms
    silence(True)
    bench.wait_until(
        lambda: all(bench.drive_of(n) == "off" for n in results), timeout_ms + _EASE_MS
    )
    cause = "operator_lost" if timeout_ms == _OPERATOR_MS else "bus1_lost"
    for node, result in results.items():
        _judge_ease(bench, result, since_ms, timeout_ms)
        if (fault := FAULT.name_of(int(status_of(node)["fault"]))) != cause:
            result.fail("wrong_fault", f"It reports the fault {fault}, not {cause}.", _REMEDY)
    silence(False)
    bench.wait(_STAY_MS)
    _check_stays_off(bench, {n: one for n, one in results.items() if not one.diagnoses})


def _judge_ease(bench: Bench, result: CheckResult, since_ms: int, timeout_ms: int) -> None:
    node = result.node
    statuses = bench.statuses(node, since_ms)
    easing_ms, off_ms = (_first_ms(statuses, drive) - since_ms for drive in ("easing", "off"))
    angles = _plot(bench, node, "silence", since_ms)
    result.plots.append(angles)
    late_ms = timeout_ms + _NOTICE_MS + bench.period_ms(node) + bench.slack_ms
    if math.isinf(off_ms):
        result.fail("timeout_missed", "It did not turn its motors off.", _REMEDY)
        return
    if not timeout_ms - _NOTICE_MS <= easing_ms <= late_ms:
        when = "never" if math.isinf(easing_ms) else f"after {easing_ms:.0f} ms"
        result.fail("timeout_wrong", f"It eased {when}; the timeout is {timeout_ms} ms.", _REMEDY)
        return
    bent_deg = max(abs(values[-1]) for _, values in angles.lines.values())
    result.figures |= {
        "easing_within_ms": round(easing_ms),
        "off_within_ms": round(off_ms),
        "left_bent_deg": round(bent_deg, 2),
    }
    if bent_deg > _STRAIGHT_DEG:
        text = f"It let go with a crank {bent_deg:.1f} degrees from straight."
        result.fail("ease_incomplete", text, "Look for friction, or a load on that joint.")


def _check_stays_off(bench: Bench, results: ResultsByNode) -> None:
    bench.clear()
    bench.wait(_STAY_MS)
    for node, result in results.items():
        if bench.drive_of(node) != "off":
            result.fail("restarted", "It started again without being armed.", _REMEDY)


def _first_ms(statuses: Reports, drive: str) -> float:
    chosen = statuses[statuses["drive"] == DRIVE.names.index(drive)]
    return float(chosen["t_ms"].min(initial=math.inf))


def _plot(bench: Bench, node: int, event: str, event_ms: int) -> CheckPlot:
    """Of each motor on the board: its current around a stop, or its angle around a silence."""
    title, unit, suffix, frame = _PLOTS[event]
    plot = CheckPlot(title, unit, {}, (event, event_ms / 1000))
    places = bench.robot.motors_of(node)
    for (wired, _), (vertebra, _) in zip(motors_on(bench, node), places, strict=True):
        reports = bench.received(frame if node else HEAD_FINS, vertebra, event_ms - _SWIM_MS)
        plot.lines[wired.name] = line_of(reports, reports[wired.name.split(".")[1] + suffix])
    return plot
