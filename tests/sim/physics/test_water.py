"""Added mass, drag, weight and buoyancy, against closed forms."""

import math

import numpy as np
import pytest

from eelbot.model.robot import load_robot
from eelbot.sim.constants import GRAVITY_M_S2
from eelbot.sim.physics import Swimmer

A_M, B_M = 0.065, 0.09  # the default section's half width and half height
MASS_KG = 4.5 + 12 * 2.7 + 0.54


def ballast(mass_kg, vertebrae=range(13), **place):
    return [{"vertebra": vertebra, "mass_kg": mass_kg, **place} for vertebra in vertebrae]


def depths_m(swimmer):
    return swimmer.position_m[2] + swimmer.tree.offset_m[:, 2]


def roll_rad(swimmer):
    return math.atan2(swimmer.rotation[2, 1], swimmer.rotation[2, 2])


def heel(swimmer, angle_rad):
    sin, cos = math.sin(angle_rad), math.cos(angle_rad)
    swimmer.rotation[:] = (1, 0, 0), (0, cos, -sin), (0, sin, cos)
    swimmer.tree.place()


def test_a_vertebra_carries_the_added_mass_of_an_elliptic_cylinder():
    swimmer = Swimmer(load_robot())
    inertia = swimmer.tree.inertia[swimmer.segments[1].link]
    assert np.diag(inertia)[:3] == pytest.approx([0.0103, 0.0417, 0.0517], abs=5e-5)
    assert np.diag(inertia)[3:] == pytest.approx([2.7, 6.517, 4.691], abs=5e-4)


def test_the_head_is_half_an_ellipsoid_on_a_cylinder():
    head = Swimmer(load_robot()).segments[0]
    nose_m, cylinder_m = 2 / 3 * 0.15, 0.15  # each one's volume over the full section
    centre_m = (nose_m * 3 / 8 * 0.15 - cylinder_m * 0.075) / (nose_m + cylinder_m)
    assert head.mass_centre_m() == pytest.approx((centre_m, 0, 0.02))
    per_m2 = 1000 * math.pi * (nose_m + cylinder_m)
    assert np.diag(head.added_inertia)[3:] == pytest.approx([0.6, per_m2 * B_M**2, per_m2 * A_M**2])


def test_a_neutral_robot_hangs_still_in_any_level_curve(pool):
    p = pool(np.tile([0.2, 0, 0], (12, 1)), skin={"stiffness_nm_per_rad": 0})
    p.hold(5)
    assert p.swimmer.position_m == pytest.approx([0, 0, 2], abs=1e-9)
    assert p.swimmer.specific_force_m_s2 == pytest.approx([0, 0, -9.81], abs=1e-9)


def test_a_glide_slows_as_quadratic_drag_says(pool):
    p = pool(vertebra={"keel_m": 0}, fins={"area_m2": 0})
    p.swimmer.tree.speed[3] = 0.5
    p.swimmer.tree.place()
    p.hold(10)
    skin_m2 = 0.490 * (1.95 + 0.15 * math.pi / 4) + 0.362 * 0.3  # perimeters times lengths
    drag_kg_m = 500 * (0.01 * skin_m2 + 0.2 * math.pi * A_M * B_M)
    expected_m_s = 1 / (1 / 0.5 + drag_kg_m * 10 / (MASS_KG + 0.6))
    assert p.swimmer.forward_speed_m_s == pytest.approx(expected_m_s, rel=0.005)


def test_it_rolls_with_a_pendulums_period(pool):
    p = pool()
    heel(p.swimmer, 0.05)
    rolls_rad = p.hold(4, roll_rad)
    crossings_s = p.sample_s * np.flatnonzero(np.diff(np.sign(rolls_rad)))

    keeled_kg, keel_m = MASS_KG - 0.54, 0.02
    rigid_kg_m2 = keeled_kg * ((A_M**2 + B_M**2) / 4 + keel_m**2) + 0.54 * B_M**2 / 4
    added_kg_m2 = 1000 * math.pi / 8 * (2.03 * (B_M**2 - A_M**2) ** 2 + 0.3 * B_M**4)
    swaying_kg = MASS_KG + 1000 * math.pi * B_M**2 * 2.35
    inertia_kg_m2 = rigid_kg_m2 + added_kg_m2 - (keeled_kg * keel_m) ** 2 / swaying_kg
    period_s = math.tau * math.sqrt(inertia_kg_m2 / (keeled_kg * GRAVITY_M_S2 * keel_m))
    assert period_s == pytest.approx(0.88, abs=0.01)
    assert 2 * np.diff(crossings_s).mean() == pytest.approx(period_s, rel=0.03)


def test_it_rights_itself_from_upside_down(pool):
    p = pool()
    heel(p.swimmer, 3.0)
    assert np.abs(p.hold(40, roll_rad)[-200:]).max() < math.radians(3)


def test_a_heavy_robot_sinks_at_its_terminal_speed(pool):
    p = pool(ballast=ballast(0.05), fins={"area_m2": 0})
    depth_m = p.hold(5, lambda swimmer: depths_m(swimmer).mean())
    speed_m_s = (depth_m[-1] - depth_m[-11]) / 0.1
    drag_kg_m = 1000 * (A_M * (1.95 + 0.15 * math.pi / 4) + 0.005 * 0.3)
    weight_n = 13 * 0.05 * GRAVITY_M_S2
    assert drag_kg_m * (speed_m_s + 0.01) * speed_m_s == pytest.approx(weight_n, rel=0.1)


def test_ballast_in_the_head_dips_the_nose(pool):
    p = pool(ballast=ballast(0.05, [0]) + ballast(-0.05, [12]))
    p.hold(3)
    assert p.swimmer.rotation[2, 0] > math.sin(math.radians(3))


def test_ballast_to_starboard_heels_it_until_the_keel_balances(pool):
    moved = ballast(0.1, starboard_m=0.05, down_m=0.03) + ballast(-0.1)
    p = pool(ballast=moved, head={"mass_kg": 2.7})  # every link alike, so that nothing twists
    expected_rad = math.atan2(0.1 * 0.05, 2.7 * 0.02 + 0.1 * 0.03)
    assert p.hold(30, roll_rad)[-880:].mean() == pytest.approx(expected_rad, rel=0.02)


def test_taking_mass_from_far_off_the_axis_leaves_a_real_inertia():
    robot = load_robot({"ballast": ballast(-0.27, [3], starboard_m=0.2, down_m=-0.2)})
    assert np.linalg.eigvalsh(Swimmer(robot).segments[3].dry_inertia).min() > 0


def test_a_light_robot_comes_to_rest_displacing_its_weight(pool):
    p = pool(ballast=ballast(-0.2))
    depth_m = p.hold(60, depths_m)[-500:]
    assert np.ptp(depth_m, axis=0).max() < 1e-3
    assert depth_m.min() > 0 and depth_m.max() < B_M
    displaced_kg = sum(segment.wet * segment.displaced_kg for segment in p.swimmer.segments)
    assert displaced_kg == pytest.approx(MASS_KG - 13 * 0.2, rel=1e-3)


def test_it_falls_freely_through_the_air_and_survives_the_splash(pool):
    p = pool()
    p.swimmer.position_m[2] = -2
    p.hold(0.5)
    assert p.swimmer.position_m[2] == pytest.approx(-2 + GRAVITY_M_S2 * 0.5**2 / 2, abs=0.005)
    assert p.swimmer.specific_force_m_s2 == pytest.approx([0, 0, 0], abs=1e-9)
    p.hold(10)
    assert np.abs(p.swimmer.velocity_m_s).max() < 0.1
    assert depths_m(p.swimmer).min() > 0


def test_it_cannot_swim_up_into_the_air(pool):
    depth_m = pool().swim(40, depths_m, frequency_hz=0.8, fins_deg=(25, 25))
    assert -B_M < depth_m.min() < B_M
