"""The frames of an update. They must never change, because sealed robots depend on them."""

from .choices import ASK, PHASE
from .schema import FrameType, Signal

_CRC = Signal("crc", 16, "CRC-16/CCITT-FALSE of the identifier (low byte first) and the rest.")
_WORD = (
    _CRC,
    Signal("word", 16, "Its place in the image, in words of 4 bytes."),
    Signal("low", 16, "Its first two bytes."),
    Signal("high", 16, "Its last two bytes."),
)

UPDATE_REQUEST = FrameType(
    "UpdateRequest",
    0x480,
    "Operator",
    ("Head", "Nodes"),
    0,
    "A request to a board's updater. Each may safely arrive twice.",
    (
        _CRC,
        Signal("number", 8, "Comes back in the reply."),
        Signal("ask", 8, "What to do. Every board obeys any leave.", choices=ASK),
        Signal("value", 16, "begin: the image's words. try, confirm: its version's low half."),
    ),
    "board",
)
UPDATE_REPLY = FrameType(
    "UpdateReply",
    0x4C0,
    "Nodes",
    ("Head", "Operator"),
    0,
    "An updater's answer to any request but leave.",
    (
        _CRC,
        Signal("number", 8, "Of the request."),
        Signal("protocol", 4, "The version of these frames that it speaks."),
        Signal("phase", 4, "How far it has come.", choices=PHASE),
        Signal("low", 16, "Of the version that runs; for platform, the .mpy format that it loads."),
        Signal("high", 16, "Of the version that runs."),
    ),
    "board",
)
UPDATE_GAPS = FrameType(
    "UpdateGaps",
    0x500,
    "Nodes",
    ("Head", "Operator"),
    0,
    "Words that an updater lacks. Up to 24 of these come before its reply to gaps.",
    (
        _CRC,
        Signal("word", 16, "The first of 24."),
        Signal("lacks", 24, "A bit for each, from the lowest."),
    ),
    "board",
)
UPDATE_HEAD_WORD = FrameType(
    "UpdateHeadWord", 0x540, "Operator", ("Head",), 0, "A word of the head's image.", _WORD
)
UPDATE_NODE_WORD = FrameType(
    "UpdateNodeWord", 0x541, "Operator", ("Nodes",), 0, "A word of the nodes' image.", _WORD
)

UPDATE_FRAMES = (UPDATE_REQUEST, UPDATE_REPLY, UPDATE_GAPS, UPDATE_HEAD_WORD, UPDATE_NODE_WORD)
