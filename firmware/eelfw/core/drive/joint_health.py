"""Which of a board's joints may be driven: a bit for each wrist, or for each fin."""

from ..can.codes import FAULT_MOTOR_JAM, FAULT_OVERHEATED


class JointHealth:
    def __init__(self, count: int) -> None:
        self.all = (1 << count) - 1
        self.homed = 0
        self.sound = self.all  # A fault takes a bit away until the operator asks for it again.

    def usable(self) -> int:
        return self.homed & self.sound

    def lose(self, bit: int, fault: int) -> None:
        self.sound &= ~bit
        if fault not in (FAULT_MOTOR_JAM, FAULT_OVERHEATED):  # These keep their counts.
            self.homed &= ~bit

    def retry(self) -> None:
        self.sound = self.all

    def begin_homing(self, bits: int) -> None:
        self.homed &= ~bits
        self.sound |= bits

    def finish_homing(self, bits: int) -> None:
        self.homed |= bits
        self.sound |= bits
