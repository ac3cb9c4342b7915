"""Attitude, yaw rate and acceleration from Bosch's BNO055, however it is mounted.

The angles come from its quaternion: its own Euler angles hold only near level.
"""

from ...core.ports import Sensors
from .i2c import I2cDevice

_ADDRESS = 0x28
_CHIP_ID = 0x00  # registers
_ACCELERATION = 0x08  # 100 to the m/s2
_GYRO = 0x14  # 16 to the degree a second
_QUATERNION = 0x20  # w, x, y, z, with 14 fraction bits
_MODE = 0x3D
_BNO055 = 0xA0
_FUSE_ALL_SENSORS = 0x0C  # the mode NDOF
_BURST_BYTES = _QUATERNION + 8 - _ACCELERATION  # It stretches the clock once for each read.
_STEP_MS = 10
_START_MS = 100
_FORWARD, _STARBOARD, _DOWN = range(3)  # the body's axes
_EAST, _NORTH, _UP = range(3)  # and the world's
_TURN_UDEG = 360_000_000


class Polar:
    """Finds a vector's angle and length by CORDIC."""

    def __init__(self) -> None:
        self.length = 0  # of the last vector
        # The arctangents of 1, 1/2 ... 1/32. Smaller angles are as good as their tangents.
        self._steps_udeg = [45000000, 26565051, 14036243, 7125016, 3576334, 1789911]

    def angle_udeg(self, y: int, x: int) -> int:
        angle = 0
        if x < 0:
            angle = _TURN_UDEG // 2 if y >= 0 else -_TURN_UDEG // 2
            x, y = -x, -y
        for i in range(18):
            step = self._steps_udeg[i] if i < len(self._steps_udeg) else 57_295_000 >> i
            if y > 0:
                x, y, angle = x + (y >> i), y - (x >> i), angle + step
            else:
                x, y, angle = x - (y >> i), y + (x >> i), angle - step
        self.length = x * 9949 >> 14  # less the method's gain
        return angle


class Bno055:
    def __init__(self, sensors: Sensors, forward: str, down: str) -> None:
        """`forward` and `down` are the chip's axes that point that way, such as "-y"."""
        x, z = "xyz".index(forward[1]), "xyz".index(down[1])
        x_sign, z_sign = int(forward[0] + "1"), int(down[0] + "1")
        self.device = I2cDevice(_ADDRESS, _BURST_BYTES)
        self._sensors = sensors
        self._axes = [x, 3 - x - z, z]  # the chip's, for each of the body's
        self._signs = [x_sign, x_sign * z_sign * (1 if (x - z) % 3 == 1 else -1), z_sign]
        self._polar = Polar()
        self._quaternion = [0] * 4
        self._is_fusing = False

    def sample(self) -> None:
        device, sensors = self.device, self._sensors
        device.expect_failure()
        if not self._is_fusing:
            self._start_fusion()
        elif device.read_registers(_ACCELERATION, _BURST_BYTES):
            device.continue_in(_STEP_MS)
            # An idle or restarted chip gives zeros, so a sound quaternion vouches for the rest.
            self._is_fusing = self._take_attitude()
            if self._is_fusing:
                sensors.yaw_rate_mdeg_s = self._along(_GYRO, _DOWN) * 1000 // 16
                for axis in range(3):
                    sensors.acceleration_mm_s2[axis] = 10 * self._along(_ACCELERATION, axis)

    def _start_fusion(self) -> None:
        device = self.device
        if device.read_registers(_CHIP_ID, 1):
            is_there = device.buffer[0] == _BNO055
            self._is_fusing = is_there and device.write_register(_MODE, _FUSE_ALL_SENSORS)
            device.continue_in(_START_MS)

    def _word(self, register: int) -> int:
        """Of the last burst."""
        data, at = self.device.buffer, register - _ACCELERATION
        word = data[at] | data[at + 1] << 8
        return word - 0x10000 if word & 0x8000 else word

    def _along(self, register: int, body_axis: int) -> int:
        return self._signs[body_axis] * self._word(register + 2 * self._axes[body_axis])

    def _take_attitude(self) -> bool:
        """False unless the quaternion's length is about 1."""
        norm_q24 = 0
        for i in range(4):
            self._quaternion[i] = word = self._word(_QUATERNION + 2 * i)
            norm_q24 += word * word >> 4
        if not 15 << 20 < norm_q24 < 17 << 20:
            return False
        sensors, polar, norm = self._sensors, self._polar, norm_q24 << 4
        starboard_down = -self._cosine(_STARBOARD, _UP, norm)
        sensors.roll_udeg = polar.angle_udeg(starboard_down, -self._cosine(_DOWN, _UP, norm))
        sensors.pitch_udeg = polar.angle_udeg(self._cosine(_FORWARD, _UP, norm), polar.length)
        forward_east = self._cosine(_FORWARD, _EAST, norm)
        heading_udeg = polar.angle_udeg(forward_east, self._cosine(_FORWARD, _NORTH, norm))
        # At rest the fusion stands still, which would pass for stuck. The accelerometer's noise
        # goes into the last millionths of a degree, and shows that the chip is alive.
        force = sensors.acceleration_mm_s2
        sensors.heading_udeg = (heading_udeg + (force[0] + force[1] + force[2]) % 101) % _TURN_UDEG
        return True

    def _cosine(self, body_axis: int, world_axis: int, norm_q28: int) -> int:
        """One entry of the quaternion's rotation matrix, with 28 fraction bits."""
        q, chip_axis = self._quaternion, self._axes[body_axis]
        if chip_axis == world_axis:
            entry = 2 * (q[0] * q[0] + q[1 + chip_axis] * q[1 + chip_axis]) - norm_q28
        else:
            twist = q[0] * q[4 - chip_axis - world_axis]
            if (world_axis - chip_axis) % 3 != 1:
                twist = -twist
            entry = 2 * (q[1 + chip_axis] * q[1 + world_axis] + twist)
        return self._signs[body_axis] * entry
