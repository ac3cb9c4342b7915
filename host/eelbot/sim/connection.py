"""A simulated robot behind the interface that tools use to talk to any robot."""

from collections.abc import Sequence

from eelbot.protocol.pilot import RawFrame
from eelbot.protocol.slcan import frames_in

from .simulation import Simulation


class SimulatedConnection:
    """Its time passes only while a tool waits, and nothing of the swim is kept."""

    def __init__(self, simulation: Simulation) -> None:
        self._simulation = simulation

    def exchange(self, frames: Sequence[RawFrame], wait_s: float) -> list[RawFrame]:
        simulation, world = self._simulation, self._simulation.world
        simulation.uplink = heard = bytearray()
        simulation.send(frames)
        simulation.advance(world.now_ms + round(1000 * wait_s))
        world.recorder.take()
        world.tap.take()
        return list(frames_in(bytes(heard)))
