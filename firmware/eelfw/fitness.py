"""Which of a board's mechanisms may be driven: a bit for each wrist, or for each fin."""

from .frames import FAULT_MOTOR_JAM, FAULT_OVERHEATED


class Fitness:
    def __init__(self, count: int) -> None:
        self.all = (1 << count) - 1
        self.homed = 0
        self.sound = self.all  # A fault takes a bit away until the operator asks for it again.

    def usable(self) -> int:
        return self.homed & self.sound

    def lose(self, bit: int, fault: int) -> None:
        self.sound &= ~bit
        if fault != FAULT_MOTOR_JAM and fault != FAULT_OVERHEATED:  # These keep their counts.
            self.homed &= ~bit

    def retry(self) -> None:
        self.sound = self.all

    def begin_homing(self, bits: int) -> None:
        self.homed &= ~bits
        self.sound |= bits

    def finish_homing(self, bits: int) -> None:
        self.homed |= bits
        self.sound |= bits
