"""Put a scenario's faults into the hardware models. The firmware is never told."""

import math
from collections.abc import Sequence

from eelfw.core.can import codes

from ..scenario.faults import Fault
from .hardware.drivers import STEP_NS
from .world import World

_JAM_NM = 1e6


class Saboteur:
    def __init__(self, world: World) -> None:
        self._world = world
        self._friction_nm = [motor.friction_nm for motor in world.swimmer.motors]
        self._sound_charge = 0.0
        self._active: Sequence[Fault] = ()

    def impose(self, active: Sequence[Fault], begun: Sequence[Fault]) -> None:
        """Make the hardware suffer exactly the active faults, however they overlap."""
        self._active = active
        world = self._world
        for fault in begun:
            self._strike(fault)
        world.line.is_cut = bool(self._of("operator_lost"))
        world.hull.is_regulated = not self._of("hull_pressure")
        world.sensors.is_depth_stuck = bool(self._of("sensor_stuck", sensor="depth"))
        world.sensors.is_heading_stuck = bool(self._of("sensor_stuck", sensor="heading"))
        self._impose_on_battery()
        for number, bus in ((1, world.bus1), (2, world.bus2)):
            bus.is_cut = bool(self._of("bus_cut", bus=number))
            bus.loss = 1 - math.prod(1 - (f.rate or 0) for f in self._of("frame_loss", bus=number))
            bus.set_babbling(bool(self._of("babble", bus=number)), world.now_ms * STEP_NS)
        for number in range(len(world.boards)):
            self._impose_on_board(number)

    def _of(self, kind: str, **keys: object) -> list[Fault]:
        """A fault that names no node is the head's."""
        return [
            fault
            for fault in self._active
            if fault.kind == kind and all((getattr(fault, k) or 0) == v for k, v in keys.items())
        ]

    def _strike(self, fault: Fault) -> None:
        board = self._world.boards[fault.node or 0]
        if fault.kind in ("node_reset", "head_reset"):
            board.reset(codes.RESET_HARD, self._world.now_ms * STEP_NS)
        elif fault.kind == "node_hang":
            board.is_hung = not board.is_down

    def _impose_on_battery(self) -> None:
        world, battery = self._world, self._world.swimmer.battery
        is_failing = bool(self._of("low_battery"))
        if is_failing and not world.is_battery_failing:
            self._sound_charge = battery.charge
        elif world.is_battery_failing and not is_failing:
            battery.charge = self._sound_charge
        world.is_battery_failing = is_failing

    def _impose_on_board(self, number: int) -> None:
        board, motors = self._world.boards[number], self._world.swimmer.motors
        drifts = self._of("clock_drift", node=number)
        board.crystal.ppm = (drifts[-1].ppm or 0) if drifts else board.crystal.natural_ppm
        board.io.is_wet = bool(self._of("leak", node=number))
        resets = self._of("node_reset" if number else "head_reset", node=number)
        board.is_held = any(fault.for_s for fault in resets)
        board.can1.set_broken(bool(self._of("bus_off", node=number, bus=1)))
        board.can2.set_broken(bool(self._of("bus_off", node=number, bus=2)))
        drivers = board.drivers
        for m, (vertebra, motor) in enumerate(drivers.places):
            place, index = {"vertebra": vertebra, "motor": motor}, drivers.first + m
            sign = -1 if self._of("encoder_reversed", **place) else 1
            drivers.encoder_gain[m] = 0 if self._of("encoder_stuck", **place) else sign
            is_jammed = self._of("motor_jam", **place)
            motors[index].friction_nm = _JAM_NM if is_jammed else self._friction_nm[index]
