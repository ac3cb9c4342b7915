"""Who flies the robot, and for how long their word holds. The event loop calls all of this.

The robot's own rule is that it eases when its operator falls silent. So the console is safe as
long as it speaks only for a pilot who is there, and can see.
"""

import dataclasses
import time
from collections.abc import Callable
from typing import Any, Protocol

from eelbot.live.session import MOVING, Session
from eelbot.protocol.choices import RESULT
from eelbot.protocol.pilot import Answer, Sticks

from .health import plain
from .messages import Act, Axes, Gait, Hold, Piloting, Steer
from .mixer import mix
from .tether import Tether

LEASE_S = 0.2  # for which the sticks are repeated after a heartbeat
_SEAT_S = 1.0  # without a heartbeat. The robot has stopped by then.
_SIGHT_S = 1.0  # A command that was given on an older view than this is void.
_STOP_S = 2.0  # for which an emergency stop is repeated until the robot confirms it
_TURN_DEG_S, _CLIMB_M_S = 20.0, 0.25  # at which a full stick moves a hold's target
_HOLD_DEAD_ZONE = 0.1  # A thumb that pushes along one axis strays along the other.
_DEPTH_MARGIN = 0.9  # of the robot's limit, since a hold overshoots


class Person(Protocol):
    number: int

    def tell(self, level: str, text: str) -> None: ...


class RefusedError(Exception):
    """Its text is for the person who asked."""


class Helm:
    def __init__(self, tether: Tether, on_event: Callable[[str, str], None]) -> None:
        self._tether, self._on_event = tether, on_event
        self._seat: _Seat | None = None
        self._stopper: Person | None = None
        self._stop_until_s = 0.0

    def shown(self) -> dict[str, Any]:
        seat = self._seat
        return {
            "pilot": seat.pilot.number if seat else None,
            "obstacle": None if seat else self._obstacle(),
            "axes": (seat.axes if seat else Axes()).model_dump(),
            "cruise": seat.cruise if seat else 0,
            "gait": seat.gait.model_dump() if seat and seat.gait else None,
        }

    def stop(self, person: Person) -> None:
        self._stopper, self._stop_until_s = person, time.monotonic() + _STOP_S
        if session := self._tether.session:
            session.post({}, "estop")

    def take(self, person: Person) -> None:
        if self._seat:
            if self._seat.pilot is not person:
                raise RefusedError("Somebody else is the pilot. They must hand over first.")
            return
        if obstacle := self._obstacle():
            raise RefusedError(obstacle)
        assert self._tether.session
        self._seat = _Seat(person, self._tether.session, self._tether)

    def release(self, person: Person, why: str) -> None:
        """Disarm, and then fall silent, which stops the robot even if the disarm is lost."""
        seat = self._seat
        if not seat or seat.pilot is not person:
            return
        self._seat = None
        if seat.session.watch.state in MOVING:
            self._on_event("warning", f"{why}: disarming")
        seat.session.post(dataclasses.asdict(Sticks()), "disarm")
        seat.session.lease_s = time.monotonic() + LEASE_S

    def obey(self, person: Person, order: Piloting, readings: dict[str, Any]) -> None:
        seat = self._seat if self._seat and self._seat.pilot is person else None
        is_current = 0 <= time.monotonic() - order.seen_s <= _SIGHT_S
        if isinstance(order, Steer):
            if seat and is_current:
                seat.steer(order.axes, order.gait)
                seat.cruise = order.cruise
        elif not seat:
            raise RefusedError("Only the pilot can do that. Anyone can stop the robot.")
        elif not is_current and not (isinstance(order, Act) and order.action == "disarm"):
            raise RefusedError("That came too late to be trusted. Give it again.")
        elif isinstance(order, Act):
            if self._stopper and order.action != "disarm":  # It could clear a stop unseen.
                raise RefusedError("Somebody has just stopped the robot.")
            seat.act(order.action)
        elif isinstance(order, Hold):
            seat.hold(order.which, order.target, readings)

    def step(self) -> None:
        """Call many times a second."""
        self._see_stop_through()
        if not (seat := self._seat):
            return
        while seat.session.pilot.answers:
            if (answer := seat.session.pilot.answers.popleft()).result != "done":
                text = _explain(answer)
                seat.pilot.tell("refused", text)
                if answer.result == "no_answer":  # It may yet arrive; a disarm must follow it.
                    return self.release(seat.pilot, "A command went unanswered")
        if why := self._reason_to_unseat(seat):
            self.release(seat.pilot, why)
            seat.pilot.tell("info", f"{why}, so you no longer have control.")

    def _obstacle(self) -> str | None:
        session = self._tether.session
        if not session or not self._tether.is_up:
            return "There is no link to the robot."
        if session.is_free():
            return None
        return "The robot is under way, or has another operator. Only a stop is possible."

    def _reason_to_unseat(self, seat: "_Seat") -> str | None:
        if seat.session is not self._tether.session or not self._tether.is_up:
            return "The link was lost"
        if seat.session.was_ousted:
            return "Another operator is sending to the robot"
        if time.monotonic() - seat.heard_s > _SEAT_S:
            return "The pilot's page fell silent"
        return None

    def _see_stop_through(self) -> None:
        if not self._stopper:
            return
        session = self._tether.session
        if session and self._tether.is_up and session.watch.state == "estop":
            self._stopper = None
        elif time.monotonic() > self._stop_until_s:
            self._stopper.tell("refused", "The robot has not confirmed the stop. Check the link.")
            self._on_event("refusal", "An emergency stop was not confirmed")
            self._stopper = None
        elif session:
            session.post({}, "estop")


class _Seat:
    """One pilot's turn at the controls. Nothing of it outlives that turn."""

    def __init__(self, pilot: Person, session: Session, tether: Tether) -> None:
        assert tether.robot
        self.pilot, self.session = pilot, session
        self.axes, self.cruise = Axes(), 0.0
        self.gait: Gait | None = None  # until the first heartbeat
        self.heard_s = time.monotonic()
        self._robot = tether.robot
        self._deepest_m = _DEPTH_MARGIN * self._robot.limits.depth_m
        self._heading_deg: float | None = None
        self._depth_m: float | None = None
        session.pilot.answers.clear()
        session.is_piloting, session.was_ousted = True, False

    def steer(self, axes: Axes, gait: Gait) -> None:
        held_s, self.heard_s = min(time.monotonic() - self.heard_s, LEASE_S), time.monotonic()
        if self.session.watch.state != "armed":
            self._heading_deg = self._depth_m = None
        if self._heading_deg is not None and abs(self.axes.turn) > _HOLD_DEAD_ZONE:
            self._heading_deg = (self._heading_deg + self.axes.turn * _TURN_DEG_S * held_s) % 360
        if self._depth_m is not None and abs(self.axes.climb) > _HOLD_DEAD_ZONE:
            wanted_m = self._depth_m - self.axes.climb * _CLIMB_M_S * held_s
            self._depth_m = min(max(wanted_m, 0), self._deepest_m)
        self.axes, self.gait = axes, gait
        holds = {"heading_deg": self._heading_deg, "depth_m": self._depth_m}
        sticks = vars(mix(axes, gait, self._robot)) | holds
        if sticks != vars(self.session.pilot.sticks):
            self.session.post(sticks)
        self.session.lease_s = self.heard_s + LEASE_S

    def act(self, action: str) -> None:
        if action.startswith("arm") and (self.axes.throttle or not self.gait):
            raise RefusedError(f"{plain(action)} refused: the throttle must be at zero.")
        if action == "arm_degraded" and self.session.watch.state == "fault":
            self.session.post({}, "clear")
        self.session.post({}, action)

    def hold(self, which: str, target: float | str, readings: dict[str, Any]) -> None:
        """It takes effect with the next heartbeat."""
        wanted = None
        if target != "off":
            if self.session.watch.state != "armed":
                raise RefusedError("Arm the robot before you turn a hold on.")
            wanted = self._target(which, target, readings)
        if which == "heading":
            self._heading_deg = wanted
        else:
            self._depth_m = wanted

    def _target(self, which: str, target: float | str, readings: dict[str, Any]) -> float:
        if isinstance(target, str):
            if not (here := readings.get("course_deg" if which == "heading" else "depth_m")):
                raise RefusedError(f"The robot has not reported its {which}.")
            target = float(here["value"])
            return target if which == "heading" else min(max(target, 0), self._deepest_m)
        if which == "depth" and not 0 <= target <= self._deepest_m:
            raise RefusedError(f"The depth to hold must be from 0 to {self._deepest_m:g} m.")
        return target % 360 if which == "heading" else target


def _explain(answer: Answer) -> str:
    reason = next((one for one in RESULT.reasons if one.name == answer.result), None)
    if not reason:
        return f"{plain(answer.action)} was not confirmed, so the console disarms. Check the link."
    why = f"{reason.cause} {reason.remedy}".replace("arm degraded", "press Rescue to arm degraded")
    return f"{plain(answer.action)} refused{f' (node {answer.node})' if answer.node else ''}. {why}"
