"""The value tables of the frames: states, faults, warnings and refusals.

A name's position is its number for good, so add names only at the end.
"""

from .schema import Choices, Reason

MODE = Choices("mode", ("stop", "rest", "run", "home"))
STATE = Choices("state", ("unhomed", "homing", "idle", "armed", "fault", "estop", "surfacing"))
PILOTED = ("armed", "homing")  # A failsafe needs no pilot, so a missing one must not end it.
MOVING = (*PILOTED, "surfacing")  # the states in which the motors are driven
LATCHED = ("fault", "estop")  # those that only a clear ends
DRIVE = Choices("drive", ("off", "running", "easing", "homing", "probing"))
BUS = Choices("bus", ("stopped", "active", "warning", "passive", "off"))
ACTION = Choices("action", ("none", "arm", "disarm", "clear", "arm_degraded", "home", "zero"))
ORDER = Choices("order", ("none", "retry", "home_odd", "home_even", "home_one", "zero", "home_all"))
ROUTE = Choices("route", ("none", "loading", "ready", "following", "stopping", "arrived"))
LIMIT = Choices("limit", ("none", "supply", "current"))
RESET = Choices("reset", ("power_on", "hard", "watchdog", "soft"))
STORE = Choices("store", ("blank", "saved", "lost"))
REQUEST = Choices(
    "request",
    ("read", "stage", "commit", "discard", "stage_defaults", "update", "read_crash", "read_flash"),
)
REPLY = Choices("reply", ("done", "unknown", "out_of_range", "armed", "not_stored"))
PROBE = Choices("probe", ("stop", "ticket", "jog", "step", "samples", "channel", "motor", "timing"))

FAULT = Choices.explained(
    "fault",
    Reason("none", "No fault.", "Nothing."),
    Reason(
        "operator_lost",
        "No valid operator frames for 500 ms.",
        "Check the tether and the program that pilots; then clear.",
    ),
    Reason(
        "bus1_lost",
        "No broadcast on bus 1 for more than 100 ms.",
        "Check bus 1 for a cut, a flood or missing termination; then clear.",
    ),
    Reason(
        "node_stopped",
        "A node, or one of its wrists, is not driving when it should be.",
        "Read that node's status; then clear.",
    ),
    Reason(
        "bus1_off",
        "A board's bus 1 controller went bus-off. It restarts by itself.",
        "Check that board's transceiver and stub; then clear.",
    ),
    Reason(
        "bus2_lost",
        "Bus 2 fell silent during homing, or stayed silent in a swim for limits.unwatched_s.",
        "Check bus 2 for a cut or a flood; then clear. To come home, arm degraded.",
    ),
    Reason(
        "node_silent",
        "One node is not heard on bus 2 while others are, or no node on either bus for 1 s.",
        "If it comes back, read its reset cause. If not, clear and arm degraded.",
    ),
    Reason(
        "node_reset",
        "A node restarted without a power cycle, and lost its zeros.",
        "Check its supply; then clear and home, or arm degraded.",
    ),
    Reason(
        "head_reset",
        "The head restarted without a power cycle.",
        "Check its supply; then clear. The fins find their zeros as the robot arms.",
    ),
    Reason(
        "watchdog",
        "A board's tick stopped, and its watchdog restarted it.",
        "Keep the log and report it; then clear and home, or arm degraded.",
    ),
    Reason(
        "exception",
        "The firmware raised an exception in a tick, and the board restarted.",
        "Keep the log and report it; then clear and home, or arm degraded.",
    ),
    Reason(
        "motor_jam",
        "A motor would not move either way at full drive.",
        "Free the linkage, clear and arm; or clear and arm degraded.",
    ),
    Reason(
        "encoder_dead",
        "A motor's back-EMF shows motion that its encoder does not.",
        "Check the encoder's cable and the motor's constants; then clear and home.",
    ),
    Reason(
        "encoder_reversed",
        "An encoder counts against its motor's back-EMF.",
        "Swap its A and B, or change encoder_sign; then clear and home.",
    ),
    Reason(
        "overheated",
        "A motor has carried more than its rated current for too long.",
        "Look for something pressing on that joint, and let it cool; then clear.",
    ),
    Reason(
        "homing_failed",
        "The travel from stop to stop did not match the geometry.",
        "Look for an obstruction or a stiff skin, and check gear ratio and homing current.",
    ),
    Reason(
        "leak",
        "A leak probe is wet.",
        "Clear, arm degraded, and bring the robot out at once.",
    ),
    Reason(
        "battery_flat",
        "The battery is flat, or has been too weak for its load for 10 s.",
        "Clear, arm degraded and come home gently. Charge it, or fit a stronger one.",
    ),
    Reason(
        "hull_pressure",
        "The pressure across the skin is out of range, so buoyancy is changing.",
        "Clear, arm degraded and surface; check the regulator and its gas.",
    ),
    Reason(
        "too_deep",
        "The robot is deeper than its limit, or sinks so fast that it will glide past it.",
        "Clear, arm degraded and climb; check the ballast.",
    ),
    Reason(
        "zero_lost",
        "A wrist's counts stood for a pose outside its stops, or it kept meeting a stop too soon.",
        "Check its encoders, and look for an obstruction; then clear and home.",
    ),
    Reason(
        "driver_fault",
        "A motor's driver signalled a fault while that motor was on.",
        "Look for a short, a hot driver or a low supply; then clear and home.",
    ),
    Reason(
        "counts_lost",
        "A motor has turned 2 degrees in all that its encoder did not count.",
        "Check the encoder's cable; then clear and home, or arm degraded.",
    ),
    Reason(
        "depth_unknown",
        "The depth reading is frozen, and by dead reckoning the robot may be at its limit.",
        "Clear, arm degraded and climb; check the depth sensor.",
    ),
    Reason(
        "joints_lost",
        "The joints were being commanded, and then no whole command came for 500 ms.",
        "Keep commanding them, or go back to the wave first; then clear.",
    ),
)
RESULT = Choices.explained(
    "result",
    Reason("done", "The action was taken.", "Nothing."),
    Reason("unknown_action", "The firmware does not know this action.", "Update the firmware."),
    Reason(
        "wrong_state",
        "The robot's state does not allow this action.",
        "After a stop, clear. Before homing or zeroing, disarm.",
    ),
    Reason(
        "stale_arm",
        "The action was held up on its way, or dates from before a silence.",
        "Give it again.",
    ),
    Reason(
        "operator_incomplete",
        "One of the operator's three frames is missing.",
        "Send all three every 20 ms.",
    ),
    Reason("bus1_down", "The head cannot send on bus 1.", "Check bus 1."),
    Reason("node_missing", "A node is not heard on bus 2.", "Check it, or arm degraded."),
    Reason("not_homed", "A wrist has no zero.", "Home the robot, or zero it on a jig."),
    Reason(
        "node_not_ready",
        "A node does not hear bus 1, has not yet identified itself, or is still driving.",
        "Wait a moment; then check its bus 1.",
    ),
    Reason("bus2_down", "No node is heard on bus 2.", "Check bus 2, or arm degraded."),
    Reason(
        "fault_present",
        "A leak, flat battery, hull pressure or depth fault is still there.",
        "Put it right, or arm degraded.",
    ),
    Reason("firmware_differs", "A node runs other firmware than the head.", "Run eel update."),
    Reason(
        "settings_differ",
        "A node was set up for another robot than the head.",
        "Run eel update.",
    ),
    Reason(
        "settings_lost",
        "A board cannot read its stored settings, and runs on the robot file's.",
        "Write them again, or accept those with eel settings --defaults.",
    ),
    Reason("too_hot", "A motor is still near its heat limit.", "Let it cool."),
    Reason("no_such_vertebra", "The robot has no such vertebra.", "Count from 1 at the head."),
    Reason(
        "not_straight",
        "A wrist or a fin has a zero, and is over 1 degree from it.",
        "Straighten it, or home. To replace a wrong zero on a jig, switch off and on first.",
    ),
)
VERDICT = Choices.explained(
    "verdict",
    Reason("done", "The request was taken.", "Nothing."),
    Reason("finished", "The run came to its end, or was told to stop.", "Nothing."),
    Reason("unknown", "The board has no such motor or channel.", "Check the robot file."),
    Reason("lapsed", "The board heard no request for too long.", "Check the link, and try again."),
    Reason("busy", "The board is running another motor, or storing.", "Try again."),
    Reason("estop", "The robot is in an emergency stop.", "Clear it."),
    Reason("moving", "The robot is armed, homing or easing.", "Disarm it, and let its ease end."),
    Reason("bus1_lost", "The node does not hear bus 1, or has just had a fault.", "Check bus 1."),
    Reason("too_hot", "A motor of this board is near its heat limit.", "Let it cool."),
    Reason("driver_fault", "The motor's driver signals a fault.", "Check its wiring and supply."),
    Reason(
        "ran_away",
        "The angle went away from the setpoint.",
        "Jog it to check encoder_sign and drive_sign, or lower its gains.",
    ),
    Reason(
        "stalled",
        "The motor was driven, but its encoder hardly counted.",
        "Jog it to tell a stop or a jam from a dead or swapped encoder.",
    ),
)
# Each is one bit of HeadWarnings, and each of MORE_WARNINGS one of HeadMoreWarnings.
FIRST_WARNINGS = (
    Reason("battery_low", "The battery is nearly flat.", "Come home."),
    Reason(
        "bus2_down",
        "No node is heard on bus 2. They report on bus 1, and the swim has a time limit.",
        "Come home.",
    ),
    Reason(
        "depth_stuck",
        "The depth reading is frozen. Its hold is off, and the limit is kept by dead reckoning.",
        "Climb, and steer by hand.",
    ),
    Reason("heading_stuck", "The heading reading is frozen; its hold is off.", "Steer by hand."),
    Reason(
        "slowed",
        "Motors are saturated or hot, or the battery sags, so the motion is slowed.",
        "Use a gentler gait.",
    ),
    Reason("degraded", "The robot is swimming with faults overridden.", "Come home."),
)
MORE_WARNINGS = (
    Reason(
        "counts_slipping",
        "A motor has turned half a degree in all that its encoder did not count.",
        "Check the encoder's cable, and home. The signal slip of Cranks tells which wrist.",
    ),
    Reason(
        "heading_jumped",
        "The compass jumped without the gyro. The heading keeps its old north.",
        "Keep away from steel. To take the new north, disarm and turn the heading hold off.",
    ),
    Reason(
        "depth_limited",
        "The depth asked for is past the limit, or near it, so the robot holds 0.3 m above that.",
        "Ask for less, or change limits.depth_m.",
    ),
    Reason(
        "holds_waiting",
        "A hold can steer only while the robot swims, so it waits with the body straight.",
        "Give the wave a frequency and an amplitude.",
    ),
    Reason(
        "heading_not_held",
        "The heading is over 10 degrees off, and has not come nearer for 12 s.",
        "Swim faster, or look for a dead wrist or a fouled tether.",
    ),
    Reason(
        "depth_not_held",
        "The depth is over 0.25 m off, and has not come nearer for 12 s.",
        "Swim faster, or correct the ballast.",
    ),
    Reason(
        "speed_not_held",
        "The speed is over 0.05 m/s off, and has not come nearer for 12 s.",
        "Ask for less, give the wave more amplitude, or check the paddle wheel.",
    ),
    Reason(
        "route_not_held",
        "The next waypoint has not come nearer for 12 s.",
        "Swim faster than the current, or look for a wall in the way.",
    ),
    Reason(
        "route_missing",
        "The route is on, but the head has no waypoints, as after a reset. So the wave is off.",
        "Give the route, and turn it on again.",
    ),
    Reason(
        "position_unknown",
        "The route is on, but the head has lost its position in a reset. So the wave is off.",
        "Send a fix, or steer by hand.",
    ),
    Reason(
        "fixes_lost",
        "Fixes have stopped, or been wild or stale, for 12 s. The position is by dead reckoning.",
        "Check the positioning system and navigation.wild_fix_m, and keep clear of the walls.",
    ),
    Reason(
        "joints_limited",
        "A joint command is outside the joint box, or asks for too much speed or acceleration.",
        "Ask for less, or change limits. The signal is_limited of Tracking tells which wrist.",
    ),
)
WARNINGS = FIRST_WARNINGS + MORE_WARNINGS
ASK = Choices("ask", ("status", "platform", "begin", "gaps", "write", "try", "confirm", "leave"))
PHASE = Choices(
    "phase",
    (
        *("idle", "receiving", "received", "writing", "written", "to_be_tried"),
        *("on_trial", "confirmed", "bad_image", "bad_flash"),
    ),
)
CHOICES = tuple(value for value in list(globals().values()) if isinstance(value, Choices))
