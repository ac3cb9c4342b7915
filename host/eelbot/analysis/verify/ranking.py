"""Rank the motors by how far their levels are from the simulated ones, over a whole log."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from eelbot.logs.trace import Series

from .tolerances import Tolerances
from .verdict import Place, Suspect

FEWEST_SAMPLES = 8  # for an rms


class Ranking:
    def __init__(self) -> None:
        # By motor and quantity: a count, and the logged and the simulated sums of squares.
        self._sums: dict[Place, dict[str, Series]] = defaultdict(dict)

    def add(self, place: Place, quantity: str, logged: Series, simulated: Series) -> None:
        sums = self._sums[replace(place, message=None)]
        more = np.array([len(logged), logged @ logged, simulated @ simulated])
        sums[quantity] = sums.get(quantity, 0) + more

    def suspects(self, tolerances: Tolerances) -> list[Suspect]:
        """Every motor that was compared, the furthest first."""
        suspects = []
        for place, sums in self._sums.items():
            enough = {name: row for name, row in sums.items() if row[0] >= FEWEST_SAMPLES}
            logged, simulated = (
                {name: round(float(row[side] / row[0]) ** 0.5, 4) for name, row in enough.items()}
                for side in (1, 2)
            )
            scores = [
                abs(logged[n] - rms) / tolerances[n].allowed(rms) for n, rms in simulated.items()
            ]
            if scores:
                suspects.append(Suspect(place, round(max(scores), 2), logged, simulated))
        return sorted(suspects, key=lambda suspect: -suspect.score)
