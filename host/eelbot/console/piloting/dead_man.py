"""The dead man's switch: tracks which browser is piloting, and stops the robot if it goes missing.

The robot eases to rest when its operator falls silent. So the console is safe as long as it sends
sticks only while the pilot's heartbeats are recent, and answer a recent view. Only the event loop
calls this module.
"""

import dataclasses
import time
from collections.abc import Callable
from typing import Any, Protocol

from eelbot.live.session import Session
from eelbot.model.robot.names import on_node
from eelbot.protocol.choices import MOVING, RESULT
from eelbot.protocol.pilot import Answer
from eelbot.protocol.sticks import Sticks
from eelbot.web.pages import plain

from ..messages import ActionRequest, Axes, HoldRequest, PilotMessage, SticksUpdate
from ..reconnect import RobotConnection
from .mixer import mix
from .presets import GaitValues

LEASE_S = 0.2  # for which the sticks are repeated after a heartbeat
_LOCK_TIMEOUT_S = 1.0  # without a heartbeat. The robot has stopped by then.
_VIEW_AGE_S = 1.0  # A command that was given on an older view than this is void.
_STOP_S = 2.0  # for which an emergency stop is repeated until the robot confirms it
_TURN_DEG_S, _CLIMB_M_S = 20.0, 0.25  # at which a full stick moves a hold's target
_HOLD_DEAD_ZONE = 0.1  # A thumb that pushes along one axis strays along the other.
_DEPTH_MARGIN = 0.9  # of the robot's limit, since a hold overshoots


class User(Protocol):
    number: int

    def notify(self, level: str, text: str) -> None: ...


class RefusedError(Exception):
    """A command was refused. The message is for the user who gave it."""


class DeadMansSwitch:
    def __init__(self, connection: RobotConnection, on_event: Callable[[str, str], None]) -> None:
        self._connection, self._on_event = connection, on_event
        self._lock: _PilotLock | None = None
        self._stopper: User | None = None  # whose emergency stop is not confirmed yet
        self._stop_until_s = 0.0

    def shown(self) -> dict[str, Any]:
        lock = self._lock
        return {
            "pilot": lock.pilot.number if lock else None,
            "obstacle": None if lock else self._obstacle(),
            "axes": (lock.axes if lock else Axes()).model_dump(),
            "cruise": lock.cruise if lock else 0,
            "gait": lock.gait if lock else None,
        }

    def stop(self, user: User) -> None:
        self._stopper, self._stop_until_s = user, time.monotonic() + _STOP_S
        if session := self._connection.session:
            session.post({}, "estop")

    def take(self, user: User) -> None:
        if self._lock:
            if self._lock.pilot is not user:
                raise RefusedError("Somebody else is the pilot. They must hand over first.")
            return
        if obstacle := self._obstacle():
            raise RefusedError(obstacle)
        assert self._connection.session
        self._lock = _PilotLock(user, self._connection.session, self._connection)

    def release(self, user: User, why: str) -> None:
        """Disarm, and then fall silent, which stops the robot even if the disarm is lost."""
        lock = self._lock
        if not lock or lock.pilot is not user:
            return
        self._lock = None
        if lock.session.monitor.state in MOVING:
            self._on_event("warning", f"{why}: disarming")
        lock.session.post(dataclasses.asdict(Sticks()), "disarm")
        lock.session.lease_s = time.monotonic() + LEASE_S

    def handle(self, user: User, order: PilotMessage, readings: dict[str, Any]) -> None:
        lock = self._lock if self._lock and self._lock.pilot is user else None
        is_current = 0 <= time.monotonic() - order.seen_s <= _VIEW_AGE_S
        if isinstance(order, SticksUpdate):
            if lock and is_current:
                lock.steer(order.axes, order.gait)
                lock.cruise = order.cruise
        elif not lock:
            raise RefusedError("Only the pilot can do that. Anyone can stop the robot.")
        elif not is_current and not (isinstance(order, ActionRequest) and order.action == "disarm"):
            raise RefusedError("That came too late to be trusted. Give it again.")
        elif isinstance(order, ActionRequest):
            if self._stopper and order.action != "disarm":  # It could clear a stop unseen.
                raise RefusedError("Somebody has just stopped the robot.")
            lock.act(order.action)
        elif isinstance(order, HoldRequest):
            lock.hold(order.which, order.target, readings)

    def step(self) -> None:
        """Pass on refusals, and release the lock if the pilot is gone. Call many times a second."""
        self._repeat_stop()
        if not (lock := self._lock):
            return
        while lock.session.pilot.answers:
            if (answer := lock.session.pilot.answers.popleft()).result != "done":
                text = _explain(answer)
                lock.pilot.notify("refused", text)
                if answer.result == "no_answer":  # It may yet arrive; a disarm must follow it.
                    return self.release(lock.pilot, "A command went unanswered")
        if why := self._reason_to_release(lock):
            self.release(lock.pilot, why)
            lock.pilot.notify("info", f"{why}, so you no longer have control.")

    def _obstacle(self) -> str | None:
        """Why nobody can take control now, if that is so."""
        session = self._connection.session
        if not session or not self._connection.is_up:
            return "There is no link to the robot."
        if session.is_free():
            return None
        return "The robot is under way, or has another operator. Only a stop is possible."

    def _reason_to_release(self, lock: "_PilotLock") -> str | None:
        if lock.session is not self._connection.session or not self._connection.is_up:
            return "The link was lost"
        if lock.session.lost_control:
            return "Another operator is sending to the robot"
        if time.monotonic() - lock.heard_s > _LOCK_TIMEOUT_S:
            return "The pilot's page fell silent"
        return None

    def _repeat_stop(self) -> None:
        if not self._stopper:
            return
        session = self._connection.session
        if session and self._connection.is_up and session.monitor.state == "estop":
            self._stopper = None
        elif time.monotonic() > self._stop_until_s:
            self._stopper.notify("refused", "The robot has not confirmed the stop. Check the link.")
            self._on_event("refusal", "An emergency stop was not confirmed")
            self._stopper = None
        elif session:
            session.post({}, "estop")


class _PilotLock:
    """Held by the one page that is piloting. Its sticks and holds end when it is released."""

    def __init__(self, pilot: User, session: Session, connection: RobotConnection) -> None:
        assert connection.robot
        self.pilot, self.session = pilot, session
        self.axes, self.cruise = Axes(), 0.0
        self.gait: GaitValues | None = None  # until the first heartbeat
        self.heard_s = time.monotonic()
        self._robot = connection.robot
        self._deepest_m = _DEPTH_MARGIN * self._robot.limits.depth_m
        self._heading_deg: float | None = None
        self._depth_m: float | None = None
        session.pilot.answers.clear()
        session.is_piloting, session.lost_control = True, False

    def steer(self, axes: Axes, gait: GaitValues) -> None:
        held_s, self.heard_s = min(time.monotonic() - self.heard_s, LEASE_S), time.monotonic()
        if self.session.monitor.state != "armed":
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
        if action == "arm_degraded" and self.session.monitor.state == "fault":
            self.session.post({}, "clear")
        self.session.post({}, action)

    def hold(self, which: str, target: float | str, readings: dict[str, Any]) -> None:
        """It takes effect with the next heartbeat."""
        wanted = None
        if target != "off":
            if self.session.monitor.state != "armed":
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
    if not (reason := RESULT.reason_of(answer.result)):
        return f"{plain(answer.action)} was not confirmed, so the console disarms. Check the link."
    why = f"{reason.cause} {reason.remedy}".replace("arm degraded", "press Rescue to arm degraded")
    return f"{plain(answer.action)} refused{on_node(answer.node)}. {why}"
