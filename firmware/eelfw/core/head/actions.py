"""Carry out each of the operator's actions once, or say why not."""

from ..can import codes
from .checklist import Checklist
from .conditions import Conditions
from .operator import Operator
from .orders import Orders
from .safety import Safety

_HEARD_WRAP_MS = 1 << 19
_OLDEST_MS = 1000


class Actions:
    def __init__(
        self,
        safety: Safety,
        operator: Operator,
        checklist: Checklist,
        conditions: Conditions,
        orders: Orders,
    ) -> None:
        self.number = 0  # the last action, its result, and the node that a refusal concerns
        self.result = codes.RESULT_DONE
        self.node = 0
        self.is_storing = False  # The main loop is at the settings; the operator will repeat.
        self._safety = safety
        self._operator = operator
        self._checklist = checklist
        self._conditions = conditions
        self._orders = orders

    def take(self, is_stopping: bool, uptime_ms: int) -> None:
        """Call after each sound action frame. One that crosses an emergency stop is refused."""
        request = self._operator.action
        if request.action == codes.ACTION_NONE:
            self._operator.has_paused = True
        elif request.number != self.number and not self.is_storing:
            self.number = request.number
            self.node = 0
            # A link that stalls delivers all that it held, perhaps after its operator has gone.
            age_ms = (uptime_ms - request.heard_ms) % _HEARD_WRAP_MS
            is_late = request.is_timed != 0 and age_ms > _OLDEST_MS
            self.result = codes.RESULT_WRONG_STATE
            if not is_stopping:
                self.result = self._do(request.action, request.vertebra, is_late)

    def _do(self, action: int, vertebra: int, is_late: bool) -> int:
        safety = self._safety
        if action > codes.ACTION_ZERO:
            return codes.RESULT_UNKNOWN_ACTION
        if not safety.allows(action):
            return codes.RESULT_WRONG_STATE
        is_harmless = action in (codes.ACTION_DISARM, codes.ACTION_CLEAR)
        if not is_harmless:
            if safety.is_moving():  # Arming an armed robot changes nothing.
                return codes.RESULT_DONE
            if is_late:
                return codes.RESULT_STALE_ARM
            result = self._checklist.objection(action, vertebra)
            if result != codes.RESULT_DONE:
                self.node = self._checklist.node
                return result
        safety.act(action, self._conditions.stopping_bits())
        self._orders.begin(action, vertebra)
        return codes.RESULT_DONE
