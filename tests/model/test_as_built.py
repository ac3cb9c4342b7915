"""Segments, volumes and small packs in the robot file."""

import tomllib

import numpy as np
import pytest

from eelbot import InputError, load_robot, wrist_fk, wrist_ik
from eelbot.common.toml_file import to_toml
from eelbot.model.robot.carried import carried_file, carried_robot
from eelbot.model.robot.doubts import doubts
from eelbot.model.robot.keys import differences
from eelbot.model.robot.settings import board_settings, file_digest
from eelbot.model.robot.template import robot_template
from support.as_built import BUOYANT, LOW_VOLTAGE, MIXED, USUAL_WINDING, own_pose_deg, reversed_at
from support.paths import wrist_vectors
from support.shell import eel_here


def test_a_segment_takes_what_it_does_not_say_from_every_vertebra():
    robot = load_robot(MIXED | {"Vertebra": {"Keel_M": 0.03, "length_m": 0.16, "volume_l": 2}})
    assert [(one.length_m, one.keel_m, one.volume_l) for one in robot.spine] == [
        (length_m, 0.03, 2) for length_m in (0.16, 0.16, 0.2, 0.16)
    ]
    assert (robot.spine_m, robot.length_m) == pytest.approx((0.68, 1.28))
    assert robot.mass_kg == pytest.approx(4.5 + 2.7 + 2.7 + 2.8 + 1.1 + 0.3)
    assert robot.tail_height_m == 0.12
    assert [board_settings(robot, node).board["reversed_wrists"] for node in (1, 2)] == [1, 2]


def test_the_robot_is_as_wide_and_as_tall_as_its_largest_link():
    robot = load_robot({"segment": [{"vertebra": 5, "width_m": 0.39, "height_m": 0.3}]})
    assert (robot.width_m, robot.height_m) == (0.39, 0.3)
    assert load_robot({"tail": {"height_m": 0.25}}).height_m == 0.25


@pytest.mark.parametrize(
    "text, message",
    [
        ("[[segment]]\nvertebra = 13", r"line 2: segment\[1\].vertebra: the robot has 12"),
        ("[[segment]]\nvertebra = 0", r"line 2: segment\[1\].vertebra: must be at least 1"),
        ("[[segment]]\nvertebra = 2\n" * 2, r"line 3: segment\[2\]: this vertebra is listed twice"),
        ("[[segment]]\nvertebra = 2\nreverse = true", "line 3: .*reversed"),
        ("[vertebra]\nreversed = true", "line 2: vertebra.reversed: unknown key"),
        ("[[segment]]\nvertebra = 2\nvolume_l = 60", r"line 3: .*volume_l: .*57.3 kg light"),
        ("[motors]\nbacklash_deg = 2.5", "line 2: motors.backlash_deg: must be at most 2"),
        (
            "[[segment]]\nvertebra = 2\nmass_kg = 1\n[[ballast]]\nvertebra = 2\nmass_kg = -0.2",
            "line 6: .*a tenth of that link's 1 kg",
        ),
    ],
)
def test_a_bad_entry_is_named_by_its_place(text, message, tmp_path):
    (path := tmp_path / "robot.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        load_robot(path)


@pytest.mark.parametrize("keys", [MIXED, BUOYANT | MIXED, LOW_VOLTAGE])
def test_it_is_carried_and_written_whole(keys):
    robot = load_robot(keys)
    copies = [load_robot(tomllib.loads(write(robot))) for write in (to_toml, robot_template)]
    for copy in (*copies, carried_robot(carried_file(robot, None))):
        assert copy.model_dump() == robot.model_dump()


def test_only_what_a_segment_changes_is_a_difference():
    idle = {"segment": [{"vertebra": 2, "reversed": False, "mass_kg": 2.7}]}
    assert carried_file(load_robot(idle), None) == carried_file(load_robot(), None)
    built = load_robot({"segment": [{"vertebra": 3, "reversed": True, "volume_l": 3}]})
    assert [str(one) for one in differences(load_robot(idle), built)] == [
        "v03.volume_l: none on the robot, 3 in the file",
        "v03.reversed: false on the robot, true in the file",
    ]
    assert len({file_digest(load_robot(reversed_at(*some))) for some in ((), (2,), (3,))}) == 3


def test_a_reversed_wrist_is_solved_about_its_own_axes():
    robot, (joints_deg, usual_deg) = load_robot(reversed_at(2)), wrist_vectors()
    assert wrist_ik(joints_deg, robot, vertebra=1) == pytest.approx(usual_deg)
    joints_deg = joints_deg[(abs(own_pose_deg(joints_deg)) < (30, 15, 4)).all(axis=1)]
    cranks_deg = wrist_ik(joints_deg, robot, vertebra=2)
    assert len(joints_deg) > 100
    assert cranks_deg == pytest.approx(wrist_ik(own_pose_deg(joints_deg)), abs=1e-9)
    assert wrist_fk(cranks_deg, robot, vertebra=2) == pytest.approx(joints_deg, abs=1e-9)
    with pytest.raises(InputError, match="vertebra must be from 1 to 12, not 13"):
        wrist_ik(np.zeros(3), robot, vertebra=13)


@pytest.mark.parametrize(
    "keys",
    [{}, MIXED, BUOYANT, LOW_VOLTAGE, *({"water": {"density_kg_m3": d}} for d in (900, 1300))],
)
def test_a_sound_robot_raises_no_doubt(keys):
    assert doubts(load_robot(keys)) == []


@pytest.mark.parametrize(
    "keys, start",
    [
        (
            {"vertebra": {"mass_kg": 5}},
            "vertebra: a size of 0.15 x 0.13 x 0.18 m holds about 2.76 l",
        ),
        ({"vertebra": {"mass_kg": 1}}, "vertebra: a size"),
        ({"head": {"volume_l": 9}}, "head: a size of 0.3 x 0.13 x 0.18 m holds about 4.59 l"),
        ({"tail": {"mass_kg": 3}}, "tail: a size"),
        ({"segment": [{"vertebra": 5}, {"vertebra": 2, "width_m": 0.05}]}, "segment[2]: a size"),
        ({"vertebra": {"mass_kg": 27, "volume_l": 2.7}}, "vertebra: a mass of 27 kg in 2.7 l"),
        ({"motors": {"resistance_ohm": 4, "torque_nm_per_a": 0.004}}, "motors: the gains are for"),
    ],
)
def test_what_cannot_be_true_raises_one_doubt(keys, start):
    (doubt,) = doubts(load_robot(keys))
    assert doubt.startswith(start)


def test_a_command_prints_the_doubt_and_goes_on(tmp_path):
    (tmp_path / "mine.toml").write_text("[head]\nmass_kg = 12")
    result = eel_here("wrist", "ik", 1, 2, 3, "--robot", "mine.toml", cwd=tmp_path)
    (line,) = result.stderr.splitlines()
    assert result.returncode == 0 and "warning: mine.toml: head: a size of" in line


def small(nominal_v=7.4, boards=(), **motors):
    keys = {"battery": {"nominal_v": nominal_v}, "boards": dict(boards), "motors": motors}
    return load_robot(keys).motors


# The default motor wound for a fifth of the voltage: 25 times the conductance, by the same copper.
REWOUND = {"resistance_ohm": 91.4 / 25, "torque_nm_per_a": 0.0435 / 5}


def test_a_rewound_motor_gets_the_same_loop_in_its_own_volts_and_amperes():
    third = {"resistance_ohm": 91.4 / 9, "torque_nm_per_a": 0.0435 / 3}
    motor = small(boards={"current_range_a": 2}, **third)
    gains = motor.kp_v_per_rad, motor.ki_v_per_rad_s, motor.kd_v_s_per_rad
    assert gains == pytest.approx((4000 / 3, 2000 / 3, 50 / 3), rel=1e-3)
    currents_a = motor.current_limit_a, motor.rated_current_a, motor.homing_current_a
    assert currents_a == pytest.approx((3 * 0.4, 3 * 0.25, 3 * 0.18))
    assert small(**third).current_limit_a == 0.8  # The default boards measure up to 1 A.


def test_nothing_that_is_given_is_scaled_and_no_current_outgrows_a_given_rating():
    motor = small(**REWOUND, kp_v_per_rad=4000, rated_current_a=0.3)
    assert (motor.kp_v_per_rad, motor.rated_current_a) == (4000, 0.3)
    assert (motor.current_limit_a, motor.homing_current_a) == (0.48, 0.216)


def test_a_small_pack_gets_the_default_motor_wound_for_its_voltage():
    assert small().model_dump() == pytest.approx(small(**REWOUND).model_dump(), rel=2e-3)
    assert small().no_load_a == 5 * 0.005  # the same friction


def test_from_10_v_up_and_for_the_default_motor_the_defaults_stand():
    assert small(10, **REWOUND).model_dump() == load_robot().motors.model_dump() | REWOUND
    assert small(**USUAL_WINDING).model_dump() == load_robot().motors.model_dump()


def test_the_template_of_the_default_robot_can_be_edited_into_a_small_one():
    keys = tomllib.loads(robot_template(load_robot()))
    keys["battery"]["nominal_v"] = 7.4
    keys["motors"] |= REWOUND | {"no_load_a": 0.025}
    assert load_robot(keys).motors.model_dump() == small(**REWOUND).model_dump()
