"""A device on a CAN bus other than a board: an operator's adapter, or a babbling idiot."""

import numpy as np

from eelbot.compiler import State
from eelfw.core.ports import CanPort

from .controller import CanController
from .crystal import Crystal
from .noise import Noise

BABBLE_IDENT = 1  # It wins against everything but an emergency stop.


class ExternalDevice:
    def __init__(self, seeds: np.random.Generator) -> None:
        self.is_babbling = False
        self._port = CanPort()
        State(self._port)  # This moves it to firmware memory, as a controller needs.
        self._noise = Noise(seeds)
        self.controller = CanController(self._port, Crystal(seeds, 0, 0))

    def send(self, ident: int, data: bytes, now_ns: float) -> None:
        queue = self._port.tx
        queue.begin(ident, len(data)).data[: len(data)] = data
        queue.push()
        self.controller.serve(now_ns)

    def babble(self, now_ns: float) -> None:
        queue = self._port.tx
        frame = queue.begin(BABBLE_IDENT, 8)
        for i in range(8):
            frame.data[i] = int(256 * self._noise.uniform())
        queue.push()
        self.controller.serve(now_ns)
