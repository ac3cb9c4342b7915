"""Find a wrist's zero from its stops.

Its axes are swept in terms of the cranks: roll is q3, and near enough yaw is (q1 + q2) / 2 and
pitch is (q1 - q2) / 2. The linkage is symmetric in pitch, and a parallelogram in pure yaw, so the
middles are exact once the other axes are centred. Hence the order, and the last sweep of pitch
as a check on the first.
"""

from ..can.codes import ORDER_HOME_EVEN, ORDER_HOME_ODD, ORDER_HOME_ONE
from ..drive.joint_health import JointHealth
from ..drive.stop_search import StopSearch
from ..settings import Settings
from .kinematics import Kinematics, Pose, stops_of
from .wrist import Wrist

_YAW = 0  # the axes, which are also stages
_PITCH = 1
_ROLL = 2
_RETREAT = 3
_WAITING = 4
_DONE = 5
_FAILED = 6

_UDEG_PER_MS = 30_000
_RETREAT_UDEG = 12_000_000  # to starboard, since both singular corners are at the port stop
_MOST_SWEEPS = 11  # It takes 4 if nothing disturbs it.
_MOST_SHIFT_UDEG = 1_000_000  # between two middles of pitch, for the yaw between them to count


def _spans_udeg(settings: Settings) -> "list[int]":
    """From stop to stop on each axis, as the cranks see it."""
    stops, kinematics = stops_of(settings), Kinematics(settings)
    kinematics.solve(Pose(0, stops.pitch_udeg, 0))
    q1_udeg, q2_udeg, _ = kinematics.cranks_udeg
    return [2 * stops.yaw_udeg, q1_udeg - q2_udeg, 2 * stops.roll_udeg]


class Homing:
    """Homes one wrist when the head's orders give it its turn."""

    def __init__(self, settings: Settings, wrist: Wrist, health: JointHealth) -> None:
        self.wrist = wrist
        self._health = health
        self._stage = _WAITING
        self._spans_udeg = _spans_udeg(settings)
        # Every other wrist of a turn sets out the other way, so the body snakes and cannot curl.
        self._direction = 1 if (wrist.vertebra - 1) & 2 else -1
        # A longer body is slower to give way, and disturbs more sweeps.
        extra = max(settings.vertebrae - 12, 0)
        self._search = StopSearch(_UDEG_PER_MS, 100 * extra)
        self._most_sweeps = _MOST_SWEEPS + extra
        self._goals_udeg = [0, 0, 0]  # by axis
        self._sweeps = 0
        self._is_yaw_good = False
        self._pitch_before_udeg = 0

    def is_done(self) -> bool:
        return self._stage == _DONE

    def has_failed(self) -> bool:
        return self._stage == _FAILED

    def reset(self) -> None:
        self._stage = _WAITING

    def step(self, order: int, vertebra: int) -> None:
        """Call every tick while the node is homing, with the head's last order."""
        if self._stage == _WAITING:
            self._await_turn(order, vertebra)
        elif self._stage < _WAITING and self._sweep():
            self._begin_stage(self._next_stage())

    def _await_turn(self, order: int, vertebra: int) -> None:
        wrist = self.wrist
        is_alone = order == ORDER_HOME_ONE and vertebra == wrist.vertebra
        if is_alone or order in (ORDER_HOME_ODD, ORDER_HOME_EVEN):
            wrist.engage_in_place()  # Until its turn it holds still, to be pushed against.
        if is_alone or order == (ORDER_HOME_ODD if wrist.vertebra & 1 else ORDER_HOME_EVEN):
            self._health.begin_homing(wrist.bit)
            for axis in range(3):
                self._goals_udeg[axis] = self._at_udeg(axis)
            self._stage, self._sweeps, self._is_yaw_good = _RETREAT, 0, False
            self._search.move(self._at_udeg(_YAW), self._at_udeg(_YAW) + _RETREAT_UDEG)

    def _sweep(self) -> bool:
        """Move this stage's axis on. True once the stage is over."""
        axis = _YAW if self._stage == _RETREAT else self._stage
        goals, search, servos = self._goals_udeg, self._search, self.wrist.servos
        is_over = search.step(self._at_udeg(axis))
        goals[axis] = search.middle_udeg if is_over and self._stage == axis else search.goal_udeg
        servos[0].target_udeg = goals[_YAW] + goals[_PITCH]
        servos[1].target_udeg = goals[_YAW] - goals[_PITCH]
        servos[2].target_udeg = goals[_ROLL]
        return is_over

    def _next_stage(self) -> int:
        search = self._search
        if self._stage == _RETREAT or (self._stage == _ROLL and not search.matches):
            return _ROLL
        if self._stage == _PITCH:
            shift_udeg = abs(search.middle_udeg - self._pitch_before_udeg)
            is_proven = self._is_yaw_good and search.matches and shift_udeg < _MOST_SHIFT_UDEG
            return _DONE if is_proven else _YAW
        self._is_yaw_good = self._stage == _YAW and search.matches
        self._pitch_before_udeg = self._goals_udeg[_PITCH]
        return _PITCH

    def _begin_stage(self, stage: int) -> None:
        self._stage = stage
        self._sweeps += 1
        if stage == _DONE:
            for servo in self.wrist.servos:
                servo.take_target_as_middle()
            self._health.finish_homing(self.wrist.bit)
        elif self._sweeps > self._most_sweeps:
            self._stage = _FAILED
        else:
            self._search.start(self._at_udeg(stage), self._direction, self._spans_udeg[stage])

    def _at_udeg(self, axis: int) -> int:
        motors = self.wrist.motors
        if axis == _ROLL:
            return motors[2].angle_udeg
        q1_udeg, q2_udeg = motors[0].angle_udeg, motors[1].angle_udeg
        return (q1_udeg + q2_udeg if axis == _YAW else q1_udeg - q2_udeg) // 2
