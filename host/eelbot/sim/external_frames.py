"""Frames that other programs send to the simulated buses, as through an adapter on each."""

from collections import deque

from eelbot.protocol.pilot import RawFrame

from .electronics.drivers import STEP_NS
from .world import World

_QUEUE_FRAMES = 1000


class ExternalFrames:
    def __init__(self, world: World) -> None:
        self._world = world
        self._queues: dict[int, deque[RawFrame]] = {1: deque(), 2: deque()}

    @property
    def are_waiting(self) -> bool:
        return any(self._queues.values())

    def offer(self, bus: int, frame: RawFrame) -> bool:
        """False if the adapter's queue is full, and the frame is lost."""
        if len(queue := self._queues[bus]) == _QUEUE_FRAMES:
            return False
        queue.append(frame)
        return True

    def admit(self) -> None:
        """Hand the controllers what they have room for. Call every millisecond while any wait."""
        world = self._world
        for bus, queue in zip((world.bus1, world.bus2), self._queues.values(), strict=True):
            while queue and bus.has_room_for(queue[0][0]):
                bus.inject(*queue.popleft(), world.now_ms * STEP_NS)
