"""The buffer in which the IMU's driver and the flash store hand each other its calibration.

Both run in the main loop. It is stored once, and again only after it has been forgotten.
"""

CALIBRATION_BYTES = 22
MISSING, FORGOTTEN, UNSAVED, IN_USE = range(4)  # From UNSAVED on, `data` holds one.


class ImuCalibration:
    def __init__(self) -> None:
        self.data = bytearray(CALIBRATION_BYTES)
        self.state = MISSING
        self.may_pause = False  # The robot is still, so the chip may stop measuring for a moment.
