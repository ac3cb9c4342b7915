"""What the head knows of each node, and whether it still hears them."""

from .. import frames
from ..fixed import copy, zeros
from ..message import Message
from ..queue import FrameQueue
from ..viper import const, ptr32

_COUNT_MASK = const((1 << 24) - 1)
# A node is silent once each of the others has sent this many frames since its last. Counting
# frames, not time, keeps a cut or a lossy bus from looking like a dead node.
_SILENT_FRAMES = const(25)
_BUS_DOWN_MS = const(200)
_HOT_Q20 = const(900_000)  # no arming above this share of the heat limit
_WARM_Q20 = const(700_000)
_STRAINED_Q20 = const(500_000)


class Member:
    """One node, by its last status and identity."""

    def __init__(self, settings: "dict[str, int]", node: int) -> None:
        self.first_vertebra = (node - 1) * settings["vertebrae_per_node"] + 1
        self.wrists = min(
            settings["vertebrae_per_node"], settings["vertebrae"] + 1 - self.first_vertebra
        )
        self.all = (1 << self.wrists) - 1
        self.status = zeros(len(frames.NODE_STATUS_LAYOUT))
        self.identity = zeros(len(frames.IDENTITY_LAYOUT))
        self.is_present = False
        self.is_identified = False
        self.is_excused = False  # The robot was armed without it.
        self.seen_fault = frames.FAULT_NONE
        self.heard_at = 0  # the roster's count of frames

    def objection(self, own_identity: ptr32) -> int:
        """Why this node stands in the way of any motion, or RESULT_DONE."""
        identity = self.identity
        if not self.is_present:
            return frames.RESULT_NODE_MISSING
        if not self.is_identified or not self.status[frames.NODE_STATUS_LOCKED]:
            return frames.RESULT_NODE_NOT_READY
        if identity[frames.IDENTITY_FIRMWARE] != own_identity[frames.IDENTITY_FIRMWARE]:
            return frames.RESULT_FIRMWARE_DIFFERS
        if identity[frames.IDENTITY_ROBOT] != own_identity[frames.IDENTITY_ROBOT]:
            return frames.RESULT_SETTINGS_DIFFER
        if identity[frames.IDENTITY_STORE] == frames.STORE_LOST:
            return frames.RESULT_SETTINGS_LOST
        if self.status[frames.NODE_STATUS_HEAT_Q20] > _HOT_Q20:
            return frames.RESULT_TOO_HOT
        return frames.RESULT_DONE

    def is_homed(self) -> bool:
        return self.status[frames.NODE_STATUS_HOMED] == self.all

    def is_sound(self) -> bool:
        return self.status[frames.NODE_STATUS_SOUND] == self.all

    def is_usable(self) -> bool:
        """It has a wrist to swim with."""
        return self.status[frames.NODE_STATUS_HOMED] & self.status[frames.NODE_STATUS_SOUND] != 0

    def is_strained(self) -> bool:
        return (
            self.status[frames.NODE_STATUS_STRAIN_Q20] > _STRAINED_Q20
            or self.status[frames.NODE_STATUS_HEAT_Q20] > _WARM_Q20
        )


class Roster:
    """Node n is `members[n - 1]`."""

    def __init__(self, settings: "dict[str, int]") -> None:
        self.nodes = nodes = settings["nodes"]
        self.vertebrae = settings["vertebrae"]
        self.members = tuple([Member(settings, node) for node in range(1, nodes + 1)])
        self.is_bus_down = False
        # About all nodes, as of the last round of `step`:
        self.is_homed = False
        self.is_wet = False
        self.is_strained = False
        self.heat_q20 = 0  # of the hottest motor
        self._per_node = settings["vertebrae_per_node"]
        self._status = Message(frames.NODE_STATUS_LAYOUT)
        self._identity = Message(frames.IDENTITY_LAYOUT)
        self._frames = 0
        self._quiet_ms = 0
        self._turn = 0
        self._homed = self._wet = self._strained = self._heat_q20 = 0  # within this round

    def node_of(self, vertebra: int) -> int:
        return (vertebra + self._per_node - 1) // self._per_node

    def step(self) -> int:
        """Look at one node a tick. Return its number if it has just fallen silent, else 0."""
        self._quiet_ms = min(self._quiet_ms + 1, _BUS_DOWN_MS)
        self.is_bus_down = self._quiet_ms == _BUS_DOWN_MS
        member = self.members[self._turn]
        self._turn = node = self._turn + 1
        self._homed += member.is_homed()
        self._wet += member.status[frames.NODE_STATUS_WET]
        if member.is_present:
            self._strained += member.is_strained()
            self._heat_q20 = max(self._heat_q20, member.status[frames.NODE_STATUS_HEAT_Q20])
        if node == self.nodes:
            self.is_homed = self._homed == node
            self.is_wet, self.is_strained = self._wet > 0, self._strained > 0
            self.heat_q20 = self._heat_q20
            self._turn = self._homed = self._wet = self._strained = self._heat_q20 = 0
        unheard = (self._frames - member.heard_at) & _COUNT_MASK
        if member.is_present and unheard > _SILENT_FRAMES * (self.nodes - 1):
            member.is_present = member.is_identified = False
            return node
        return 0

    def hear(self, queue: FrameQueue) -> int:
        """Note the queue's first frame. If it is a node's status, return that node, else 0."""
        ident = queue.ident[queue.first]
        family, number = ident & ~63, ident & 63
        is_wrist = frames.CRANKS <= family <= frames.TRACKING
        node = self.node_of(number) if is_wrist else number
        if not 1 <= node <= self.nodes:
            return 0
        member = self.members[node - 1]
        is_status = family == frames.NODE_STATUS and self._status.read(queue)
        if is_status:
            copy(self._status.values, member.status, len(member.status))
            member.is_present = True
        elif family == frames.IDENTITY and self._identity.read(queue):
            copy(self._identity.values, member.identity, len(member.identity))
            member.is_identified = True
        elif not is_wrist:
            return 0
        self._frames = member.heard_at = (self._frames + 1) & _COUNT_MASK
        self._quiet_ms = 0
        return node if is_status else 0
