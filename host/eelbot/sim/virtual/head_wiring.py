"""Connect a virtual head to the operator's link and to its sensors.

The sensors pass on the simulator's own readings, so they have its noise and its faults.
"""

from array import array
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from eelbot.protocol.slcan import frames_in
from eelfw.core.ports import SERIAL_BYTES

from ..constants import GRAVITY_M_S2
from ..jit import buffer_of
from ..world import World
from .chip import layout as at
from .chip.layout import pin_number

I2C_DEVICES = {"imu": ("B4", "B5", 0x28), "depth": ("B6", "B7", 0x76)}  # clock, data and address
_BATTERY, _HULL, _PADDLE = map(pin_number, ("B0", "B1", "C6"))
_SAMPLE_TICKS = 10
_AIR_PA = 101_325
_NED_TO_ENU = np.array([[0, 1, 0], [1, 0, 0], [0, 0, -1]])
_LONGEST_LINE = 32


def _axis(name: str) -> NDArray[np.float64]:
    unit: NDArray[np.float64] = np.eye(3)["xyz".index(name[1])]
    return -unit if name[0] == "-" else unit


class HeadWiring:
    def __init__(
        self,
        world: World,
        inputs: memoryview,
        outputs: memoryview,
        on_sent: Callable[[int, bytes], None],
    ) -> None:
        for clock, data, address in I2C_DEVICES.values():
            inputs[at.WIRE + pin_number(clock)] = at.MATE + pin_number(data)
            inputs[at.LEVEL + pin_number(clock)] = address
        self._world, self._on_sent = world, on_sent
        self._robot = robot = world.robot
        self._inputs, self._outputs = inputs, outputs
        self._serial, self._readings = world.mcus[0].serial, world.mcus[0].sensors
        self._arriving = inputs[at.UART_IN + 1 :].cast("B")
        self._leaving = outputs[at.UART_OUT + 1 :].cast("B")
        forward, down = _axis(robot.sensors.imu_forward), _axis(robot.sensors.imu_down)
        self._body_to_chip = np.column_stack([forward, np.cross(down, forward), down])
        self._baud = robot.boards.link_baud
        self._unsent = bytearray()
        self._unparsed = b""
        self._ticks = 0
        self._transmits = buffer_of(world, "transmits").cast("q")
        self._paddle_turns = 0.0

    def before_step(self) -> None:
        is_baud_right = self._outputs[at.UART_BAUD] == self._baud
        self._inputs[at.UART_IN] = count = self._serial.rx_length if is_baud_right else 0
        if count:
            self._arriving[:count] = self._serial.rx[:count]
        if self._ticks % _SAMPLE_TICKS == 0:
            self._sample()
        if pulse_m := self._robot.sensors.speed_m_per_pulse:
            self._paddle_turns += abs(self._readings.speed_mm_s) * 1e-6 / pulse_m
            self._set_level(_PADDLE, self._paddle_turns % 1 < 0.5)
        self._ticks += 1

    def after_step(self, violations: list[str]) -> None:
        if count := self._outputs[at.UART_OUT]:
            if self._outputs[at.UART_BAUD] == self._baud:
                self._send(self._leaving[:count].tobytes())
            elif (text := f"the link's UART does not run at {self._baud} baud") not in violations:
                violations.append(text)
        if self._transmits[0]:
            count = len(self._unsent)
            if count > SERIAL_BYTES:
                count = self._unsent.rfind(b"\r", 0, SERIAL_BYTES) + 1 or SERIAL_BYTES
            self._serial.tx_length = count
            if count:
                self._serial.tx[:count] = self._unsent[:count]
                del self._unsent[:count]

    def _send(self, data: bytes) -> None:
        """Pass on only whole lines, since the simulator's operator does not join pieces."""
        lines, end, self._unparsed = (self._unparsed + data).rpartition(b"\r")
        if not self._unparsed.startswith(b"t") or len(self._unparsed) > _LONGEST_LINE:
            end, self._unparsed = end + self._unparsed, b""
        self._unsent += lines + end
        for ident, payload in frames_in(lines + end):
            self._on_sent(ident, payload)

    def _set_level(self, pin: int, share: float) -> None:
        self._inputs[at.WIRE + pin] = at.DRIVEN
        self._inputs[at.LEVEL + pin] = min(max(int(share * (at.FULL_LEVEL + 1)), 0), at.FULL_LEVEL)

    def _sample(self) -> None:
        inputs, readings, sensors = self._inputs, self._readings, self._robot.sensors
        self._set_level(_BATTERY, readings.battery_adc / (at.FULL_LEVEL + 1))
        if sensors.hull_range_kpa:
            share = readings.hull_pa / sensors.hull_range_kpa / 1e3
            self._set_level(_HULL, sensors.hull_zero_share + share)
        water_pa = self._robot.water.density_kg_m3 * GRAVITY_M_S2 * readings.depth_mm / 1000
        spin_mdeg_s = np.degrees(self._world.swimmer.spin_rad_s) * 1000
        spin_mdeg_s[2] = readings.yaw_rate_mdeg_s
        angles_udeg = np.array([readings.roll_udeg, readings.pitch_udeg, readings.heading_udeg])
        body = Rotation.from_euler("xyz", angles_udeg / 1e6, degrees=True).as_matrix()
        x, y, z, w = Rotation.from_matrix(_NED_TO_ENU @ body @ self._body_to_chip.T).as_quat()
        acceleration_mm_s2 = [getattr(readings, f"acceleration_{axis}_mm_s2") for axis in "xyz"]
        sensed = [
            _AIR_PA + water_pa,
            *(self._body_to_chip @ acceleration_mm_s2).tolist(),
            *(self._body_to_chip @ spin_mdeg_s).tolist(),
            *(16384 * part for part in (w, x, y, z)),
        ]
        inputs[at.SENSED :] = array("i", map(round, sensed))
