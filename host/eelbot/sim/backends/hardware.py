"""Backends for the real boards of a test rig. `realtime.CanBridge` carries their CAN frames."""

from collections.abc import Callable
from typing import Protocol

from eelfw.core.ports import MotorPort

from ..world import World
from .base import Backend

_RIGID_NM = 1e6
_STAMP_NS = 15_000  # assumed: from a frame's end to the stamp in its interrupt


class ExternalBackend(Backend):
    """A board that runs by itself, outside the simulation. Its simulated twin does nothing."""

    def tick(self) -> None:
        pass


class OwnMotorsBackend(ExternalBackend):
    """An external board with real motors. Its simulated joints are locked, to carry the rest."""

    def __init__(self, world: World, node: int) -> None:
        super().__init__(world, node)
        self.board.is_held, drivers = True, self.board.drivers
        for motor in world.swimmer.motors[drivers.first :][: drivers.count]:
            motor.friction_nm = _RIGID_NM


class TickPort(Protocol):
    def begin_tick(self, now_us: int, broadcast_us: int, motors: MotorPort) -> None: ...

    def finish_tick(self, now_us: int, motors: MotorPort) -> None: ...


class SerialBackend(Backend):
    """A node that drives simulated motors, one tick at a time over its serial port.

    `runner` is what runs the board itself: an external or a virtual backend. `flush_bus1` passes
    on the frames of bus 1, and returns when the last broadcast ended, in nanoseconds.
    """

    def __init__(self, runner: Backend, port: TickPort, flush_bus1: Callable[[], float]) -> None:
        super().__init__(runner.world, runner.node)
        self._runner, self._port, self._flush_bus1 = runner, port, flush_bus1
        self._busy_ns = -1.0  # of bus 1, at the last tick
        self._broadcast_us = 0

    def boot(self) -> None:
        self._runner.boot()

    def tick(self) -> None:
        now_us, motors = self.board.now_us, self.mcu.io.motors
        if self._busy_ns != self.world.bus1.busy_ns:  # A broadcast must arrive before this tick.
            self._busy_ns = self.world.bus1.busy_ns
            self._broadcast_us = self.board.crystal.ticks_us(self._flush_bus1() + _STAMP_NS)
        self._port.begin_tick(now_us, self._broadcast_us, motors)
        self._runner.tick()
        self._port.finish_tick(now_us, motors)
