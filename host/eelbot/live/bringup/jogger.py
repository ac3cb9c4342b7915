"""From key events to a jog. A terminal tells of no release: a held key only repeats."""

import math

from .client import ProbeClient, ProbeError
from .motors import WiredMotor

_KEY_S = 0.1  # longer than a key's period of repeat
_RELEASED_S = 0.8  # longer than its delay before the first repeat
_SIGNS = {"up": 1, "down": -1}


class Jogger:
    def __init__(self, client: ProbeClient, motor: WiredMotor, current_a: float) -> None:
        self.trouble: ProbeError | None = None  # why the last jog was refused, or ended early
        self._client = client
        self._motor = motor
        self._current_a = current_a
        self._ticket: int | None = None
        self._sign = 0
        self._key_s = -math.inf
        self._needs_release = False

    @property
    def is_on(self) -> bool:
        return self._ticket is not None

    def step(self, keys: list[str], now_s: float) -> None:
        """Call often. Any other key lets go."""
        self._key_s = min(self._key_s, now_s)  # After `let_go`, the wait begins now.
        if now_s - self._key_s > _RELEASED_S:
            self._needs_release = False
        if keys:
            self._sign, self._key_s = _SIGNS.get(keys[-1], 0), now_s
        if not self._sign or now_s - self._key_s > _KEY_S or self._needs_release:
            self._stop()
            return
        try:
            if self._ticket is None:
                self._ticket, self.trouble = self._client.ticket(self._motor.node), None
            else:  # Not before the key has been looked at again: a ticket can be slow to come.
                self._client.drive(self._motor, self._ticket, self._sign * self._current_a)
        except ProbeError as error:
            self.trouble = error
            self.let_go()

    def let_go(self) -> None:
        """Stop. A key that stays down does not start the motor again."""
        self._needs_release, self._key_s = True, math.inf
        self._stop()

    def _stop(self) -> None:
        if self._ticket is not None:
            self._ticket = None
            self._client.stop(self._motor.node)
