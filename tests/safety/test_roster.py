"""What the head makes of the nodes' reports, and of their absence."""

import pytest

from eelbot.protocol import frames as wire
from eelbot.protocol.choices import DRIVE, RESULT
from eelfw.core.can import codes
from eelfw.core.head.roster import Roster
from safety.bench import (
    FIRMWARE,
    ROBOT,
    cranks,
    distress,
    head_settings,
    identity,
    own_identity,
    received,
    report,
    status,
)


def hear(roster, *reports):
    return [roster.receive(received(*frame)) for frame in reports]


def empty(*size):
    return Roster(head_settings(*size), own_identity())


def full(vertebrae=12, per_node=2):
    roster = empty(vertebrae, per_node)
    for node in range(1, len(roster.members) + 1):
        hear(roster, identity(node), status(node))
    return roster


def silent_within(roster, ms):
    return [node for _ in range(ms) if (node := roster.step()) != 0]


def summary(roster):
    return roster.is_homed(), roster.is_wet(), roster.is_strained()


def refusal(member):
    return RESULT.names[member.refusal()]


@pytest.mark.parametrize(
    "per_node, shares",
    [(2, [(1, 2), (3, 2), (5, 2), (7, 1)]), (1, [(1, 1), (2, 1), (3, 1)])],
)
def test_the_vertebrae_are_shared_out_from_the_head(per_node, shares):
    roster = empty(sum(wrists for _, wrists in shares), per_node)
    assert roster.vertebrae == sum(member.all.bit_length() for member in roster.members)
    assert [(member.first_vertebra, member.all.bit_length()) for member in roster.members] == shares
    for node, (first, wrists) in enumerate(shares, 1):
        member = roster.members[node - 1]
        assert member.bit_of(0) == member.all == {1: 0b1, 2: 0b11}[wrists]
        bits = {vertebra: bit for vertebra in range(1, 10) if (bit := member.bit_of(vertebra))}
        assert bits == ({first: 0b1} if wrists == 1 else {first: 0b01, first + 1: 0b10})


def test_nothing_is_assumed_at_boot():
    roster = empty()
    assert not (
        roster.is_homed() or roster.is_wet() or roster.is_strained() or roster.is_bus_down()
    )
    assert roster.heat_q20() == 0
    member = roster.members[0]
    assert vars(member).keys() == vars(full().members[0]).keys()  # Compiled code cannot add one.
    assert (member.is_left_out, member.seen_fault) == (False, codes.FAULT_NONE)
    assert (member.bent, roster.is_slipping(), member.arrived, roster.leg) == (0, 0, 0, 0)
    assert not member.was_wet
    assert refusal(member) == "node_missing"
    assert hear(roster, status(1)) == [1]
    assert refusal(member) == "node_not_ready"
    assert hear(roster, identity(1)) == [0]
    assert refusal(member) == "done"
    assert silent_within(roster, 12) == []


@pytest.mark.parametrize(
    "frame, result",
    [
        (status(3, locked=0), "node_not_ready"),
        (identity(3, firmware=FIRMWARE - 1), "firmware_differs"),
        (identity(3, firmware=FIRMWARE + 1), "firmware_differs"),
        (identity(3, robot=ROBOT - 1), "settings_differ"),
        (identity(3, robot=ROBOT + 1), "settings_differ"),
        (identity(3, store="saved"), "done"),
        (identity(3, store="lost"), "settings_lost"),
        (status(3, heat=12 / 15), "done"),
        (status(3, heat=13 / 15), "too_hot"),
    ],
)
def test_a_node_objects_for_itself_alone(frame, result):
    roster = full()
    hear(roster, frame)
    assert [refusal(one) for one in roster.members] == ["done"] * 2 + [result] + ["done"] * 3


def test_a_usable_wrist_is_both_homed_and_sound():
    roster = full()
    member = roster.members[0]
    for homed in range(4):
        for sound in range(4):
            hear(roster, status(1, homed=homed, sound=sound))
            assert (member.is_homed(), member.is_sound()) == (homed == 3, sound == 3)
            assert member.is_usable() == any(homed & bit and sound & bit for bit in (1, 2))


def test_a_silent_node_has_no_usable_wrist():
    roster = full(4)
    hear(roster, *[status(1, homed=0)] * 30)
    assert roster.has_usable_wrist()
    assert silent_within(roster, 1) == [2] and not roster.has_usable_wrist()


def test_a_lone_node_that_has_yet_to_give_its_status_has_not_fallen_silent():
    roster = empty(2)
    hear(roster, identity(1))
    assert silent_within(roster, 1) == []


def test_a_node_that_reports_a_wrist_too_many_is_not_trusted():
    member = full(per_node=1).members[0]
    assert not member.is_homed() and not member.is_sound()


@pytest.mark.parametrize("node", [1, 6])
def test_one_node_changes_the_summary_at_once(node):
    roster = full()
    for values, expected in [
        ({}, (True, False, False)),
        ({"homed": 1}, (False, False, False)),
        ({"wet": 1}, (True, True, False)),
        ({"strain": 7 / 15, "heat": 10 / 15}, (True, False, False)),
        ({"strain": 8 / 15}, (True, False, True)),
        ({"heat": 11 / 15}, (True, False, True)),
        ({}, (True, False, False)),
    ]:
        hear(roster, status(node, **values))
        assert summary(roster) == expected, values


def test_the_heat_is_that_of_the_hottest_node_that_is_heard():
    roster = full()
    assert roster.heat_q20() == 0
    hear(roster, status(2, heat=1), status(5, heat=3 / 15))
    assert roster.heat_q20() == pytest.approx(2**20, abs=15)
    hear(roster, *[status(1)] * 126, status(5, heat=3 / 15))
    silent_within(roster, 12)
    assert roster.heat_q20() == pytest.approx(2**20 / 5, abs=3)
    hear(roster, status(5))
    assert roster.heat_q20() == 0


def test_only_a_node_that_is_still_heard_counts_as_driving():
    roster = full()
    for drive in DRIVE.names:
        hear(roster, status(2, drive=drive))
        assert roster.is_driving() == (drive != "off")
    silent_within(roster, 200)
    assert not roster.is_driving()
    hear(roster, *[status(1)] * 126)
    assert roster.is_driving()
    silent_within(roster, 6)
    assert not roster.is_driving()


def test_a_leak_and_a_strain_show_together():
    roster = full()
    hear(roster, status(1, wet=1, strain=1))
    assert summary(roster) == (True, True, True)


@pytest.mark.parametrize("per_node, others", [(2, 5), (1, 11)])
@pytest.mark.parametrize("count", [0, 2**24 - 60])
def test_a_node_is_silent_once_the_others_have_sent_25_frames_each(per_node, others, count):
    roster = empty(12, per_node)
    roster._frames = count  # Hours of frames would take it there.
    hear(roster, identity(2), status(2, strain=1), *[status(1)] * (25 * others))
    assert silent_within(roster, 12) == []
    hear(roster, status(1))
    assert silent_within(roster, 36) == [2]  # once
    assert not roster.is_strained()  # Its last report must not slow the rest for ever.
    assert refusal(roster.members[1]) == "node_missing"
    hear(roster, status(2))  # It may have been flashed meanwhile.
    assert refusal(roster.members[1]) == "node_not_ready"


def test_the_count_of_frames_stays_an_integer_that_micropython_need_not_allocate():
    roster = full()
    roster._frames = 2**30 - 1
    hear(roster, status(1))
    assert roster.members[0].last_seen < 2**30


def test_a_node_is_missed_even_if_the_look_comes_late():
    roster = full()
    hear(roster, *[status(node) for node in (1, 2, 3, 4, 5)] * 30)
    assert silent_within(roster, 6) == [6]


def test_all_are_silent_after_a_second_with_no_report_on_either_bus():
    roster = empty()
    for _ in range(2):
        assert silent_within(roster, 999) == [] and not roster.are_all_silent()
        for ms in (1, 300):
            assert silent_within(roster, ms) == [] and roster.are_all_silent()
        roster.receive_distress(received(*distress(1)))


def test_a_cut_bus_is_down_after_200_ms_and_blames_no_node():
    for roster in (empty(), full()):
        for _ in range(2):
            assert silent_within(roster, 199) == [] and not roster.is_bus_down()
            assert silent_within(roster, 1) == [] and roster.is_bus_down()
            assert silent_within(roster, 300) == [] and roster.is_bus_down()
            hear(roster, status(1))


@pytest.mark.parametrize("frame", [wire.CRANKS, wire.EFFORT, wire.TRACKING], ids=lambda f: f.name)
def test_a_wrists_report_shows_that_its_node_lives(frame):
    roster = full(48)
    hear(roster, *[status(1)] * 600)
    assert hear(roster, report(frame, 3), report(frame, 48)) == [0, 0]
    assert silent_within(roster, 24) == list(range(3, 24))


def test_no_other_frame_is_a_sign_of_life():
    roster = empty()
    silent_within(roster, 200)
    strangers = [status(0), status(7), status(33), identity(0), identity(7)]
    strangers += [report(wire.CRANKS, 0), report(wire.CRANKS, 13)]
    strangers += [(status(1)[0], bytes(3)), (identity(1)[0], bytes(3))]
    for family in (0x000, 0x0C0, 0x180, 0x1C0, 0x2C0, 0x440):
        strangers += [(family + 1, status(1)[1]), (family + 1, identity(1)[1])]
    assert set(hear(roster, *strangers)) == {0}
    roster.step()
    assert roster.is_bus_down()
    assert {refusal(member) for member in roster.members} == {"node_missing"}
    hear(roster, status(1))
    assert refusal(roster.members[0]) == "node_not_ready"


def test_a_robot_with_a_silent_node_is_not_homed():
    roster = full()
    hear(roster, *[status(node) for node in range(1, 6)] * 26)
    assert (silent_within(roster, 1), roster.is_homed()) == ([6], False)


@pytest.mark.parametrize(
    "field, yes, no",
    [
        *[("bent", {q: s * 1.005}, {q: s * 1.0}) for q in ("q1", "q2", "q3") for s in (1, -1)],
        ("arrived", {"leg": 2}, {"leg": 1}),
        ("arrived", {"leg": 2}, {"leg": 3}),
    ],
)
def test_each_wrist_has_a_bit_that_follows_its_last_report(field, yes, no):
    roster = full()
    roster.begin_leg(2)
    story = [(5, no, 0), (5, yes, 1), (5, yes, 1), (6, yes, 3), (5, no, 2), (6, no, 0)]
    for vertebra, values, bits in story:
        hear(roster, cranks(vertebra, **values))
        assert [getattr(member, field) for member in roster.members] == [0, 0, bits, 0, 0, 0]


def test_counts_are_slipping_while_any_wrist_reports_half_a_degree():
    roster = full()
    story = [(1, 0.4, 0), (1, 0.5, 1), (6, 0, 1), (6, 1.9, 1), (1, 0, 1), (7, 0, 1), (6, 0, 0)]
    for vertebra, slip_deg, is_slipping in story:
        hear(roster, cranks(vertebra, slip=slip_deg))
        assert roster.is_slipping() == is_slipping


def test_only_a_whole_report_of_the_cranks_tells_their_angles():
    roster, (ident, data) = full(), cranks(1, q1=5)
    hear(roster, (wire.EFFORT.ident + 1, data), (ident, data[:5]))
    assert roster.members[0].bent == 0


def test_no_wrist_has_arrived_as_a_leg_of_homing_begins():
    roster = full()
    for leg, on_the_wire in enumerate([1, 2, 3, 0, 1], 1):
        roster.begin_leg(leg)
        assert (roster.leg, roster.members[5].arrived) == (on_the_wire, 0)
        hear(roster, cranks(12, leg=on_the_wire))
        assert roster.members[5].arrived == 0b10


def hear_on_bus1(roster, *reports):
    return [roster.receive_distress(received(*frame)) for frame in reports]


@pytest.mark.parametrize("node", [1, 2, 3, 6])
def test_with_bus_2_down_a_report_on_bus_1_stands_for_the_status(node):
    roster = empty()
    silent_within(roster, 200)
    assert hear_on_bus1(roster, distress(node, wet=1, heat=1)) == [node]
    assert [n for n, one in enumerate(roster.members, 1) if one.is_present] == [node]
    assert summary(roster) == (False, True, True)
    assert roster.is_bus_down()


@pytest.mark.parametrize("dead", range(1, 7))
def test_with_bus_2_down_a_dead_node_is_still_missed(dead):
    roster = full()
    silent_within(roster, 200)
    hear_on_bus1(roster, *[distress(node) for node in range(1, 7) if node != dead] * 26)
    assert silent_within(roster, 6) == [dead]


def test_a_node_that_alone_has_lost_bus_2_is_silent_but_its_leak_is_heard():
    roster = full()
    for _ in range(26):
        hear(roster, *[status(node) for node in range(1, 6)])
        assert hear_on_bus1(roster, distress(6, wet=1)) == [6]
    assert silent_within(roster, 6) == [6]
    assert roster.is_wet()


def test_no_other_frame_on_bus_1_is_a_report():
    roster = empty()
    silent_within(roster, 200)
    strangers = [distress(0), distress(7), status(1), (distress(1)[0], bytes(3)), (0, b"")]
    assert set(hear_on_bus1(roster, *strangers)) == {0}
    assert not any(member.is_present for member in roster.members)


@pytest.mark.parametrize(
    "values, is_present, is_driven",
    [
        ({"drive": "running"}, True, True),
        ({"drive": "running"}, False, False),
        ({"drive": "running", "sound": 0}, True, False),
        ({"drive": "off"}, True, False),
    ],
)
def test_a_driven_wrist_is_heard_usable_and_on(values, is_present, is_driven):
    roster = Roster(head_settings(), own_identity())
    roster.receive(received(*status(2, **values)))
    roster.members[1].is_present = is_present
    assert roster.has_driven_wrist() == is_driven
