"""The interlock that lets one motor run for bring-up, homed or not.

The host asks for a ticket, and then shows it with every request to drive. A ticket is good for one
run, and lapses with it. So no request that is repeated, or held up on its way, can start a motor.
"""

from ..can.codes import (
    DRIVE_OFF,
    MODE_HOME,
    MODE_REST,
    MODE_RUN,
    MODE_STOP,
    VERDICT_BUS1_LOST,
    VERDICT_BUSY,
    VERDICT_DONE,
    VERDICT_DRIVER_FAULT,
    VERDICT_ESTOP,
    VERDICT_LAPSED,
    VERDICT_MOVING,
    VERDICT_TOO_HOT,
)

_LEASE_MS = 128  # With the delays on its way, a motor is off within 150 ms of the last request.
_HOT_Q20 = 900_000  # as for arming
_TICKET_MASK = 0xFFF


def refusal(mode: int, drive: int, heat_q20: int, has_driver_fault: bool) -> int:
    """The reason why no motor of this board may be tested now, or VERDICT_DONE."""
    if mode == MODE_STOP:
        return VERDICT_ESTOP
    if mode in (MODE_RUN, MODE_HOME) or drive != DRIVE_OFF:
        return VERDICT_MOVING
    if mode != MODE_REST:
        return VERDICT_BUS1_LOST
    if heat_q20 > _HOT_Q20:
        return VERDICT_TOO_HOT
    return VERDICT_DRIVER_FAULT if has_driver_fault else VERDICT_DONE


class Interlock:
    def __init__(self) -> None:
        self.job = 0  # what may run; 0 is nothing
        self.ticket = 0
        self.lease_ms = 0  # The ticket is good until this runs out.
        self.is_storing = False  # The main loop is at the settings, so a start must wait.
        self._ending = VERDICT_LAPSED  # of the last ticket

    def offer(self, refusal: int) -> int:
        """Issue a new ticket, or return the reason for refusing."""
        if refusal != VERDICT_DONE:
            return refusal
        if self.job:
            return VERDICT_BUSY
        if not self.lease_ms:
            self.ticket = (self.ticket + 1) & _TICKET_MASK
        self.lease_ms = _LEASE_MS
        return VERDICT_DONE

    def ask(self, ticket: int, job: int, refusal: int) -> int:
        """Start a job or keep it going. Once it has ended, say how."""
        if ticket != self.ticket:
            return VERDICT_LAPSED
        if refusal != VERDICT_DONE:
            self.end(refusal)
        if not self.lease_ms:
            return self._ending
        if job != self.job and (self.job or self.is_storing):
            return VERDICT_BUSY
        self.job, self.lease_ms = job, _LEASE_MS
        return VERDICT_DONE

    def step(self, refusal: int) -> None:
        """Call every tick while there is a lease."""
        if refusal != VERDICT_DONE:
            self.end(refusal)
        elif self.lease_ms > 1:
            self.lease_ms -= 1
        else:
            self.end(VERDICT_LAPSED)

    def end(self, verdict: int) -> None:
        """Only the first cause is kept."""
        if self.lease_ms:
            self._ending = verdict
        self.job = self.lease_ms = 0
