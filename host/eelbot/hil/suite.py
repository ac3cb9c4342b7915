"""Run the checks in order, skip those whose prerequisites failed, and leave the motors off."""

from collections.abc import Callable
from dataclasses import dataclass, field

from eelbot.common.errors import EelError
from eelbot.common.interrupts import Interrupted
from eelbot.live.bringup.client import ProbeError
from eelbot.model.robot.names import board_name
from eelbot.protocol.choices import VERDICT

from .bench import Bench
from .checks import direction, homing, presence, step, stopping, swimming
from .results import CheckFailed, CheckResult, ResultsByNode, firmware_diagnosis
from .rig import Rig


@dataclass(frozen=True)
class Check:
    """It runs `alone`, on one board at a time, or on all `together`.

    In the second case the head moves them all, so what it `needs` must have passed on all.
    """

    name: str
    needs: tuple[str, ...]
    alone: Callable[[Bench, CheckResult], None] | None = None
    together: Callable[[Bench, ResultsByNode], None] | None = None


CHECKS = (
    Check("identity", (), alone=presence.identity),
    Check("buses", ("identity",), alone=presence.buses),
    Check("clock lock", ("buses",), alone=presence.clock_lock),
    Check("direction", ("buses",), alone=direction.direction),
    Check("step response", ("direction",), alone=step.step_response),
    Check("homing", ("clock lock", "step response"), together=homing.homing),
    Check("stop", ("homing",), together=stopping.stop),
    Check("tracking", ("stop",), together=swimming.tracking),
    Check("operator silence", ("tracking",), together=stopping.operator_silence),
    Check("bus 1 silence", ("operator silence",), together=stopping.bus1_silence),
    Check("tick time", ("tracking",), alone=presence.tick_time),
)


@dataclass
class SuiteResult:
    results: list[CheckResult]
    is_interrupted: bool = False
    error: str | None = None  # of the rig itself, which ended the suite
    not_off: list[int] = field(default_factory=list)  # boards that did not confirm the last stop
    remarks: list[str] = field(default_factory=list)

    @property
    def has_passed(self) -> bool:
        is_whole = not (self.is_interrupted or self.error or self.not_off)
        return is_whole and all(result.status == "passed" for result in self.results)


def plan(rig: Rig) -> list[tuple[str, int]]:
    """Each check, with each board that it applies to."""

    def applies(check: str, node: int) -> bool:
        if check == "bus 1 silence":  # Nothing can cut the wire between two real boards.
            return node != 0 and (rig.is_virtual or 0 not in rig.boards)
        return node != 0 or check != "clock lock"  # The head's clock is the reference.

    return [(one.name, node) for one in CHECKS for node in rig.boards if applies(one.name, node)]


def run_suite(bench: Bench, on_progress: Callable[[int], None] = lambda done: None) -> SuiteResult:
    results = [CheckResult(*step, why_not_run="the suite ended") for step in plan(bench.rig)]
    outcome = SuiteResult(results)
    try:
        for done, check in enumerate(CHECKS):
            on_progress(done)
            _run(bench, check, outcome.results)
    except Interrupted as error:
        outcome.is_interrupted, outcome.error = True, str(error)
    except EelError as error:
        outcome.error = str(error)
    finally:
        outcome.remarks = bench.bridge.remarks() if bench.bridge else []
        try:
            outcome.not_off = bench.stop_all_motors()
        except EelError as error:
            outcome.not_off, outcome.error = list(bench.rig.boards), outcome.error or str(error)
    return outcome


def _run(bench: Bench, check: Check, all_results: list[CheckResult]) -> None:
    ready = {}
    for result in (one for one in all_results if one.check == check.name):
        if cause := _failed_prerequisite(check, result.node, all_results):
            result.why_not_run = cause
        else:
            ready[result.node] = result
    for results in [{n: one} for n, one in ready.items()] if check.alone else [ready]:
        if results:
            _attempt(bench, check, results)


def _failed_prerequisite(check: Check, node: int, all_results: list[CheckResult]) -> str:
    """Why the check cannot run: the first failure that it depends on, if there is one."""
    needed = [
        one
        for one in all_results
        if one.check in check.needs and (check.together or one.node == node)
    ]
    failed = (f"{one.check} failed on {one.board}" for one in needed if one.status == "failed")
    return next(failed, "") or next((one.why_not_run for one in needed if one.why_not_run), "")


def _attempt(bench: Bench, check: Check, results: ResultsByNode) -> None:
    since_ms, why_not_run = bench.now_ms, ""
    try:
        if check.alone:
            check.alone(bench, *results.values())
        elif check.together:
            check.together(bench, results)
    except ProbeError as error:
        for result in results.values():
            result.diagnoses.append(firmware_diagnosis(VERDICT, error.verdict, "A probe failed"))
    except CheckFailed as failure:
        # If it is no board of these, the rig is at fault for all of them.
        for node in [failure.node] if failure.node in results else results:
            results[node].diagnoses.append(failure.diagnosis)
        why_not_run = f"{check.name} failed on {board_name(failure.node or 0)}"
    for result in results.values():
        result.why_not_run = why_not_run
        result.duration_s = (bench.now_ms - since_ms) / 1000 / len(results)
    if check.together and any(result.diagnoses for result in results.values()):
        bench.emergency_stop()
        bench.wait(100)
