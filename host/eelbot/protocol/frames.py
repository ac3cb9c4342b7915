"""Every frame, defined once. `make generate` writes the DBC and the firmware's tables from here.

docs/reference/protocol.md has the identifier plan and the rules of each bus.
"""

import dataclasses

from .choices import (
    ACTION,
    BUS,
    DRIVE,
    FAULT,
    FIRST_WARNINGS,
    LIMIT,
    MODE,
    MORE_WARNINGS,
    ORDER,
    PROBE,
    REPLY,
    REQUEST,
    RESET,
    RESULT,
    ROUTE,
    STATE,
    STORE,
    VERDICT,
)
from .schema import FrameType, Reason, Signal
from .update_frames import UPDATE_FRAMES

MAX_VERTEBRAE = 48


def numbers_of(frame: FrameType) -> range:
    """The numbers that are added to a frame's identifier on the longest robot, or just 0."""
    most = MAX_VERTEBRAE // 2 if frame.each == "pair" else MAX_VERTEBRAE
    return range(frame.each != "board", most + 1) if frame.each else range(1)


def _angle(name: str, bits: int, comment: str, step_deg: float) -> Signal:
    return Signal(name, bits, comment, step_deg, "deg", signed=True)


def _place(bits: int, step_m: float, comment: str) -> list[Signal]:
    return [Signal(name, bits, comment, step_m, "m", signed=True) for name in ("north", "east")]


def _each_motor(name: str, bits: int, comment: str, step: float, unit: str) -> list[Signal]:
    return [
        Signal(f"q{m}{name}", bits, f"Motor {m}: {comment}", step, unit, signed=True)
        for m in (1, 2, 3)
    ]


_SHAPE = (
    Signal("frequency", 8, "Wave frequency; negative swims astern.", 0.0125, "Hz", signed=True),
    Signal("amplitude", 6, "Yaw amplitude at the tail; astern, at the head.", 0.5, "deg"),
    Signal("taper", 3, "Share of that amplitude at the other end.", 1 / 7),
    Signal("lag", 6, "Phase lag per vertebra: 360 / wavelength.", 1.5, "deg"),
    _angle("yaw_bend", 7, "Yaw added to every joint; positive turns to starboard.", 0.25),
    _angle("pitch_bend", 7, "Pitch of every joint; positive climbs.", 0.125),
    _angle("twist", 4, "Twist of every joint.", 0.5),
)
_SAMPLE = Signal("sample", 9, "The head's uptime when this was sampled, modulo 512.", unit="ms")
_CRC = Signal("crc", 16, "CRC-16/CCITT-FALSE of the identifier (low byte first) and the rest.")
_GUARD = (
    _CRC,
    Signal("counter", 6, "Rises by 1 to 31 from one frame of this identifier to the next."),
)
_SPEED = Signal("speed", 8, "To hold, through the water.", 0.01, "m/s")
_FAULT_MOTOR = Signal("fault_motor", 3, "The board's motor that it concerns, from 1; else 0.")
_BUS_HEALTH = (
    Signal("bus1_state", 3, "State of the bus 1 controller.", choices=BUS),
    Signal("bus2_state", 3, "State of the bus 2 controller.", choices=BUS),
    Signal("bus1_errors", 5, "The larger of bus 1's two CAN error counters.", 8),
    Signal("bus2_errors", 5, "The larger of bus 2's two CAN error counters.", 8),
    Signal("overruns", 4, "Frames lost to a full receive FIFO on either bus, modulo 16."),
)

ESTOP = FrameType(
    "Estop",
    0x000,
    "Operator",
    ("Head", "Nodes"),
    0,
    "Emergency stop, on either bus or the link. Any payload. The head repeats it on bus 2.",
)
GAIT = FrameType(
    "Gait",
    0x010,
    "Head",
    ("Nodes",),
    10,
    "On bus 1: the gait, and the time at which its phase holds.",
    (
        Signal("time", 8, "The head's uptime as it sends this, modulo 2560.", 10, "ms"),
        Signal("phase", 13, "Phase of the wave at that time. Exact.", 0.045, "deg", top=7999),
        *_SHAPE,
        Signal("mode", 2, "A node starts only on seeing rest change to run.", choices=MODE),
    ),
)
ORDERS = FrameType(
    "Orders",
    0x020,
    "Head",
    ("Nodes",),
    40,
    "What the nodes need to know beyond the mode, on bus 2.",
    (
        _CRC,
        Signal("order", 4, "retry: drive wrists that had a fault again.", choices=ORDER),
        Signal("vertebra", 6, "The one to home or zero; 0 is all."),
        Signal("clears", 4, "Counts the operator's clears, modulo 16."),
        Signal("leg", 2, "Counts the legs of homing from 1, modulo 4."),
    ),
    offset_ms=36,
)
HEAD_CURRENT_CUT = FrameType(
    "HeadCurrentCut",
    0x021,
    "Head",
    ("Nodes",),
    40,
    "On bus 2, only while the battery cannot carry the wrists' full current.",
    (_CRC, Signal("cut", 5, "How much of their current limit they give up, in 32nds; at most 28.")),
    offset_ms=29,
)

OPERATOR_GAIT = FrameType(
    "OperatorGait", 0x080, "Operator", ("Head",), 20, "The gait to swim.", (*_GUARD, *_SHAPE)
)
OPERATOR_STEERING = FrameType(
    "OperatorSteering",
    0x081,
    "Operator",
    ("Head",),
    20,
    "The fins (port at pitch + roll, starboard at pitch - roll) and the holds.",
    (
        *_GUARD,
        _angle("fin_pitch", 8, "Both fins; positive lifts the nose.", 0.25),
        _angle("fin_roll", 8, "The fins opposed; positive rolls to starboard.", 0.25),
        Signal("holds_heading", 1, "1: the head sets the yaw bend, and levels the roll."),
        Signal("heading", 11, "To hold; clockwise from north.", 0.25, "deg", top=1440),
        Signal("holds_depth", 1, "1: the head sets the fins and the pitch bend."),
        Signal("depth", 13, "To hold.", 0.01, "m"),
    ),
)
OPERATOR_ACTION = FrameType(
    "OperatorAction",
    0x082,
    "Operator",
    ("Head",),
    20,
    "An action, repeated until HeadStatus shows its number; none between actions.",
    (
        *_GUARD,
        Signal("action", 4, "What to do, once.", choices=ACTION),
        Signal("number", 6, "Differs from the number last acknowledged."),
        Signal("vertebra", 6, "The one to home or zero; 0 is all."),
        Signal("is_timed", 1, "1: refuse to start if `heard` is over a second ago."),
        Signal("heard", 17, "The head's uptime as last heard, modulo 524,288.", 4, "ms"),
    ),
)
OPERATOR_GAIT_EXTRAS = FrameType(
    "OperatorGaitExtras",
    0x083,
    "Operator",
    ("Nodes",),
    20,
    "Gait parameters for which Gait has no room. It is sent only once it has any.",
    (
        *_GUARD,
        # A new gait parameter goes here.
    ),
    least_length=8,
)
OPERATOR_GUIDANCE = FrameType(
    "OperatorGuidance",
    0x084,
    "Operator",
    ("Head",),
    20,
    "The route, the speed hold and the joints. While one is on, this must keep coming.",
    (
        *_GUARD,
        Signal("route", 1, "1: follow the waypoints, and come to rest after the last."),
        Signal("holds_speed", 1, "1: the head sets the wave's frequency."),
        _SPEED,
        Signal("joints", 1, "1: follow joint commands, in place of the wave."),
    ),
    least_length=5,
)
_EXTRAS = (OPERATOR_GAIT_EXTRAS,) if OPERATOR_GAIT_EXTRAS.signals != _GUARD else ()
STICK_FRAMES = (OPERATOR_GAIT, OPERATOR_STEERING, *_EXTRAS, OPERATOR_GUIDANCE)
# Those that an operator always sends.
OPERATOR_FRAMES = (OPERATOR_GAIT, OPERATOR_STEERING, OPERATOR_ACTION, *_EXTRAS)

_EDITION = Signal("edition", 4, "Numbers the route; a head that has just booted has 0.")
OPERATOR_ROUTE = FrameType(
    "OperatorRoute",
    0x085,
    "Operator",
    ("Head",),
    0,
    "Begins a route of a new edition. Repeat it and its waypoints until HeadRoute has them.",
    (
        _CRC,
        _EDITION,
        Signal("waypoints", 7, "How many it has, up to 64.", top=64),
        Signal("is_launch", 1, "1: the head is at this place now, unless fixes say otherwise."),
        *_place(18, 0.01, "Of the launch."),
    ),
)
OPERATOR_WAYPOINT = FrameType(
    "OperatorWaypoint",
    0x086,
    "Operator",
    ("Head",),
    0,
    "One waypoint of the route that is being loaded.",
    (
        _CRC,
        Signal("index", 6, "From 0."),
        Signal("parity", 1, "The lowest bit of the route's edition."),
        *_place(15, 0.05, "Of the waypoint."),
        Signal("depth", 11, "To hold on the way there.", 0.05, "m"),
    ),
)
FIX = FrameType(
    "Fix",
    0x087,
    "Operator",
    ("Head",),
    0,
    "The head's position, measured from outside. Any program may send it, piloting or not.",
    (
        _CRC,
        *_place(18, 0.01, "Of the middle of the head."),
        Signal("is_timed", 1, "1: `taken` is given. 0: the fix counts as taken when it arrives."),
        Signal("taken", 11, "The head's uptime at the measurement, modulo 65,536.", 32, "ms"),
    ),
)

_SET = Signal("set", 4, "Numbers the command, which has one such frame for each pair of vertebrae.")
OPERATOR_JOINTS = FrameType(
    "OperatorJoints",
    0x380,
    "Operator",
    ("Head",),
    0,
    "The joint angles of two vertebrae; pair 1 is vertebrae 1 and 2. Send all pairs, in order.",
    (
        _SET,
        *(
            _angle(f"{which}_{axis}", bits, f"Of the {which} one.", step_deg)
            for which in ("front", "rear")
            for axis, bits, step_deg in (
                ("yaw", 11, 0.05),
                ("pitch", 10, 0.0625),
                ("roll", 9, 0.05),
            )
        ),
    ),
    "pair",
)
OPERATOR_JOINTS_END = FrameType(
    "OperatorJointsEnd",
    0x3BF,
    "Operator",
    ("Head",),
    0,
    "Ends a joint command, vouches for its frames, and says when it is due.",
    (
        _CRC,
        _SET,
        Signal("check", 16, "The same CRC of each of its frames in turn: identifier, then data."),
        Signal("sent", 12, "The operator's own clock, modulo 4096.", unit="ms"),
        Signal("lead", 8, "How long after that the joints should be there.", unit="ms"),
    ),
)
JOINTS = dataclasses.replace(
    OPERATOR_JOINTS,
    name="Joints",
    ident=0x3C0,
    sender="Head",
    receivers=("Nodes",),
    comment="On bus 1: an OperatorJoints, passed on. It counts only once its JointsDue has come.",
)
JOINTS_DUE = FrameType(
    "JointsDue",
    0x3FF,
    "Head",
    ("Nodes",),
    0,
    "On bus 1: when the joints should reach the command that has just been sent.",
    (
        _SET,
        Signal("time", 12, "The head's uptime then, modulo 2560.", unit="ms", top=2559),
        Signal(
            "share", 8, "Of their limits that they may use; less while slowed.", 1 / 128, top=128
        ),
    ),
)


def _head(
    name: str, ident: int, cycle_ms: int, offset_ms: int, comment: str, *signals: Signal
) -> FrameType:
    receivers = ("Operator",)
    return FrameType(
        name, ident, "Head", receivers, cycle_ms, comment, signals, offset_ms=offset_ms
    )


HEAD_STATUS = _head(
    "HeadStatus",
    0x0C0,
    20,
    0,
    "The robot's state, and the answer to the last action.",
    Signal("uptime", 29, "Since boot; wraps after 6.2 days.", unit="ms", top=209715 * 2560 - 1),
    Signal("state", 3, "State of the robot.", choices=STATE),
    Signal("fault", 6, "The first fault since the last clear.", choices=FAULT),
    Signal("fault_node", 6, "The node that the fault concerns; 0 is the head."),
    _FAULT_MOTOR,
    Signal("action_number", 6, "Number of the last action taken or refused."),
    Signal("action_result", 5, "Done, or why it was refused.", choices=RESULT),
    Signal("action_node", 6, "The node that the refusal concerns; 0 is the head."),
)
HEAD_ATTITUDE = _head(
    "HeadAttitude",
    0x0C1,
    20,
    3,
    "The head's attitude, as Rz(heading) Ry(pitch) Rx(roll) in north-east-down axes.",
    _SAMPLE,
    _angle("roll", 13, "Positive lowers the starboard side.", 0.05),
    _angle("pitch", 12, "Positive lifts the nose.", 0.05),
    Signal("heading", 13, "Clockwise from north.", 0.05, "deg", top=7200),
    Signal("yaw_rate", 13, "About the head's z axis.", 0.1, "deg/s", signed=True),
)
HEAD_ACCELERATION = _head(
    "HeadAcceleration",
    0x0C2,
    20,
    6,
    "The head's accelerometer. Level and at rest it reads 0, 0, -9.81.",
    _SAMPLE,
    Signal("x", 14, "Forward.", 0.005, "m/s2", signed=True),
    Signal("y", 14, "To starboard.", 0.005, "m/s2", signed=True),
    Signal("z", 14, "Down.", 0.005, "m/s2", signed=True),
)
HEAD_WATER = _head(
    "HeadWater",
    0x0C3,
    20,
    11,
    "What the head senses of the water.",
    _SAMPLE,
    Signal("depth", 18, "Below the surface.", 0.001, "m", signed=True),
    Signal("speed", 14, "Along the head's axis; negative astern.", 0.001, "m/s", signed=True),
    Signal("hull_pressure", 14, "Inside less outside.", 0.01, "kPa", signed=True),
)
HEAD_FINS = _head(
    "HeadFins",
    0x0C4,
    40,
    14,
    "The fins as measured.",
    _SAMPLE,
    _angle("port", 13, "Positive lifts the nose.", 0.025),
    _angle("starboard", 13, "Positive lifts the nose.", 0.025),
    Signal("port_current", 11, "Positive raises the angle.", 0.002, "A", signed=True),
    Signal("starboard_current", 11, "Positive raises the angle.", 0.002, "A", signed=True),
    Signal("drive", 3, "State of the fins' motors.", choices=DRIVE),
    Signal("homed", 2, "A bit for each fin that has a zero: 1 port, 2 starboard."),
)
HEAD_BATTERY = _head(
    "HeadBattery",
    0x0C5,
    40,
    34,
    "The battery, which feeds the motors and the boards.",
    _SAMPLE,
    Signal("voltage", 13, "At the terminals.", 0.01, "V"),
    Signal("current", 14, "Drawn.", 0.005, "A"),
)
HEAD_BUSES = _head(
    "HeadBuses",
    0x0C6,
    160,
    17,
    "The head's view of both buses and the link.",
    _SAMPLE,
    *_BUS_HEALTH,
    Signal("bus1_cancelled", 8, "Gait frames that could not be sent in time, modulo 256."),
    Signal("link_dropped", 10, "Frames not passed up for lack of room, modulo 1024."),
    Signal("link_rejected", 8, "Bad lines and bad operator frames, modulo 256."),
)


def _flags(warnings: tuple[Reason, ...]) -> list[Signal]:
    return [Signal(warning.name, 1, f"{warning.cause} {warning.remedy}") for warning in warnings]


HEAD_WARNINGS = _head(
    "HeadWarnings",
    0x0C7,
    40,
    16,
    "What is wrong now, latched or not, and which holds are at work.",
    _SAMPLE,
    *_flags(FIRST_WARNINGS),
    Signal("leak", 1, "A leak probe is wet."),
    Signal("battery_flat", 1, "The battery is below its lowest voltage."),
    Signal("hull_pressure", 1, "The pressure across the skin is out of range."),
    Signal("too_deep", 1, "The robot is deeper than its limit."),
    Signal("holds_heading", 1, "The heading hold is at work."),
    Signal("holds_depth", 1, "The depth hold is at work."),
)
HEAD_ROBOT = _head(
    "HeadRobot",
    0x0C9,
    160,
    57,
    "Which robot file the head was built from.",
    Signal("fixed", 24, "Digest of the keys that only a new build can change."),
    Signal("adjustable", 24, "Digest of the keys that a stored setting can override."),
)
HEAD_MORE_WARNINGS = _head(
    "HeadMoreWarnings", 0x0C8, 80, 38, "What else is wrong now.", _SAMPLE, *_flags(MORE_WARNINGS)
)
HEAD_MORE_WARNINGS = dataclasses.replace(HEAD_MORE_WARNINGS, least_length=4)
HEAD_POSITION = _head(
    "HeadPosition",
    0x0D0,
    80,
    78,
    "Where the head reckons that it is, and the current that its fixes have shown.",
    _SAMPLE,
    *_place(19, 0.01, "Of the middle of the head."),
    Signal("current_north", 8, "The water's velocity.", 0.01, "m/s", signed=True),
    Signal("current_east", 8, "The water's velocity.", 0.01, "m/s", signed=True),
    Signal("is_known", 1, "0 after a reset, until a fix or a launch is given."),
)
HEAD_ROUTE = _head(
    "HeadRoute",
    0x0D1,
    160,
    37,
    "The route that the head has, and how far it has come.",
    _SAMPLE,
    Signal("state", 3, "State of the route.", choices=ROUTE),
    _EDITION,
    Signal("waypoints", 7, "How many it has.", top=64),
    Signal("reached", 7, "How many of them lie behind.", top=64),
    *_place(15, 0.05, "Of the next waypoint, or the last."),
    Signal("fixes_ignored", 4, "Wild and stale fixes, modulo 16."),
)
HEAD_HOLDS = _head(
    "HeadHolds",
    0x0D2,
    160,
    117,
    "The targets of the holds that are at work: the operator's, or those of the route.",
    _SAMPLE,
    Signal("holds_heading", 1, "1 while that hold steers."),
    Signal("heading", 11, "To hold; clockwise from north.", 0.25, "deg", top=1440),
    Signal("holds_depth", 1, "1 while that hold steers."),
    Signal("depth", 13, "To hold.", 0.01, "m"),
    Signal("holds_speed", 1, "1 while that hold sets the wave's frequency."),
    _SPEED,
)
WARNING_FRAMES = (HEAD_WARNINGS, HEAD_MORE_WARNINGS)
# The head sends these just as its drivers fill them in. A new sensor's frame goes here.
SENSOR_FRAMES = (HEAD_ACCELERATION,)


def _node(
    name: str, ident: int, each: str, cycle_ms: int, comment: str, *signals: Signal
) -> FrameType:
    return FrameType(name, ident, "Nodes", ("Head", "Operator"), cycle_ms, comment, signals, each)


NODE_STATUS = _node(
    "NodeStatus",
    0x100,
    "node",
    40,
    "A node's state and its view of both buses.",
    _SAMPLE,
    Signal("drive", 3, "State of its motors.", choices=DRIVE),
    Signal("fault", 5, "Its first fault since the last clear or start.", choices=FAULT),
    _FAULT_MOTOR,
    Signal("homed", 2, "A bit for each wrist that has a zero: 1 the front one, 2 the rear."),
    Signal("sound", 2, "Likewise: no fault since the last full arm or homing."),
    Signal("swept", 2, "Likewise: done with the homing that is under way."),
    Signal("locked", 1, "1 while it hears bus 1 and its clock follows the head's."),
    Signal("wet", 1, "Its leak probe."),
    Signal("strain", 4, "Share of the last quarter second with a drive clipped.", 1 / 15),
    Signal("heat", 4, "Of its hottest motor; 1 is the limit.", 1 / 15),
    *_BUS_HEALTH,
    Signal("bus1_missed", 8, "Gait frames that never arrived, modulo 256."),
)
NODE_DISTRESS = dataclasses.replace(
    NODE_STATUS,
    name="NodeDistress",
    ident=0x180,
    cycle_ms=160,
    comment="A node's status on bus 1, only while it does not hear bus 2.",
)
IDENTITY = _node(
    "Identity",
    0x140,
    "board",
    160,
    "What a board runs, and what it remembers. A node sends it in place of Tracking while off.",
    Signal("firmware", 16, "Digest of its firmware's files."),
    Signal("robot", 16, "Digest of the settings that all boards must share."),
    Signal("store", 2, "State of its stored settings.", choices=STORE),
    Signal("reset", 2, "Why it last started.", choices=RESET),
    Signal("stored_fault", 6, "The last first cause; it outlives a power cycle.", choices=FAULT),
    Signal("stored_node", 6, "The node that it concerned; 0 is the head."),
    Signal("stored_motor", 3, "That node's motor, from 1; else 0."),
    Signal("stored_reset", 2, "Why this board had last started, at that time.", choices=RESET),
    Signal("supply", 9, "Its motors' supply.", 0.125, "V"),
)
IDENTITY = dataclasses.replace(IDENTITY, node_cycle_ms=80, offset_ms=97)
CRANKS = _node(
    "Cranks",
    0x200,
    "vertebra",
    40,
    "A wrist's measured crank angles: q1 dorsal, q2 ventral, q3 roll.",
    _SAMPLE,
    *_each_motor("", 16, "crank angle.", 0.005, "deg"),
    Signal("slip", 5, "The most that one of them has turned uncounted since its zero.", 0.1, "deg"),
    Signal("leg", 2, "The last leg of homing that it has finished, as Orders counts them."),
)
EFFORT = _node(
    "Effort",
    0x240,
    "vertebra",
    80,
    "What a wrist's motors draw. Positive values raise the crank angle.",
    _SAMPLE,
    *_each_motor("_current", 10, "measured current.", 0.004, "A"),
    *_each_motor("_voltage", 8, "applied voltage.", 0.4, "V"),
)
TRACKING = _node(
    "Tracking",
    0x280,
    "vertebra",
    80,
    "How well a wrist follows its setpoints, and what holds it back.",
    _SAMPLE,
    *_each_motor("_error", 16, "setpoint less angle; 0 while off.", 0.002, "deg"),
    *(Signal(f"q{m}_limit", 2, f"Motor {m}: what clips it.", choices=LIMIT) for m in (1, 2, 3)),
    Signal("is_limited", 1, "1 if a joint command has been limited since the last report."),
)

PROBE_REQUEST = FrameType(
    "ProbeRequest",
    0x2C0,
    "Operator",
    ("Head", "Nodes"),
    0,
    "For bring-up: run one motor, or read a board's raw inputs.",
    (
        _CRC,
        Signal("number", 6, "Comes back in the reply."),
        Signal("probe", 3, "What to do. Repeat jog or step to keep it going.", choices=PROBE),
        Signal(
            "motor",
            3,
            "jog, step and motor: the board's motor, from 1. "
            "ticket: 1, 2 or 3 gives kp, ki or kd for its step, as 512 * value + amount.",
        ),
        Signal("ticket", 12, "For jog and step: as the board has just given it."),
        Signal(
            "value",
            14,
            "jog: mA. step: millidegrees. samples: the first. channel: which. timing: 1 resets.",
            signed=True,
        ),
        Signal("amount", 9, "For step and samples: how many samples."),
    ),
    "board",
)
PROBE_REPLY = _node(
    "ProbeReply",
    0x300,
    "board",
    0,
    "The answer to a ProbeRequest.",
    _CRC,
    Signal("number", 6, "Of the request."),
    Signal("verdict", 4, "Done, why not, or how the ticket's run ended.", choices=VERDICT),
    Signal("is_homed", 1, "For motor: 1 if its angle counts from a zero."),
    Signal(
        "value",
        24,
        "ticket: it. samples: their count. channel: counts. motor: millidegrees. "
        "timing: the longest tick in us.",
        signed=True,
    ),
    Signal(
        "extra",
        12,
        "channel: the 12-bit ADC less 2048. motor: mA. timing: the clock's last error in us. "
        "ticket: a bit for each gain that it has been given.",
        signed=True,
    ),
)
PROBE_SAMPLE = _node(
    "ProbeSample",
    0x340,
    "board",
    0,
    "One millisecond of the last step. Angles count from where it began.",
    _CRC,
    Signal("index", 9, "Milliseconds into the capture."),
    _angle("setpoint", 11, "What the loop was asked for.", 0.005),
    _angle("position", 16, "Measured.", 0.001),
    Signal("current", 12, "Measured.", 0.001, "A", signed=True),
)

_SETTING = (
    Signal("key", 6, "The setting's place in the firmware's table."),
    Signal("motor", 3, "For a motor's setting, the board's motor from 1; else 0."),
    Signal("value", 24, "In the unit that ends the setting's name.", signed=True),
)
SETTING_REQUEST = FrameType(
    "SettingRequest",
    0x400,
    "Operator",
    ("Head", "Nodes"),
    0,
    "Read a setting, or stage changes and commit them all at once.",
    (
        _CRC,
        Signal("number", 6, "Comes back in the reply."),
        Signal("request", 3, "What to do.", choices=REQUEST),
        *_SETTING,
    ),
    "board",
)
SETTING_REPLY = _node(
    "SettingReply",
    0x440,
    "board",
    0,
    "The answer to a request, with the value in use.",
    _CRC,
    Signal("number", 6, "Of the request."),
    Signal("reply", 3, "Done, or why not.", choices=REPLY),
    *_SETTING,
)

FRAMES = tuple(value for value in list(globals().values()) if isinstance(value, FrameType))
FRAMES += UPDATE_FRAMES
