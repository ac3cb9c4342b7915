"""One vertebra's joint: three motors that are always switched on and off together."""

from ..drive.guard import Guard
from ..drive.motor import Motor
from ..drive.servo import Servo
from ..settings import NodeSettings
from .kinematics import Kinematics, Pose


class Wrist:
    """`motors` are q1, q2 and q3. `index` is its place on the node, from the head aft."""

    def __init__(self, settings: NodeSettings, index: int, motors: "list[Motor]") -> None:
        self.vertebra = settings.first_vertebra + index
        self.bit = 1 << index  # in `JointHealth`
        self.first_motor = 3 * index + 1  # A node's faults count its motors from 1.
        self.motors = motors
        self.servos = [Servo(motor) for motor in motors]
        self.guards = [Guard(servo) for servo in self.servos]
        self._kinematics = Kinematics(settings)

    def aim_at(self, pose: Pose) -> None:
        self._kinematics.solve(pose)
        for q, servo in enumerate(self.servos):
            servo.target_udeg = self._kinematics.cranks_udeg[q]

    def is_in_box(self) -> bool:
        """Whether the encoders' counts stand for a pose that the stops allow."""
        q1, q2, q3 = self.motors[0], self.motors[1], self.motors[2]
        return self._kinematics.match(q1.angle_udeg, q2.angle_udeg, q3.angle_udeg)

    def engage_in_box(self) -> None:
        """Hold the pose that `is_in_box` has just found."""
        for q, servo in enumerate(self.servos):
            servo.engage(self._kinematics.cranks_udeg[q])

    def engage_in_place(self) -> None:
        for servo in self.servos:
            servo.engage(servo.motor.angle_udeg)

    def release(self) -> None:
        for servo in self.servos:
            servo.release()

    def zero(self) -> None:
        """Call the present pose straight."""
        for motor in self.motors:
            motor.set_angle(0)
