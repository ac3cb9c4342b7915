"""What only the head has: the operator's link and the sensors.

The sensors take the simulator's own readings, so they have its noise and its faults.
"""

import math
from array import array

import numpy as np
from numpy.typing import NDArray

from eelbot.model.robot import Robot
from eelbot.protocol.slcan import frames_in
from eelfw.core.ports import SERIAL_BYTES

from ..jit import buffer_of
from ..world import World
from .chip import layout as at
from .chip.layout import pin_number
from .twin import Twin

_I2C = {"imu": ("B4", "B5", 0x28), "depth": ("B6", "B7", 0x76)}  # clock, data and address
_BATTERY, _HULL, _PADDLE = map(pin_number, ("B0", "B1", "C6"))
_SAMPLE_TICKS = 10
_AIR_PA = 101_325
_GRAVITY_M_S2 = 9.80665
_NED_TO_ENU = np.array([[0, 1, 0], [1, 0, 0], [0, 0, -1]])
_HIGH = 0xFFFF
_LONGEST_LINE = 32


def _axis(name: str) -> NDArray[np.float64]:
    unit: NDArray[np.float64] = np.eye(3)["xyz".index(name[1])]
    return -unit if name[0] == "-" else unit


def _rotation(roll_udeg: int, pitch_udeg: int, heading_udeg: int) -> NDArray[np.float64]:
    angles_rad = [math.radians(udeg / 1e6) for udeg in (roll_udeg, pitch_udeg, heading_udeg)]
    (cr, cp, ch), (sr, sp, sh) = map(math.cos, angles_rad), map(math.sin, angles_rad)
    return np.array(
        [
            [ch * cp, ch * sp * sr - sh * cr, ch * sp * cr + sh * sr],
            [sh * cp, sh * sp * sr + ch * cr, sh * sp * cr - ch * sr],
            [-sp, cp * sr, cp * cr],
        ]
    )


def _quaternion(rotation: NDArray[np.float64]) -> list[float]:
    """Each row is the quaternion times one of its own parts; the largest is the most exact."""
    (a, b, c), (d, e, f), (g, h, i) = rotation.tolist()
    rows = [
        [1 + a + e + i, h - f, c - g, d - b],
        [h - f, 1 + a - e - i, b + d, c + g],
        [c - g, b + d, 1 - a + e - i, f + h],
        [d - b, c + g, f + h, 1 - a - e + i],
    ]
    row = rows[max(range(4), key=lambda k: rows[k][k])]
    return [part / math.hypot(*row) for part in row]


class HeadWires:
    def __init__(
        self,
        world: World,
        robot: Robot,
        inputs: memoryview,
        outputs: memoryview,
        twin: Twin,
        i2c_rise_ns: int,
    ) -> None:
        self.unplugged: set[str] = set()  # "imu" or "depth"
        self.refusing: str | None = None  # One of them acknowledges no byte after its address.
        self.iron = 0  # These two are as in `chip/layout.py`.
        self.is_tumbled = False
        for _, data, _ in _I2C.values():
            inputs[at.LEVEL + pin_number(data)] = i2c_rise_ns
        self._world, self._robot, self._twin = world, robot, twin
        self._inputs, self._outputs = inputs, outputs
        self._serial, self._readings = world.slots[0].serial, world.slots[0].sensors
        self._arriving = inputs[at.UART_IN + 1 :].cast("B")
        self._leaving = outputs[at.UART_OUT + 1 :].cast("B")
        forward, down = _axis(robot.sensors.imu_forward), _axis(robot.sensors.imu_down)
        self._body_to_chip = np.column_stack([forward, np.cross(down, forward), down])
        self._baud = robot.boards.link_baud
        self._unsent = bytearray()
        self._unparsed = b""
        self._ticks = 0
        self._polls = False
        self._is_served = buffer_of(world, "polls").cast("q")
        self._paddle_turns = 0.0

    def before_step(self) -> None:
        self._polls = bool(self._is_served[0])
        is_heard = self._outputs[at.UART_BAUD] == self._baud
        self._inputs[at.UART_IN] = count = self._serial.rx_length if is_heard else 0
        if count:
            self._arriving[:count] = self._serial.rx[:count]
        if self._ticks % _SAMPLE_TICKS == 0:
            self._sample()
        if pulse_m := self._robot.sensors.speed_m_per_pulse:
            self._paddle_turns += abs(self._readings.speed_mm_s) * 1e-6 / pulse_m
            self._hold(_PADDLE, self._paddle_turns % 1 < 0.5)
        self._ticks += 1

    def after_step(self, violations: list[str]) -> None:
        if count := self._outputs[at.UART_OUT]:
            if self._outputs[at.UART_BAUD] == self._baud:
                self._send(self._leaving[:count].tobytes())
            elif (text := f"the link's UART does not run at {self._baud} baud") not in violations:
                violations.append(text)
        if self._polls:
            count = len(self._unsent)
            if count > SERIAL_BYTES:
                count = self._unsent.rfind(b"\r", 0, SERIAL_BYTES) + 1 or SERIAL_BYTES
            self._serial.tx_length = count
            if count:
                self._serial.tx[:count] = self._unsent[:count]
                del self._unsent[:count]

    def _send(self, data: bytes) -> None:
        """Only whole lines go on, since the simulator's operator does not join pieces."""
        lines, end, self._unparsed = (self._unparsed + data).rpartition(b"\r")
        if not self._unparsed.startswith(b"t") or len(self._unparsed) > _LONGEST_LINE:
            end, self._unparsed = end + self._unparsed, b""
        self._unsent += lines + end
        for ident, payload in frames_in(lines + end):
            self._twin.hear(ident, payload)

    def _hold(self, pin: int, share: float) -> None:
        self._inputs[at.WIRE + pin] = at.DRIVEN
        self._inputs[at.LEVEL + pin] = min(max(int(share * (_HIGH + 1)), 0), _HIGH)

    def _sample(self) -> None:
        inputs, readings, sensors = self._inputs, self._readings, self._robot.sensors
        for name, (clock, data, address) in _I2C.items():
            wire = 0 if name in self.unplugged else at.MATE + pin_number(data)
            inputs[at.WIRE + pin_number(clock)], inputs[at.LEVEL + pin_number(clock)] = (
                wire,
                address,
            )
        inputs[at.I2C_REFUSING] = _I2C[self.refusing][2] if self.refusing else 0
        inputs[at.IRON], inputs[at.IS_TUMBLED] = self.iron, self.is_tumbled
        self._hold(_BATTERY, readings.battery_adc / (_HIGH + 1))
        if sensors.hull_range_kpa:
            self._hold(
                _HULL, sensors.hull_zero_share + readings.hull_pa / sensors.hull_range_kpa / 1e3
            )
        water_pa = self._robot.water.density_kg_m3 * _GRAVITY_M_S2 * readings.depth_mm / 1000
        spin_mdeg_s = np.degrees(self._world.swimmer.spin_rad_s) * 1000
        spin_mdeg_s[2] = readings.yaw_rate_mdeg_s
        body = _rotation(readings.roll_udeg, readings.pitch_udeg, readings.heading_udeg)
        acceleration_mm_s2 = [getattr(readings, f"acceleration_{axis}_mm_s2") for axis in "xyz"]
        sensed = [
            _AIR_PA + water_pa,
            *(self._body_to_chip @ acceleration_mm_s2).tolist(),
            *(self._body_to_chip @ spin_mdeg_s).tolist(),
            *(16384 * part for part in _quaternion(_NED_TO_ENU @ body @ self._body_to_chip.T)),
        ]
        inputs[at.SENSED :] = array("i", map(round, sensed))
