"""The terminal's side of a jog: keys in, and one line of readings out."""

import contextlib
import time

from eelbot.common.errors import EelError
from eelbot.common.interrupts import stop_signals

from ..connected_robot import ConnectedRobot, refusal
from ..session import Session
from ..settings.names import parse
from .client import ProbeClient
from .jogger import Jogger
from .keys import keyboard
from .motors import WiredMotor

_SHOW_S = 0.1
_NAP_S = 0.005
_ANSWER_S = 1.0


def most_current_a(dive: ConnectedRobot, motor: WiredMotor) -> float:
    """As its board has it."""
    names = [f"{motor.name}.{key}" for key in ("homing_current_a", "current_limit_a")]
    return min(dive.settings.read(parse(dive.robot, names)[0]).values())


class Panel:
    def __init__(self, session: Session, motor: WiredMotor, current_a: float) -> None:
        self._session = session
        self._motor = motor
        self._current_a = current_a
        self._client = ProbeClient(session)
        self._jogger = Jogger(self._client, motor, current_a)

    def run(self) -> bool:
        """Until the user quits; False if a signal ended it."""
        motor, jogger, shown_s = self._motor, self._jogger, 0.0
        with stop_signals() as signalled, keyboard() as read_keys:
            board = f"node {motor.node}" if motor.node else "the head"
            print(f"{motor.name}: {board}, channel {motor.channel}, up to {self._current_a:.3f} A")
            print("Hold + or - (or an arrow) to move. Space: emergency stop. c: clear. q: quit.")
            try:
                while not signalled.is_set():
                    keys = read_keys()
                    if "estop" in keys:
                        self._stop_all()
                    elif "clear" in keys:
                        self._clear()
                    if "quit" in keys:
                        return True
                    jogger.step(keys, time.monotonic())
                    if jogger.trouble:
                        self._tell(str(jogger.trouble))
                        jogger.trouble = None
                    if time.monotonic() - shown_s > _SHOW_S:
                        shown_s = time.monotonic()
                        self._show()
                    time.sleep(_NAP_S)
                return False
            finally:
                with contextlib.suppress(EelError, OSError):  # Then the board stops by itself.
                    jogger.let_go()
                    print()

    def readings(self) -> dict[str, float]:
        motor = self._motor
        raw = self._client.read_channel(motor.node, motor.channel)
        angle_deg, current_a, is_homed = self._client.read_motor(motor.node, motor.number)
        return {
            "counts": raw.counts,
            "angle_deg": angle_deg,
            "homed": is_homed,
            "current_a": current_a,
            "current_adc": raw.current_adc,
        }

    def _show(self) -> None:
        now = self.readings()
        line = (
            f"{'ON ' if self._jogger.is_on else 'off'}  counts {now['counts']:5}  "
            f"angle {now['angle_deg']:+8.3f} deg{'' if now['homed'] else ' (no zero)'}  "
            f"current {now['current_a']:+.3f} A  adc {now['current_adc']:+5}"
        )
        print(f"\r{line:78}", end="", flush=True)

    def _stop_all(self) -> None:
        session, deadline_s = self._session, time.monotonic() + _ANSWER_S
        is_stopped = False
        while not is_stopped and time.monotonic() < deadline_s:
            session.command({}, "estop")
            is_stopped = session.wait_for(lambda: session.monitor.state == "estop", 0.04)
        self._jogger.let_go()
        self._tell("Emergency stop; c clears it." if is_stopped else "The head did not stop.")

    def _clear(self) -> None:
        session, answers = self._session, self._session.pilot.answers
        self._jogger.let_go()
        try:
            session.take_control()
            answers.clear()
            session.command({}, "clear")
            if session.wait_for(lambda: answers, _ANSWER_S):
                self._tell("Cleared." if answers[0].result == "done" else str(refusal(answers[0])))
        except EelError as error:
            self._tell(str(error))
        finally:
            session.is_piloting = False

    def _tell(self, text: str) -> None:
        print(f"\r{text:78}")
