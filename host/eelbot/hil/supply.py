"""Detect from the boards' reports that the kill switch has cut the motors' supply.

The suite then ends, so that nothing moves again when the switch is released.
"""

from collections import Counter

from eelbot.protocol.choices import LIMIT
from eelbot.protocol.frames import EFFORT, HEAD_BATTERY, IDENTITY, TRACKING

from .rig import Rig

_LEAST_SUPPLY_V = 5.0  # A board takes any lower reading for this.
_STEP_V = 0.4  # of the voltages that a wrist reports
_REPORTS = 2  # in a row


class SupplyMonitor:
    """A supply that is dead from the start is left to the direction check, which reports it."""

    def __init__(self, rig: Rig) -> None:
        self.cut_node: int | None = None
        self._dead_v = max(rig.robot.battery.resting_v[0] / 2, _LEAST_SUPPLY_V + _STEP_V)
        self._live: set[int] = set()
        self._is_clipped: dict[int, bool] = {}  # by vertebra: a motor has all of the supply
        self._starved: Counter[int] = Counter()  # reports in a row, by vertebra
        self._sources = {HEAD_BATTERY.ident: (HEAD_BATTERY, 0, 0)} if 0 in rig.boards else {}
        for node in filter(None, rig.boards):
            self._sources[IDENTITY.ident + node] = IDENTITY, node, 0
            for vertebra in rig.robot.vertebrae_of(node):
                for frame in (EFFORT, TRACKING):
                    self._sources[frame.ident + vertebra] = frame, node, vertebra

    def receive(self, ident: int, data: bytes) -> None:
        """Call with each frame of bus 2."""
        if ident not in self._sources or len(data) != self._sources[ident][0].length:
            return
        frame, node, vertebra = self._sources[ident]
        values = frame.decode(data)
        if frame is TRACKING:
            limits = [LIMIT.name_of(int(values[f"q{m}_limit"])) for m in (1, 2, 3)]
            self._is_clipped[vertebra] = "supply" in limits
        elif frame is EFFORT:
            # A driving node shows its supply only by the voltage at which it clips.
            most_v = max(abs(values[f"q{m}_voltage"]) for m in (1, 2, 3))
            is_starved = self._is_clipped.get(vertebra) and abs(most_v - _LEAST_SUPPLY_V) < _STEP_V
            self._starved[vertebra] = self._starved[vertebra] + 1 if is_starved else 0
            if self._starved[vertebra] >= _REPORTS:
                self.cut_node = node
        elif values["supply" if node else "voltage"] > self._dead_v:
            self._live.add(node)
        elif node in self._live:
            self.cut_node = node
