"""Move a node's wrists as its state machine says: swim, ease, home or stop."""

from ..can import codes
from ..can.messages import Gait as Broadcast
from ..can.messages import Orders
from ..fixed import ONE, div, mul, smooth_step, sqrt
from ..settings import TUNED_VERTEBRAE, NodeSettings, lengthened
from .homing import Homing
from .poses import Poses, asks_for_joints
from .safety import NodeSafety
from .wrist import Wrist

# The setpoints are straight long before these times. Holding them there stills the body, whose
# swing would bend it again, and lets all nodes go off together.
_GENTLE_BEND_UDEG = 8_000_000
_GENTLE_EASE_MS = 1850
LONGEST_EASE_MS = 3600


class Motion:
    """`broadcast` and `orders` are the last of each that the node has accepted."""

    def __init__(
        self,
        settings: NodeSettings,
        wrists: "list[Wrist]",
        safety: NodeSafety,
        broadcast: Broadcast,
        orders: Orders,
    ) -> None:
        self._wrists = wrists
        self._safety = safety
        self._broadcast = broadcast
        self._orders = orders
        self.poses = Poses(settings, len(wrists))
        self.homings = [Homing(settings, wrist, safety.health) for wrist in wrists]
        self._drive = codes.DRIVE_OFF  # the safety table's, once it has been acted on
        self._return_ms = 0  # to straight, with which a swim begins
        self._return_left_ms = 0
        self._vertebrae = settings.vertebrae
        self._ease_left_ms = 0

    def follow_broadcast(self) -> None:
        """An easing node finishes the gait that it had."""
        if self._drive == self._safety.drive == codes.DRIVE_RUNNING:
            self.poses.follow(self._broadcast)
        if not asks_for_joints(self._broadcast):  # No command may outlast a stop.
            self.poses.commands.forget()

    def homed_this_time(self) -> int:
        """A bit for each wrist that is done with the homing that is under way."""
        bits = 0
        for homing in self.homings:
            if homing.is_done():
                bits |= homing.wrist.bit
        return bits

    def step(self, shared_us: int, cut_steps: int) -> None:
        """Call every tick: check the guards, set the targets, and close the loops."""
        self.poses.listen(shared_us)
        self._check_guards()
        is_running = self._drive == self._safety.drive == codes.DRIVE_RUNNING
        if is_running and self.poses.has_lost_commands():
            self._safety.trip(codes.FAULT_JOINTS_LOST, 0)
        self._follow_safety()
        if self._drive == codes.DRIVE_HOMING:
            self._home()
        elif self._drive != codes.DRIVE_OFF:
            self._swim(shared_us)
        self._follow_safety()  # Homing may have failed, or the ease have ended.
        for wrist in self._wrists:
            wrist.locate()
            for guard in wrist.guards:
                servo = guard.servo
                servo.is_cooling = guard.should_cool(self._drive == codes.DRIVE_EASING)
                servo.is_homing = self._drive == codes.DRIVE_HOMING
                servo.cut_steps = 0 if cut_steps and guard.may_be_at_a_stop() else cut_steps
                servo.step()

    def _check_guards(self) -> None:
        for wrist in self._wrists:
            for q, guard in enumerate(wrist.guards):
                fault = guard.check()
                if fault != codes.FAULT_NONE:
                    self._lose(wrist, fault, q)

    def _lose(self, wrist: Wrist, fault: int, q: int = 0) -> None:
        """Switch a whole wrist off after a fault. One motor left on would fight the others."""
        wrist.release()
        self._safety.trip(fault, wrist.first_motor + q)

    def _follow_safety(self) -> None:
        # A start can fail, and so lead to an ease.
        while self._drive != self._safety.drive and not self._must_wait():
            if self._drive == codes.DRIVE_HOMING:
                self._end_homing()
            self._drive = self._safety.drive
            if self._drive == codes.DRIVE_RUNNING:
                self._start()
            elif self._drive == codes.DRIVE_EASING:
                self._ease()
            else:
                for wrist in self._wrists:
                    wrist.release()

    def _must_wait(self) -> bool:
        wanted = self._safety.drive
        if wanted in (codes.DRIVE_OFF, codes.DRIVE_EASING):
            return False
        is_straight = self.poses.has_faded_out() and not self._return_left_ms
        if self._drive == codes.DRIVE_EASING and not is_straight:
            return True  # To cut the ease short would step in speed.
        return not all(one.is_located() for one in self._wrists)  # One has only just gone off.

    def _start(self) -> None:
        """Begin from where the joints are, which is anywhere after a coast."""
        usable = self._safety.health.usable()
        for wrist in self._wrists:
            if usable & wrist.bit and not wrist.is_in_box:
                self._lose(wrist, codes.FAULT_ZERO_LOST)
        for wrist in self._wrists:
            if usable & wrist.bit and self._safety.drive == codes.DRIVE_RUNNING:
                wrist.engage_in_box()
        self._return_left_ms = self._return_ms = _return_time_ms(self._furthest_target_udeg())
        self.poses.begin(self._broadcast)

    def _ease(self) -> None:
        self.poses.fade_out()
        bend_udeg = (
            self._furthest_target_udeg() if self._return_left_ms else self.poses.gait.bend_udeg()
        )
        most_udeg = _GENTLE_BEND_UDEG * TUNED_VERTEBRAE // max(self._vertebrae, TUNED_VERTEBRAE)
        is_gentle = bend_udeg <= most_udeg and not self.poses.may_be_curled()
        tuned_ms = _GENTLE_EASE_MS if is_gentle else LONGEST_EASE_MS
        self._ease_left_ms = lengthened(tuned_ms, self._vertebrae)

    def _swim(self, shared_us: int) -> None:
        if self._return_left_ms:
            self._return_to_straight()
        else:
            self.poses.step(shared_us)
            for index, wrist in enumerate(self._wrists):
                if wrist.is_on() and wrist.aim_at(self.poses.pose_of(index)):
                    self.poses.note_clipped(index)
        if self._drive == codes.DRIVE_EASING:
            self._ease_left_ms -= 1
            if self._ease_left_ms <= 0:
                self._safety.finish_easing()

    def _return_to_straight(self) -> None:
        """All cranks set out from rest, and arrive together."""
        self._return_left_ms -= 1
        share = smooth_step(div(self._return_left_ms, self._return_ms))
        for wrist in self._wrists:
            wrist.aim_toward_straight(share)

    def _furthest_target_udeg(self) -> int:
        furthest_udeg = 0
        for wrist in self._wrists:
            for servo in wrist.servos:
                if servo.is_on:
                    furthest_udeg = max(furthest_udeg, abs(servo.target_udeg))
        return furthest_udeg

    def _home(self) -> None:
        for homing in self.homings:
            homing.step(self._orders)
            if homing.has_failed():
                self._lose(homing.wrist, codes.FAULT_HOMING_FAILED)

    def _end_homing(self) -> None:
        self._orders.order = codes.ORDER_NONE  # The next homing must wait for orders of its own.
        for homing in self.homings:
            homing.reset()


def _return_time_ms(distance_udeg: int) -> int:
    """This keeps a smooth step under 150 degrees a second squared, and 30 degrees a second."""
    degrees = div(distance_udeg + 1000, 1_000_000)
    return mul(200, sqrt(degrees)) + 30 * degrees // ONE
