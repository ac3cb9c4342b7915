"""The head's record of each node's last status, and the detection of a silent node."""

from ..can import codes
from ..can.frame import FAMILY, Frame
from ..can.messages import Cranks, Identity, NodeStatus
from ..drive.encoder_check import WARNING_SLIP_UDEG
from ..settings import Settings
from ..timebase import BUS2_DOWN_MS

_MOST_WRISTS = 2
_BOTH_WRISTS = 0b11
_COUNT_WRAP = 1 << 24
# A node is silent once each of the others has sent this many frames since its last. Counting
# frames, not time, keeps a cut or a lossy bus from looking like a dead node.
_SILENT_FRAMES = 25
_ALL_SILENT_MS = 1000
STRAIGHT_UDEG = 1_000_000
_HOT_Q20 = 900_000  # There is no arming above this share of the heat limit.
_WARM_Q20 = 700_000
_STRAINED_Q20 = 500_000


class NodeRecord:
    """One node's last status and identity. Each field takes heap up to 48 times."""

    def __init__(self, settings: Settings, node: int) -> None:
        self.first_vertebra = (node - 1) * settings.vertebrae_per_node + 1
        wrists = min(settings.vertebrae_per_node, settings.vertebrae + 1 - self.first_vertebra)
        self.all = (1 << wrists) - 1
        self.status = NodeStatus()
        self.identity_result = codes.RESULT_NODE_NOT_READY  # until its identity has come
        self.is_present = False
        self.is_left_out = False  # The robot was armed without it.
        self.seen_fault = codes.FAULT_NONE
        self.was_wet = False
        # These have a bit for each wrist.
        self.bent = 0
        self.arrived = 0  # at the end of the present leg of homing
        self.last_seen = 0  # the roster's count of frames

    def note_identity(self, identity: Identity, own: Identity) -> None:
        if identity.firmware != own.firmware:
            self.identity_result = codes.RESULT_FIRMWARE_DIFFERS
        elif identity.robot != own.robot:
            self.identity_result = codes.RESULT_SETTINGS_DIFFER
        elif identity.store == codes.STORE_LOST:
            self.identity_result = codes.RESULT_SETTINGS_LOST
        else:
            self.identity_result = codes.RESULT_DONE

    def note_cranks(self, vertebra: int, cranks: Cranks, leg: int) -> None:
        bit = self.bit_of(vertebra) & _BOTH_WRISTS  # The mask proves that a byte holds these bits.
        furthest_udeg = max(abs(cranks.q1_udeg), abs(cranks.q2_udeg), abs(cranks.q3_udeg))
        self.bent = self.bent | bit if furthest_udeg > STRAIGHT_UDEG else self.bent & ~bit
        self.arrived = self.arrived | bit if cranks.leg == leg else self.arrived & ~bit

    def bit_of(self, vertebra: int) -> int:
        """A bit for each of its wrists that an action on this vertebra concerns; 0 means all."""
        if vertebra == 0:
            return self.all
        place = vertebra - self.first_vertebra
        return 1 << place & self.all if 0 <= place < _MOST_WRISTS else 0

    def refusal(self) -> int:
        """The reason why this node prevents any motion, or RESULT_DONE."""
        if not self.is_present:
            return codes.RESULT_NODE_MISSING
        if not self.status.locked:
            return codes.RESULT_NODE_NOT_READY
        if self.identity_result != codes.RESULT_DONE:
            return self.identity_result
        if self.status.heat_q20 > _HOT_Q20:
            return codes.RESULT_TOO_HOT
        return codes.RESULT_DONE

    def is_homed(self) -> bool:
        return self.status.homed == self.all

    def is_sound(self) -> bool:
        return self.status.sound == self.all

    def is_usable(self) -> bool:
        """True if it has a wrist that can swim."""
        return self.status.homed & self.status.sound != 0

    def is_strained(self) -> bool:
        return self.status.strain_q20 > _STRAINED_Q20 or self.status.heat_q20 > _WARM_Q20


class Roster:
    """Node n is `members[n - 1]`."""

    def __init__(self, settings: Settings, own: Identity) -> None:
        self.vertebrae = settings.vertebrae
        self.members = [NodeRecord(settings, node) for node in range(1, settings.nodes + 1)]
        self.leg = 0  # of homing, modulo 4
        self._cranks = Cranks()
        self._per_node = settings.vertebrae_per_node
        self._own = own
        self._identity = Identity()
        self._slipping_vertebra = 0  # the last that said so
        self._frames = 0
        self._frames_to_spare = 0  # before any node can count as silent
        self._quiet_ms = 0  # on bus 2
        self._unheard_ms = 0  # on both buses

    def begin_leg(self, leg: int) -> None:
        self.leg = leg % 4
        for member in self.members:
            member.arrived = 0

    def is_bus_down(self) -> bool:
        return self._quiet_ms == BUS2_DOWN_MS

    def are_all_silent(self) -> bool:
        return self._unheard_ms == _ALL_SILENT_MS

    def is_homed(self) -> bool:
        return all(member.is_present and member.is_homed() for member in self.members)

    def has_usable_wrist(self) -> bool:
        return any(member.is_present and member.is_usable() for member in self.members)

    def has_driven_wrist(self) -> bool:
        return any(
            member.is_present and member.is_usable() and member.status.drive != codes.DRIVE_OFF
            for member in self.members
        )

    def is_wet(self) -> bool:
        return any(member.status.wet for member in self.members)

    def is_slipping(self) -> bool:
        return self._slipping_vertebra != 0

    def is_strained(self) -> bool:
        return any(member.is_present and member.is_strained() for member in self.members)

    def is_driving(self) -> bool:
        return not self.is_bus_down() and any(
            member.is_present and member.status.drive != codes.DRIVE_OFF for member in self.members
        )

    def heat_q20(self) -> int:
        """Of the hottest motor."""
        hottest = 0
        for member in self.members:
            if member.is_present:
                hottest = max(hottest, member.status.heat_q20)
        return hottest

    def step(self) -> int:
        """Call every tick. Return the number of a node that has just fallen silent, or 0."""
        self._quiet_ms = min(self._quiet_ms + 1, BUS2_DOWN_MS)
        self._unheard_ms = min(self._unheard_ms + 1, _ALL_SILENT_MS)
        if self._frames_to_spare >= 0:
            return 0
        most_unheard, longest = _SILENT_FRAMES * (len(self.members) - 1), 0
        for member in self.members:
            unheard = (self._frames - member.last_seen) % _COUNT_WRAP if member.is_present else 0
            if unheard > most_unheard:
                member.is_present, member.identity_result = False, codes.RESULT_NODE_NOT_READY
                return self.node_of(member.first_vertebra)
            longest = max(longest, unheard)
        self._frames_to_spare = most_unheard - longest
        return 0

    def receive(self, frame: Frame) -> int:
        """Note a frame from bus 2. If it is a node's status, return that node, else 0."""
        family = frame.ident & FAMILY
        number = frame.ident - family
        is_of_wrist = family in (codes.CRANKS, codes.EFFORT, codes.TRACKING)
        node = self.node_of(number) if is_of_wrist else number
        if not 1 <= node <= len(self.members):
            return 0
        member, identity = self.members[node - 1], self._identity
        is_status = family == codes.NODE_STATUS and member.status.unpack(frame)
        if is_status:
            member.is_present = True
        elif family == codes.IDENTITY and identity.unpack(frame):
            member.note_identity(identity, self._own)
        elif family == codes.CRANKS and self._cranks.unpack(frame):
            member.note_cranks(number, self._cranks, self.leg)
            if self._cranks.slip_udeg >= WARNING_SLIP_UDEG:
                self._slipping_vertebra = number
            elif self._slipping_vertebra == number:
                self._slipping_vertebra = 0
        elif not is_of_wrist:
            return 0
        self._count(member)
        self._quiet_ms = 0
        return node if is_status else 0

    def receive_distress(self, frame: Frame) -> int:
        """Likewise from bus 1. While bus 2 works, a node heard only here is still silent."""
        node = frame.ident - codes.NODE_DISTRESS
        if not (1 <= node <= len(self.members) and self.members[node - 1].status.unpack(frame)):
            return 0
        if self.is_bus_down():
            self.members[node - 1].is_present = True
            self._count(self.members[node - 1])
        return node

    def _count(self, member: NodeRecord) -> None:
        self._frames = member.last_seen = (self._frames + 1) % _COUNT_WRAP
        self._frames_to_spare -= 1
        self._unheard_ms = 0

    def node_of(self, vertebra: int) -> int:
        return (vertebra + self._per_node - 1) // self._per_node
