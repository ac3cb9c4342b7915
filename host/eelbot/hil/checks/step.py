"""The step-response check: step each motor by a degree, and judge its loop and current sensor."""

import math

import numpy as np

from eelbot.live.bringup.step_response import StepResponse
from eelbot.model.robot.hardware import MotorTable
from eelbot.protocol.choices import VERDICT

from ..bench import Bench
from ..results import CheckPlot, CheckResult, firmware_diagnosis
from .direction import motors_on, supply_v

_STEP_DEG = 1.0  # There is room: the last jog went further the other way.
_CAPTURE_S = 0.3
_AT_REST_S = 0.005  # Until then there is little back-EMF, so the current is V / R.
_CURRENT_SHARES = (0.6, 1.4)
_TUNE = "Tune its gains with eel scope, and look for friction or play."


def step_response(bench: Bench, result: CheckResult) -> None:
    angles, currents = CheckPlot("Angle", "deg", {}), CheckPlot("Current", "A", {})
    result.plots += angles, currents
    bench.clear()
    for wired, motor in motors_on(bench, result.node):
        capture = bench.probes.capture(wired, _STEP_DEG, _CAPTURE_S)
        angles.lines[wired.name] = capture.t_s.tolist(), capture.position_deg.tolist()
        currents.lines[wired.name] = capture.t_s.tolist(), capture.current_a.tolist()
        if _check_current(result, capture, motor, supply_v(bench, result.node)):
            _judge_loop(bench, result, capture)


def _check_current(
    result: CheckResult, capture: StepResponse, motor: MotorTable, volts: float
) -> bool:
    first_a = capture.current_a[(capture.t_s >= 0) & (capture.t_s <= _AT_REST_S)]
    if not len(first_a):
        return True
    read_a = float(first_a[np.argmax(np.abs(first_a))])
    most_a = min(motor.current_limit_a, volts / motor.resistance_ohm)
    least_a = min(most_a, motor.kp_v_per_rad * math.radians(_STEP_DEG) / motor.resistance_ohm)
    if _CURRENT_SHARES[0] * least_a <= read_a <= _CURRENT_SHARES[1] * most_a:
        return True
    text = f"{capture.motor} reads {read_a:.3f} A as it starts, but should read {least_a:.3f} A."
    if read_a < -_CURRENT_SHARES[0] * least_a / 2:
        result.fail("current_reversed", text, "Swap the two inputs of its current amplifier.")
    else:
        remedy = "Check its shunt and amplifier against current_range_a, and resistance_ohm."
        result.fail("current_scale", text, remedy)
    return False


def _judge_loop(bench: Bench, result: CheckResult, capture: StepResponse) -> None:
    if capture.ending != "finished":
        what = f"{capture.motor}'s step ended"
        result.diagnoses.append(firmware_diagnosis(VERDICT, capture.ending, what))
        return
    figures, limits = capture.figures(), bench.rig.tolerances
    if figures["rise_time_s"] is None:
        result.fail("step_slow", f"{capture.motor} never gets to 90 % of the step.", _TUNE)
        return
    error_deg = abs(figures["final_error_deg"] or 0)
    for name, key, value, words in (
        ("step_slow", "rise_time_ms", 1000 * figures["rise_time_s"], "rises in {:g} ms"),
        ("step_overshoot", "overshoot_percent", figures["overshoot_percent"], "overshoots {:g} %"),
        ("step_unsettled", "step_error_deg", error_deg, "ends {:g} degrees off"),
    ):
        value, limit = round(value or 0, 3), getattr(limits, key)
        result.figures[key] = max(result.figures.get(key, 0), value)
        if value > limit:
            text = f"{capture.motor} {words.format(value)}; the limit is {limit:g}."
            result.fail(name, text, _TUNE)
    result.note = "Each figure is the worst motor's."
