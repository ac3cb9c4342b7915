"""A simulated robot behind the `exchange` interface that tools use to talk to any robot."""

from collections.abc import Sequence

from eelbot.protocol.pilot import RawFrame
from eelbot.protocol.slcan import frames_in

from .simulation import Simulation


class SimulatedConnection:
    """Its time passes only while a tool waits, and its samples and frames are discarded."""

    def __init__(self, simulation: Simulation) -> None:
        self._simulation = simulation

    def exchange(self, frames: Sequence[RawFrame], wait_s: float) -> list[RawFrame]:
        simulation, world = self._simulation, self._simulation.world
        simulation.uplink = received = bytearray()
        simulation.send(frames)
        simulation.advance(world.now_ms + round(1000 * wait_s))
        world.recorder.take()
        world.sniffer.take()
        return list(frames_in(bytes(received)))
