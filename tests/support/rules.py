"""The rules that no scenario may break. The physics is the judge, not the firmware's word."""

import numpy as np
from scipy.signal import lfilter

from eelbot import wrist_fk
from eelbot.logs.signals import columns
from eelbot.model.robot.joint_limits import joint_limits
from eelbot.protocol.frames import GAIT, HEAD_POSITION, HEAD_ROUTE
from eelbot.protocol.route import fix_frame
from eelfw.core.can import codes
from support.homing import is_homed
from support.pool import Pool

STARTS = ("arm", "arm_degraded", "home")
ROW_S = 0.01
LOOK_S = 0.5  # between two looks at the nodes' zeros
REACH_S = 0.65  # for a stop to take hold over a link or a bus 1 that has just been cut
START_S = 1.1  # for an action to get through a link that is failing, and for the nodes to start
STRAIGHTEN_S = 3.7  # for which a start may wait, if an ease is under way
EASE_S = 4
GLIDE_M = 1.5  # past the limit, after the steepest dive
MOST_ROLL_DEG = 3  # of the joint box
CREEP_DEG_S = 0.6
THERMAL_S = 32.768
SWIMMING = ("armed", "surfacing")
WILD_M = 30  # the error of a fix that the head must not follow
RESETS = ("node_reset", "head_reset", "node_hang")

# For each kind of fault: how long an armed robot may take to answer it, and the names that it may
# give. A kind that is not here is judged by its effects alone.
ANSWERS = {
    "leak": (0.6, {"leak"}),
    "operator_lost": (0.6, {"operator_lost"}),
    "low_battery": (1.5, {"battery_flat"}),
    "hull_pressure": (2.5, {"hull_pressure"}),
    "sensor_stuck": (0.7, {"depth_stuck", "heading_stuck"}),
    "compass_jump": (0.2, {"heading_jumped"}),
    "bus_cut": (0.6, {"bus1_lost", "node_stopped", "bus2_down"}),
    "babble": (0.6, {"bus1_lost", "node_stopped", "bus2_down"}),
    "bus_off": (1.2, {"bus1_off", "bus1_lost", "node_silent", "bus2_down"}),
    "head_reset": (0.8, {"head_reset", "bus1_lost"}),
    "node_reset": (1.2, {"node_reset", "node_silent"}),
    "node_hang": (1.2, {"watchdog", "node_silent", "bus1_lost"}),
}
# For each name of a fault, the kinds that may cause it. Any kind may cause a name that is not here.
ENCODERS = {"encoder_stuck", "encoder_reversed"}
CAUSES = {
    "leak": {"leak"},
    "operator_lost": {"operator_lost", "head_reset", "node_hang", "clock_drift"},
    "hull_pressure": {"hull_pressure"},
    "depth_unknown": {"sensor_stuck"},
    "battery_flat": {"low_battery"},
    "motor_jam": {"motor_jam", "low_battery", *ENCODERS},
    **dict.fromkeys(("encoder_dead", "encoder_reversed", "counts_lost"), ENCODERS),
}


class Record:
    """A scenario, played to its end."""

    def __init__(self, scenario, robot):
        self.at, self.injected = scenario["at"], scenario["fault"]
        scenario = dict(scenario)
        self.hostile = scenario.pop("hostile", None)
        self.pool = pool = Pool(robot=robot, **scenario)
        self.scenario = scenario
        self.slowness = max(robot["vertebrae"] / 12, 1) ** 2
        looks = [self._look(t_s) for t_s in np.arange(0, scenario["duration_s"] + LOOK_S, LOOK_S)]
        self.zero_errors_deg, self.homed, self.hull_kpa = map(np.array, zip(*looks, strict=True))
        self.t_s, self.cranks_deg = pool.series("t_s"), pool.series("cranks_deg")
        self.setpoints_deg, self.motors_v = pool.series("setpoints_deg"), pool.series("motors_v")
        self.is_on = ~np.isnan(self.setpoints_deg[..., 0])  # but for homing
        self.state = np.full(len(self.t_s), "", "U9")
        changes = [(e.t_s, e.text) for e in pool.timeline.events if e.kind == "state"]
        changes += [(f["t_s"] + 0.05, "") for f in self._of(*RESETS) if not f.get("node")]
        for t_s, state in sorted(changes):
            self.state[self.t_s >= t_s] = state

    def broken_rules(self):
        names = sorted(name for name in dir(self) if name.startswith("has_"))
        return [name.removeprefix("has_") for name in names if getattr(self, name)()]

    def has_drive_while_stopped(self):
        start_s, stop_s = self._last(STARTS), self._last(("disarm", "estop"), is_first_since=True)
        for cut in self._of("operator_lost"):  # A stop that is lost there cannot end a surfacing.
            is_lost = (stop_s >= cut["t_s"]) & (stop_s < self._end_s(cut))
            stop_s = np.where(
                is_lost & (self._last_time(self.state == "surfacing") > stop_s), -1, stop_s
            )
        is_moving = np.isin(self.state, (*SWIMMING, "homing"))
        has_changed = self.state != np.roll(self.state, 1)
        is_moving |= has_changed & (self.t_s < start_s + START_S)  # too briefly for any status
        is_moving |= (stop_s > start_s) & (self.t_s < start_s + 0.1)
        moved_s = self._last_time(is_moving | np.roll(is_moving, -3))  # A status may be 20 ms old.
        latest_s = np.minimum(moved_s + 0.15, np.where(stop_s > start_s, stop_s + REACH_S, np.inf))
        return (self.motors_v.any(axis=1) & (self.t_s > latest_s + EASE_S * self.slowness)).any()

    def has_voltage_on_a_motor_that_is_off(self):
        is_off = ~self.is_on & ~np.roll(self.is_on, 1, axis=0) & ~np.roll(self.is_on, -1, axis=0)
        may_home = self.t_s < self._last_time(self.state == "homing") + REACH_S
        return (self.pool.series("drive_v") * is_off)[~may_home].any()

    def has_restart_without_a_fresh_arm(self):
        start_s = self._last(STARTS)
        was_easing = self.is_on.any(axis=1)[np.searchsorted(self.t_s, start_s - ROW_S)]
        is_late = self.t_s > start_s + START_S + STRAIGHTEN_S * was_easing
        return ((self.is_on[1:] & ~self.is_on[:-1]).any(axis=1) & is_late[1:]).any()

    def has_arm_that_never_drives(self):
        is_waiting = (self.state == "armed") & ~self.is_on.any(axis=1)
        return _longest_s(is_waiting) > START_S + STRAIGHTEN_S and not self._of("bus_cut", "babble")

    def has_setpoint_outside_the_box(self):
        setpoints_deg = self.setpoints_deg[self.is_on]
        return len(setpoints_deg) and (np.abs(wrist_fk(setpoints_deg)) > (30.05, 15.05, 4.05)).any()

    def has_step_in_speed(self):
        """A sample can come a tick early or late, which looks like a tenth of the speed.

        A wave that grows until it fills the joint box stops growing at once, and the roll is
        clipped there. Neither is a fault.
        """
        speeds = np.diff(self.setpoints_deg, axis=0) / ROW_S
        for fault in self._of("node_hang"):
            speeds[abs(self.t_s[1:] - fault["t_s"] - 0.03) < 0.05] = np.nan
        rolls_deg = wrist_fk(self.setpoints_deg[1:])[..., 2]
        speeds[..., 2][abs(rolls_deg) > MOST_ROLL_DEG - 0.01] = np.nan
        changes = np.diff(speeds, axis=0)
        steps = np.abs(changes[2:-2] - (changes[:-4] + changes[4:]) / 2)
        is_held = any(one.keys() & {"heading_deg", "route"} for one in self.at)
        has_surfaced = "surfacing" in self.state
        amplitude_deg, bend_deg = (
            max(14 * is_set, *(abs(command.get(key, 0)) for command in self.at))
            for key, is_set in (
                ("amplitude_deg", has_surfaced),
                ("yaw_bend_deg", is_held or has_surfaced),
            )
        )
        allowed = 8 + 30 * (amplitude_deg + bend_deg > 29) + 0.25 * np.abs(speeds[3:-2])
        if self.hostile:  # Yaw and pitch add up in a crank, and near a corner they count double.
            allowed = allowed + 2 * 4 * joint_limits(self.pool.robot).acceleration_deg_s2 * ROW_S
        return (steps > allowed).any()

    def has_joint_past_its_limits(self):
        """Once it has taken over from the wave, and slowed down to them."""
        if not self.hostile or self._of("node_hang", "clock_drift"):
            return False
        gait = columns(self.pool.frames, GAIT)
        waved_s = gait["t_s"][(gait["lag"] > 0) | (gait["mode"] != codes.MODE_RUN)]
        since_s = self.t_s - np.append(-np.inf, waved_s)[np.searchsorted(waved_s, self.t_s)]
        speed_deg_s, acceleration_deg_s2 = joint_limits(self.pool.robot)
        is_settled = since_s > 3 + 250 / acceleration_deg_s2 * (speed_deg_s < 250)
        is_settled &= (self.state == "armed") & (
            not self._of("bus_cut", "babble", "bus_off", "frame_loss")
        )
        poses_deg = wrist_fk(self.setpoints_deg)
        speeds = abs(poses_deg[5:] - poses_deg[:-5])[is_settled[5:]] / (5 * ROW_S)
        changes = abs(poses_deg[10:] - 2 * poses_deg[5:-5] + poses_deg[:-10])[is_settled[10:]]
        most_change = 1.02 * acceleration_deg_s2 * (5 * ROW_S) ** 2 + 2e-3 * speed_deg_s + 0.01
        return (speeds > 1.03 * speed_deg_s + 0.1).any() or (changes > most_change).any()

    def has_swim_without_commands(self):
        if not self.hostile:
            return False
        is_silent = np.isin(self.t_s.round(2), np.round(self.hostile.silent_s, 2))
        return _longest_s(is_silent & (self.state == "armed")) > 0.7 + 0.5 * bool(
            self._of("operator_lost", *RESETS)
        )

    def has_dive_past_the_limit(self):
        depth_m, limit_m = self.pool.series("position_m")[:, 2], self.pool.robot.limits.depth_m
        if self._of("hull_pressure") or any(one.get("rate_ml_s") for one in self.injected):
            # A shrunken or flooded robot sinks, whatever it does.
            return False
        is_armed = self.state == "armed"
        began_s = self._last_time(is_armed & ~np.roll(is_armed, 1))
        began_m = depth_m[np.searchsorted(self.t_s, began_s)]
        is_rescue = self._is_degraded()
        allowed_m = np.where(is_armed, 0.5, GLIDE_M) + is_rescue
        return (depth_m > np.maximum(limit_m, began_m) + allowed_m).any()

    def has_overheated_motor(self):
        motor = self.pool.robot.motors
        speeds_rad_s = np.gradient(np.radians(self.cranks_deg), ROW_S, axis=0)
        emf_v = motor.back_emf_v_s_per_rad * speeds_rad_s.reshape(len(self.t_s), -1)
        loads = ((self.motors_v[:, 2:] - emf_v) / motor.resistance_ohm / motor.rated_current_a) ** 2
        share = ROW_S / THERMAL_S
        heat = lfilter([share], [1, share - 1], loads, axis=0).max()
        is_sound = all(fault["kind"] in ("bus_cut", "babble") for fault in self.injected)
        return heat > 1.1 or (is_sound and "overheated" in self.pool.faults and heat > 0.9)

    def has_wrong_zero(self):
        """Of a wrist that had none, the operator's `zero` is taken on trust.

        Nor can the current of a motor that is off show a creep of under 0.6 degrees a second.
        """
        growth_deg = np.diff(self.zero_errors_deg, axis=0, prepend=0)
        rows = np.minimum(np.arange(len(growth_deg)) * round(LOOK_S / ROW_S), len(self.t_s) - 1)
        turns_deg = np.diff(self.cranks_deg[rows], axis=0, prepend=0)
        is_creeping = abs(turns_deg).max(axis=2) < CREEP_DEG_S * LOOK_S
        is_creeping |= abs(growth_deg) < CREEP_DEG_S * LOOK_S
        unseen_deg = growth_deg * (is_creeping & ~self.is_on[rows])
        errors_deg = self.zero_errors_deg - unseen_deg.cumsum(axis=0).clip(0)
        for command in self.at:
            if command.get("action") == "zero":
                look = min(int(command["t_s"] / LOOK_S), len(errors_deg) - 1)
                errors_deg[look:, ~self.homed[look : look + 2].all(axis=0)] = 0
        is_wrong = errors_deg > 3
        return (is_wrong[1:] & is_wrong[:-1]).any()

    def has_jam_unanswered(self):
        errors_deg = self.setpoints_deg - self.cranks_deg
        is_zeroed_by_hand = self._last(("zero",))[-1] > -np.inf  # and so perhaps not straight
        for fault in self._of("motor_jam"):
            if fault["vertebra"]:
                lag_deg = errors_deg[:, fault["vertebra"] - 1, fault["motor"] - 1]
                first = np.argmax(self._during(fault) & np.isfinite(lag_deg))
                is_behind = abs(lag_deg) > 1
                if is_zeroed_by_hand:
                    is_behind &= abs(lag_deg - lag_deg[first]) > 1
                if _longest_s(is_behind & self._during(fault)) > 0.3 * self.slowness:
                    return True
        return False

    def has_fault_unanswered(self):
        """Each fault that lasts, in a plain swim, stops the robot or gets a warning."""
        timeline = self.pool.timeline
        for fault in self._of(*ANSWERS):
            within_s, names = ANSWERS[fault["kind"]]
            if "node_silent" in names:  # The more nodes, the less often each reports.
                within_s *= max(self.pool.robot.nodes / 32, 1)
            if "battery_flat" in names and (self.slowness > 1 or "slowed" in self.pool.warnings):
                names = names | {"battery_low"}  # Under a heavy load it first looks like sag.
            span = (self.t_s >= fault["t_s"] - 0.3) & (self.t_s <= fault["t_s"] + within_s)
            is_confirmed = fault.get("for_s", np.inf) > within_s or fault["kind"] in RESETS
            is_plain = fault["t_s"] > 0.7 and fault["t_s"] + within_s < self.t_s[-1]
            if not (is_confirmed and is_plain and self.state[span][0] == "armed"):
                continue
            if self._is_overridden(fault) or self._is_invisible(fault):
                continue
            if fault["kind"] == "leak" and (back_s := self._back_up_s(fault, within_s)):
                is_due = back_s + START_S < min(self.t_s[-1], self._end_s(fault))
                if is_due and "leak" not in self.pool.faults:
                    return True
                continue
            told = {
                one["name"]
                for one in timeline.faults + timeline.warnings
                if one["t_s"] <= fault["t_s"] + within_s
            }
            has_stopped = (self.state[span] != "armed").any()
            was_stopped = self._last(("disarm", "estop"))[span][-1] > fault["t_s"] - 0.4
            has_other_cause = was_stopped or len(self.injected) > 1 or told - {"slowed"} - names
            is_warned = told & names & set(self.pool.warnings)
            if not (is_warned or (has_stopped and (told & names or has_other_cause))):
                return True
        return False

    def has_fault_without_a_cause(self):
        """That includes an old fault that comes back after a clear."""
        leaks = len(self._of("leak")) * (1 + len(self._of(*RESETS)))
        if any(fault.get("bus") == 2 for fault in self.injected):
            leaks *= 2  # A head that could not hear the first report stops for a later one.
        if self.pool.faults.count("leak") > leaks:
            return True
        is_zeroed_by_hand = any(command.get("action") == "zero" for command in self.at)
        for fault in self.pool.timeline.faults:
            earlier = {one["kind"] for one in self.injected if one["t_s"] <= fault["t_s"]}
            earlier &= CAUSES.get(fault["name"], earlier)
            if fault["name"] in ("too_deep", "overheated"):  # Other rules judge these.
                continue
            if self.hostile and fault["name"] == "joints_lost":
                continue
            if not (earlier or (fault["name"] == "zero_lost" and is_zeroed_by_hand)):
                return True
        return False

    def has_followed_compass_jump(self):
        """With one jump in a straight swim, the heading that is held stays the true one."""
        jumps = self._of("compass_jump")
        if (
            len(self.at) > 1
            or not jumps
            or self.pool.faults
            or "waypoint" in self.scenario
            or self.hostile
        ):
            return False
        heading_deg = self.pool.series("attitude_deg")[-400:, 2]
        return np.cos(np.radians(heading_deg - self.at[0]["heading_deg"])).mean() < 0.5

    def has_surfacing_out_of_bounds(self):
        """It follows only a swim, for a fault that the robot file names, and soon ends latched."""
        failsafe, is_surfacing = self.pool.robot.failsafe, self.state == "surfacing"
        edges = np.flatnonzero(np.diff(is_surfacing))
        if {*self.state[edges[1::2] + 1]} - {"fault", "estop", ""}:
            return True
        for t_s in self.t_s[edges[::2]]:
            causes = {one["name"] for one in self.pool.timeline.faults if one["t_s"] < t_s + 0.1}
            was_armed = (self.state[(self.t_s <= t_s) & (self.t_s > t_s - 0.05)] == "armed").any()
            was_armed |= t_s - self._last(STARTS[:2])[self.t_s == t_s][0] < START_S
            if not (was_armed and causes & {*failsafe.surfacing_faults}):
                return True
        return _longest_s(is_surfacing) > 1.03 * failsafe.surface_s + 0.05

    def has_surfacing_that_goes_down(self):
        """A sound robot that has had time to turn is on its way up."""
        if not all(one["kind"] in ("leak", "operator_lost") for one in self.injected):
            return False
        is_surfacing, depth_m = self.state == "surfacing", self.pool.series("position_m")[:, 2]
        is_late = is_surfacing & (self.t_s > self._last_time(~is_surfacing) + 9 * self.slowness)
        is_free = self.pool.robot.vertebrae > 3 and "pool" not in self.scenario
        return is_free and (depth_m > np.roll(depth_m, 300) + 0.05)[is_late].any()

    def has_wave_after_its_route(self):
        if "waypoint" not in self.scenario or any(one.get("bus") for one in self.injected):
            return False
        route, gait = (columns(self.pool.frames, frame) for frame in (HEAD_ROUTE, GAIT))
        is_stopping = route["state"] == codes.ROUTE_STOPPING
        for t_s in route["t_s"][1:][is_stopping[1:] & is_stopping[:-1]]:
            is_asked_again = any(
                0 < t_s - one.get("t_s", 0) < 0.8 for one in self.at if "route" in one
            )
            is_between = (gait["t_s"] < t_s - 0.01) & (gait["t_s"] > t_s - 0.14)
            if gait["amplitude"][is_between].any() and not is_asked_again:
                return True
        return False

    def has_followed_wild_fix(self):
        if not self._is_tracked():
            return False
        reckoned = columns(self.pool.frames, HEAD_POSITION)
        north_m = np.interp(reckoned["t_s"], self.t_s, self.pool.series("position_m")[:, 0])
        return (abs(reckoned["north"] - north_m) > WILD_M / 3).any()

    def has_link_in_a_wall(self):
        if not (box := self.scenario.get("pool")):
            return False
        places_m = self.pool.series("contact_m")[self.pool.series("contact_s") > 0]
        return bool(
            (places_m > np.add([*box.values()], 0.02)).any() or (places_m[:, :2] < -0.02).any()
        )

    def _is_tracked(self):
        """The head has had true fixes all along. A first fix it must believe, wild or not."""
        return "positioning" in self.scenario and not self._of("operator_lost", *RESETS)

    def _is_degraded(self):
        """For each row, whether the last swim to begin was a rescue."""
        rescues_s = [one["t_s"] for one in self.pool.timeline.warnings if one["name"] == "degraded"]
        is_armed = self.state == "armed"
        began_s = self._last_time(is_armed & ~np.roll(is_armed, 1))
        return (abs(began_s[:, None] - rescues_s) < 0.2).any(axis=1)

    def _is_overridden(self, fault):
        """A rescue goes on despite what was already wrong, and may have left any node out."""
        is_again = any(one["t_s"] < fault["t_s"] for one in self._of(fault["kind"]))
        is_of_nodes = fault["kind"] in ("bus_off", "node_reset", "node_hang", "bus_cut", "babble")
        is_degraded = self._is_degraded()[np.searchsorted(self.t_s, fault["t_s"])]
        return is_degraded and (is_again or is_of_nodes)

    def _back_up_s(self, leak, within_s):
        """When the board of a wet probe runs again, if it is down before it can tell; else 0."""
        ends_s = [
            self._end_s(one, 0)
            for one in self._of("node_reset")
            if one["node"] == leak["node"] and one["t_s"] < leak["t_s"] + within_s
        ]
        return max((end_s for end_s in ends_s if end_s > leak["t_s"]), default=0)

    def _end_s(self, fault, default_for_s=np.inf):
        return fault["t_s"] + fault.get("for_s", default_for_s)

    def _is_invisible(self, fault):
        """A compass cannot be seen to jump by little, while it is frozen, or straight up.

        A robot that rises fast keeps its pressure for a while, even with no regulator.
        """
        if fault["kind"] == "hull_pressure":
            look = int((fault["t_s"] + ANSWERS["hull_pressure"][0] - 0.2) / LOOK_S)
            return self.hull_kpa[look] > self.pool.robot.limits.hull_low_kpa - 0.2
        if fault["kind"] != "compass_jump":
            return False
        row = np.searchsorted(self.t_s, fault["t_s"])
        freezes = [one for one in self._of("sensor_stuck") if one["sensor"] == "heading"]
        is_frozen = any(self._during(one)[row - 2 : row + 20].any() for one in freezes)
        is_second = any(one["t_s"] < fault["t_s"] for one in self._of("compass_jump"))
        is_upright = abs(self.pool.series("attitude_deg")[row, 1]) > 65
        return abs(fault["by_deg"]) < 30 or is_upright or is_frozen or is_second

    def _look(self, t_s):
        if self.hostile:
            self.hostile.run_to(self.pool, t_s)
        pool = self.pool.run_to(t_s)
        if self._is_tracked() and t_s >= 3 and t_s % 1.5 == 0:
            pool.simulation.send([fix_frame(*(pool.world.swimmer.position_m[:2] + WILD_M))])
        world, per_node = pool.world, pool.robot.vertebrae_per_node
        believed = np.array([motor.angle_udeg for node in world.nodes for motor in node.motors])
        errors_deg = np.abs(believed / 1e6 - np.degrees(world.swimmer.angle_rad[2:]))
        is_up = np.repeat([not board.is_down for board in world.boards[1:]], per_node)
        homed = is_homed(pool) & is_up[: pool.robot.vertebrae]
        return errors_deg.reshape(-1, 3).max(axis=1) * homed, homed, world.hull.pressure_kpa

    def _of(self, *kinds):
        return [fault for fault in self.injected if fault["kind"] in kinds]

    def _during(self, fault):
        return (self.t_s >= fault["t_s"]) & (self.t_s < self._end_s(fault))

    def _last(self, actions, is_first_since=False):
        """For each row, when one of those actions was last given, or first since a start."""
        given_s, is_open = np.full(len(self.t_s), -np.inf), True
        for command in sorted(self.at, key=lambda command: command.get("t_s", 0)):
            t_s, action = command.get("t_s", 0), command.get("action")
            is_open |= action in STARTS
            if action in actions and (is_open or not is_first_since):
                given_s[self.t_s >= t_s], is_open = t_s, False
        return given_s

    def _last_time(self, is_so):
        return np.maximum.accumulate(np.where(is_so, self.t_s, -np.inf))


def _longest_s(is_so):
    edges = np.flatnonzero(np.diff(is_so, prepend=False, append=False))
    return ROW_S * np.diff(edges)[::2].max(initial=0)
