"""The checks in order, what each depends on, and the promise to leave the motors off."""

from collections.abc import Callable
from dataclasses import dataclass, field

from eelbot.common.errors import EelError
from eelbot.live.bringup.client import ProbeError
from eelbot.logs.timeline import board_name
from eelbot.protocol.choices import VERDICT

from .bench import Bench, Interrupted
from .checks import direction, homing, presence, step, stopping, swimming
from .findings import CheckFailed, Finding, Findings, told
from .rig import Rig


@dataclass(frozen=True)
class Check:
    """Either `alone`, on one board at a time, or `together`: the head then moves them all, so
    what it needs must have passed on all."""

    name: str
    needs: tuple[str, ...]
    alone: Callable[[Bench, Finding], None] | None = None
    together: Callable[[Bench, Findings], None] | None = None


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
class Outcome:
    findings: list[Finding]
    is_interrupted: bool = False
    error: str | None = None  # of the rig itself, which ended the suite
    not_off: list[int] = field(default_factory=list)  # boards that did not confirm the last stop
    remarks: list[str] = field(default_factory=list)

    @property
    def has_passed(self) -> bool:
        is_whole = not (self.is_interrupted or self.error or self.not_off)
        return is_whole and all(finding.status == "passed" for finding in self.findings)


def plan(rig: Rig) -> list[tuple[str, int]]:
    """Each check, with each board that it applies to."""

    def applies(check: str, node: int) -> bool:
        if check == "bus 1 silence":  # Nothing can cut the wire between two real boards.
            return node != 0 and (rig.is_virtual or 0 not in rig.boards)
        return node != 0 or check != "clock lock"  # The head's is the clock.

    return [(one.name, node) for one in CHECKS for node in rig.boards if applies(one.name, node)]


def run_suite(bench: Bench, on_progress: Callable[[int], None] = lambda done: None) -> Outcome:
    outcome = Outcome([Finding(*step, why_not_run="the suite ended") for step in plan(bench.rig)])
    try:
        for done, check in enumerate(CHECKS):
            on_progress(done)
            _run(bench, check, outcome.findings)
    except Interrupted as error:
        outcome.is_interrupted, outcome.error = True, str(error)
    except EelError as error:
        outcome.error = str(error)
    finally:
        outcome.remarks = bench.bridge.remarks() if bench.bridge else []
        try:
            outcome.not_off = bench.leave_off()
        except EelError as error:
            outcome.not_off, outcome.error = list(bench.rig.boards), outcome.error or str(error)
    return outcome


def _run(bench: Bench, check: Check, everything: list[Finding]) -> None:
    ready = {}
    for finding in (one for one in everything if one.check == check.name):
        if obstacle := _obstacle(check, finding.node, everything):
            finding.why_not_run = obstacle
        else:
            ready[finding.node] = finding
    for findings in [{n: one} for n, one in ready.items()] if check.alone else [ready]:
        if findings:
            _attempt(bench, check, findings)


def _obstacle(check: Check, node: int, everything: list[Finding]) -> str:
    """The first cause, however many checks back it lies."""
    needed = [
        one
        for one in everything
        if one.check in check.needs and (check.together or one.node == node)
    ]
    failed = (f"{one.check} failed on {one.board}" for one in needed if one.status == "failed")
    return next(failed, "") or next((one.why_not_run for one in needed if one.why_not_run), "")


def _attempt(bench: Bench, check: Check, findings: Findings) -> None:
    since_ms, why_not_run = bench.now_ms, ""
    try:
        if check.alone:
            check.alone(bench, *findings.values())
        elif check.together:
            check.together(bench, findings)
    except ProbeError as error:
        for finding in findings.values():
            finding.diagnoses.append(told(VERDICT, error.verdict, "A probe failed"))
    except CheckFailed as failure:
        # If it is no board of these, the rig is unsound for all of them.
        for node in [failure.node] if failure.node in findings else findings:
            findings[node].diagnoses.append(failure.diagnosis)
        why_not_run = f"{check.name} failed on {board_name(failure.node or 0)}"
    for finding in findings.values():
        finding.why_not_run = why_not_run
        finding.duration_s = (bench.now_ms - since_ms) / 1000 / len(findings)
    if check.together and any(finding.diagnoses for finding in findings.values()):
        bench.emergency_stop()
        bench.wait(100)
