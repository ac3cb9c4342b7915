"""The robot's state. The whole policy is the two tables."""

from ..frames import (
    ACTION_ARM,
    ACTION_CLEAR,
    ACTION_DISARM,
    FAULT_NONE,
    MODE_REST,
    MODE_RUN,
    MODE_STOP,
    STATE_ARMED,
    STATE_ESTOP,
    STATE_FAULT,
    STATE_IDLE,
)
from ..policy import REFUSED, next_state
from ..viper import const

_FAULT = const(16)  # events, after the operator's actions
_ESTOP = const(17)

_TRANSITIONS = (
    (STATE_IDLE, ACTION_ARM, STATE_ARMED),
    (STATE_IDLE, ACTION_DISARM, STATE_IDLE),
    (STATE_IDLE, ACTION_CLEAR, STATE_IDLE),
    (STATE_IDLE, _ESTOP, STATE_ESTOP),
    (STATE_ARMED, ACTION_ARM, STATE_ARMED),
    (STATE_ARMED, ACTION_DISARM, STATE_IDLE),
    (STATE_ARMED, _FAULT, STATE_FAULT),
    (STATE_ARMED, _ESTOP, STATE_ESTOP),
    (STATE_FAULT, ACTION_DISARM, STATE_FAULT),
    (STATE_FAULT, ACTION_CLEAR, STATE_IDLE),
    (STATE_FAULT, _ESTOP, STATE_ESTOP),
    (STATE_ESTOP, ACTION_DISARM, STATE_ESTOP),
    (STATE_ESTOP, ACTION_CLEAR, STATE_IDLE),
)
_MODES = (
    (STATE_IDLE, MODE_REST),
    (STATE_ARMED, MODE_RUN),
    (STATE_FAULT, MODE_REST),
    (STATE_ESTOP, MODE_STOP),
)


class Safety:
    def __init__(self) -> None:
        self.state = STATE_IDLE
        self.mode = MODE_REST  # what the state tells the motors
        self.fault = FAULT_NONE
        self.fault_node = 0

    def allows(self, action: int) -> bool:
        return next_state(_TRANSITIONS, self.state, action) != REFUSED

    def act(self, action: int) -> None:
        if self._apply(action) and action == ACTION_CLEAR:
            self.fault = FAULT_NONE
            self.fault_node = 0

    def trip(self, fault: int, node: int) -> None:
        """Only the first cause is kept: the ones that follow are its consequences."""
        if self._apply(_FAULT):
            self.fault = fault
            self.fault_node = node

    def stop(self) -> None:
        self._apply(_ESTOP)

    def _apply(self, event: int) -> bool:
        state = next_state(_TRANSITIONS, self.state, event)
        if state == REFUSED:
            return False
        self.state = state
        for row in _MODES:
            if row[0] == state:
                self.mode = row[1]
        return True
