"""Another device on a bus: an operator's adapter, or something that has gone wrong and babbles."""

import numpy as np

from eelfw.board import CanPort

from .controller import Controller
from .crystal import Crystal
from .noise import Noise

BABBLE_IDENT = 1  # It wins against everything but an emergency stop.


class Stranger:
    def __init__(self, seeds: np.random.Generator) -> None:
        self.is_babbling = False
        self._port = CanPort()
        self._noise = Noise(seeds)
        self.controller = Controller(self._port, Crystal(seeds, 0, 0))

    def send(self, ident: int, data: bytes, now_ns: float) -> None:
        queue = self._port.tx
        for i, byte in enumerate(data):
            queue.data[8 * queue.end + i] = byte
        queue.push(ident, len(data))
        self.controller.serve(now_ns)

    def babble(self, now_ns: float) -> None:
        queue = self._port.tx
        for i in range(8):
            queue.data[8 * queue.end + i] = int(256 * self._noise.uniform())
        queue.push(BABBLE_IDENT, 8)
        self.controller.serve(now_ns)
