"""Attitude, yaw rate and acceleration from Bosch's BNO055, however it is mounted.

The angles come from its quaternion: its own Euler angles hold only near level.
"""

from ...core.imu_calibration import CALIBRATION_BYTES, FORGOTTEN, MISSING, UNSAVED, ImuCalibration
from ...core.ports import Sensors
from .i2c import I2cDevice

_ADDRESS = 0x28
_CHIP_ID = 0x00  # registers
_ACCELERATION = 0x08  # 100 to the m/s2
_GYRO = 0x14  # 16 to the degree a second
_QUATERNION = 0x20  # w, x, y, z, with 14 fraction bits
_CALIBRATION_STATUS = 0x35  # two bits each for the fusion and the three sensors
_MODE = 0x3D
_TRIGGER = 0x3F
_OFFSETS = 0x55  # of the three sensors, and then two radii
_BNO055, _ALL_CALIBRATED, _RESTART = 0xA0, 0xFF, 0x20  # their values
_MODE_BITS, _CONFIG, _FUSE_ALL_SENSORS = 0x0F, 0x00, 0x0C  # The last is the mode NDOF.
_BURST_BYTES = _QUATERNION + 8 - _ACCELERATION  # It stretches the clock once for each read.
_STEP_MS = 10
_START_MS = 100
_PAUSE_MS = 25  # It takes 19 to enter CONFIG.
_SAMPLES_BETWEEN_ASKS = 50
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
    def __init__(
        self, sensors: Sensors, calibration: ImuCalibration, forward: str, down: str
    ) -> None:
        """`forward` and `down` are the chip's axes that point that way, such as "-y"."""
        x, z = "xyz".index(forward[1]), "xyz".index(down[1])
        x_sign, z_sign = int(forward[0] + "1"), int(down[0] + "1")
        self.device = I2cDevice(_ADDRESS, _BURST_BYTES)
        self._sensors = sensors
        self._calibration = calibration
        self._axes = [x, 3 - x - z, z]  # the chip's, for each of the body's
        self._signs = [x_sign, x_sign * z_sign * (1 if (x - z) % 3 == 1 else -1), z_sign]
        self._polar = Polar()
        self._quaternion = [0] * 4
        self._is_fusing = False
        self._is_paused = False  # so that its calibration can be read
        self._samples_to_ask = _SAMPLES_BETWEEN_ASKS  # whether it is calibrated

    def sample(self) -> None:
        calibration = self._calibration
        self.device.expect_failure()
        if calibration.state == FORGOTTEN:
            # Otherwise it would offer the same again. It may restart before it acknowledges.
            calibration.state, self._is_fusing = MISSING, False
            self.device.write_register(_TRIGGER, _RESTART)
        elif not self._is_fusing:
            self._start_fusion()
        elif calibration.state == MISSING and calibration.may_pause and not self._samples_to_ask:
            self._pause_if_calibrated()
        else:
            self._measure()

    def _measure(self) -> None:
        device, sensors = self.device, self._sensors
        self._samples_to_ask = max(self._samples_to_ask - 1, 0)
        if device.read_registers(_ACCELERATION, _BURST_BYTES):
            device.continue_in(_STEP_MS)
            # An idle or restarted chip gives zeros, so a sound quaternion vouches for the rest.
            self._is_fusing = self._take_attitude()
            if self._is_fusing:
                sensors.yaw_rate_mdeg_s = self._along(_GYRO, _DOWN) * 1000 // 16
                sensors.acceleration_x_mm_s2 = 10 * self._along(_ACCELERATION, _FORWARD)
                sensors.acceleration_y_mm_s2 = 10 * self._along(_ACCELERATION, _STARBOARD)
                sensors.acceleration_z_mm_s2 = 10 * self._along(_ACCELERATION, _DOWN)

    def _pause_if_calibrated(self) -> None:
        self._samples_to_ask = _SAMPLES_BETWEEN_ASKS
        self.device.continue_in(_STEP_MS)
        if self._holds(_CALIBRATION_STATUS, _ALL_CALIBRATED):
            self._is_fusing = False
            self._is_paused = self.device.write_register(_MODE, _CONFIG)
            self.device.continue_in(_PAUSE_MS)

    def _start_fusion(self) -> None:
        """The calibration can be read or written only in the mode CONFIG, in which the chip starts.

        If only the head has restarted, the chip is not in that mode, and keeps its own.
        """
        device, calibration = self.device, self._calibration
        was_paused, self._is_paused = self._is_paused, False
        if not (self._holds(_CHIP_ID, _BNO055) and device.read_registers(_MODE, 1)):
            return
        if device.buffer[0] & _MODE_BITS == _CONFIG:
            if calibration.state >= UNSAVED:
                if not device.write_registers(_OFFSETS, calibration.data):
                    return
            elif was_paused:
                self._read_calibration()
        self._is_fusing = device.write_register(_MODE, _FUSE_ALL_SENSORS)
        device.continue_in(_START_MS)

    def _read_calibration(self) -> None:
        """Twice, since I2C has no checksum and a wrong byte would be used at every boot."""
        data, is_same = self._calibration.data, False
        for _ in range(2):
            if not self.device.read_registers(_OFFSETS, CALIBRATION_BYTES):
                return
            is_same = True
            for at in range(CALIBRATION_BYTES):
                is_same = is_same and data[at] == self.device.buffer[at]
                data[at] = self.device.buffer[at]
        if is_same:
            self._calibration.state = UNSAVED

    def _holds(self, register: int, value: int) -> bool:
        return self.device.read_registers(register, 1) and self.device.buffer[0] == value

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
        noise = sensors.acceleration_x_mm_s2 + sensors.acceleration_y_mm_s2
        noise += sensors.acceleration_z_mm_s2
        sensors.heading_udeg = (heading_udeg + noise % 101) % _TURN_UDEG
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
