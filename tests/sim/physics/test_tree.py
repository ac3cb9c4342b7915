"""The recursion, against MuJoCo and against the laws of conservation."""

import numpy as np
import pytest

from eelbot.model.robot import load_robot
from eelbot.sim.jit import entry, share
from eelbot.sim.physics import STEP_S
from eelbot.sim.physics.anatomy import build_joints, build_segments, build_tree
from eelbot.sim.physics.shape import Solid
from eelbot.sim.physics.tree import Joint, Tree
from support.mujoco_eel import eel_oracle, tree_oracle

ROBOT = load_robot()
SPRING_NM_PER_RAD = 20.0


@entry
def solve(tree, step_s):
    tree.place()
    tree.accelerate()
    if step_s:
        tree.advance(step_s)
        tree.place()


def random_rotation(random):
    rotation, _ = np.linalg.qr(random.normal(size=(3, 3)))
    return rotation * np.linalg.det(rotation)


def random_inertia(random):
    solid = Solid(1.0, np.zeros(3), 0.01 * np.eye(3))
    for _ in range(3):
        solid = solid.with_point(random.uniform(0.1, 1), random.normal(0, 0.2, 3))
    return solid.inertia


def random_tree(random, parents):
    joints = [
        Joint(parent, random.normal(0, 0.2, 3), random.normal(size=3), random_rotation(random))
        for parent in parents
    ]
    inertias = np.array([random_inertia(random) for _ in range(len(joints) + 1)])
    return share(Tree(joints, inertias)), tree_oracle(joints, inertias)


def eel(*, is_wet):
    segments = build_segments(ROBOT)
    tree = build_tree(build_joints(ROBOT), segments)
    dry = tree.inertia.copy()
    for segment in segments:
        dry[segment.link] = segment.dry_inertia
    if not is_wet:
        tree.inertia[:] = dry
    return share(tree), eel_oracle(ROBOT, dry)


def shake(tree, random):
    """A random state under random loads."""
    tree.rotation[0] = random_rotation(random)
    for values in (tree.position_m, tree.angle_rad, tree.speed, tree.torque_nm, tree.force):
        values[:] = random.normal(0, 0.5, values.shape)
    tree.force[~tree.inertia.any(axis=(1, 2))] = 0
    tree.pivot_kg_m2[:, 0] = random.uniform(0, 0.05, len(tree.angle_rad))


def relative_error(found, expected):
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


@pytest.mark.parametrize("seed", range(3))
def test_the_eel_in_a_vacuum_accelerates_as_in_mujoco(seed):
    tree, oracle = eel(is_wet=False)
    shake(tree, np.random.default_rng(seed))
    expected = oracle.rigid_acceleration(tree)
    solve(tree, 0.0)
    assert relative_error(tree.acceleration, expected) < 1e-9


@pytest.mark.parametrize(
    "parents",
    [
        pytest.param([], id="one link"),
        pytest.param(np.random.default_rng(0).integers(np.arange(1, 60)), id="random branches"),
        pytest.param([i & (i - 1) for i in range(1, 1024)], id="binomial, 1024 links"),
    ],
)
def test_any_tree_stands_and_accelerates_as_in_mujoco(parents):
    random = np.random.default_rng(1)
    tree, oracle = random_tree(random, parents)
    shake(tree, random)
    expected = oracle.rigid_acceleration(tree)
    solve(tree, 0.0)
    assert relative_error(tree.acceleration, expected) < 1e-9
    for body, link in oracle.links.items():
        assert tree.position_m + tree.offset_m[link] == pytest.approx(oracle.data.xpos[body])
        assert tree.rotation[link].ravel() == pytest.approx(oracle.data.xmat[body])


@pytest.mark.parametrize("seed", range(3))
def test_the_eel_in_an_ideal_fluid_accelerates_as_a_dense_solution_says(seed):
    tree, oracle = eel(is_wet=True)
    shake(tree, np.random.default_rng(seed))
    expected = oracle.dense_acceleration(tree, np.diag(tree.pivot_kg_m2[:, 0]))
    solve(tree, 0.0)
    assert relative_error(tree.acceleration, expected) < 1e-9


def test_pivots_that_pair_the_axes_of_a_wrist_act_as_a_full_matrix():
    random = np.random.default_rng(2)
    tree, oracle = eel(is_wet=True)
    shake(tree, random)
    rotors = np.diag(tree.pivot_kg_m2[:, 0])
    for first in range(0, 3 * ROBOT.vertebrae, 3):
        jacobian = random.normal(0, 0.3, (3, 3))
        rotors[first : first + 3, first : first + 3] = jacobian.T @ jacobian
    for back in range(3):
        tree.pivot_kg_m2[back:, back] = np.diag(rotors, -back)
    expected = oracle.dense_acceleration(tree, rotors)
    solve(tree, 0.0)
    assert relative_error(tree.acceleration, expected) < 1e-9


def test_a_malformed_tree_is_refused():
    with pytest.raises(ValueError, match="parent must come before"):
        Tree([Joint(1, (0, 0, 0), (0, 0, 1))], [np.eye(6)] * 2)
    with pytest.raises(ValueError, match="2 links need"):
        Tree([Joint(0, (0, 0, 0), (0, 0, 1))], [np.eye(6)])


def twanged_eel():
    """In an ideal fluid, drifting and tumbling, with a spring on every joint."""
    random = np.random.default_rng(3)
    tree, _ = eel(is_wet=True)
    tree.angle_rad[:] = random.normal(0, 0.03, len(tree.angle_rad))
    tree.speed[:6] = 0.2, 0.1, 0.2, 0.5, 0.1, -0.1
    tree.pivot_kg_m2[:, 0] = 0.037
    return tree


def invariants(tree):
    """Energy, linear impulse, and angular impulse about the world's origin."""
    solve(tree, 0.0)
    momenta = np.einsum("lij,lj->li", tree.inertia, tree.motion)
    energy = np.vdot(momenta, tree.motion) + tree.pivot_kg_m2[:, 0] @ tree.speed_rad_s**2
    energy += SPRING_NM_PER_RAD * tree.angle_rad @ tree.angle_rad
    angular, linear = np.einsum("lij,lkj->kli", tree.rotation, momenta.reshape(-1, 2, 3))
    angular += np.cross(tree.position_m + tree.offset_m, linear)
    return energy / 2, linear.sum(axis=0), angular.sum(axis=0)


def drifts(integrate, step_s):
    """How far each invariant has moved after 5 s."""
    tree = twanged_eel()
    before = invariants(tree)
    for _ in range(round(5 / step_s)):
        integrate(tree, step_s)
    return np.array([relative_error(*pair) for pair in zip(invariants(tree), before, strict=True)])


def production_step(tree, step_s):
    tree.torque_nm[:] = -SPRING_NM_PER_RAD * tree.angle_rad
    solve(tree, step_s)


def runge_kutta_step(tree, step_s):
    parts = (tree.position_m, tree.rotation[0], tree.angle_rad, tree.speed)
    start = [part.copy() for part in parts]

    def slopes_after(fraction, slopes):
        for part, origin, slope in zip(parts, start, slopes, strict=True):
            part[:] = origin + fraction * step_s * slope
        production_step(tree, 0.0)
        rotation, (x, y, z), velocity = tree.rotation[0], tree.speed[:3], tree.speed[3:6]
        turning = rotation @ np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
        return rotation @ velocity, turning, tree.speed_rad_s.copy(), tree.acceleration.copy()

    stages = [slopes_after(0, [0] * len(parts))]
    for fraction in (0.5, 0.5, 1):
        stages.append(slopes_after(fraction, stages[-1]))
    for part, origin, a, b, c, d in zip(parts, start, *stages, strict=True):
        part[:] = origin + step_s / 6 * (a + 2 * b + 2 * c + d)


def test_the_equations_conserve_energy_and_impulse():
    assert drifts(runge_kutta_step, STEP_S).max() < 1e-6


def test_the_production_step_nearly_conserves_them_and_is_of_first_order():
    coarse, fine = drifts(production_step, STEP_S), drifts(production_step, STEP_S / 2)
    assert coarse.max() < 0.02
    assert fine / coarse == pytest.approx(0.5, abs=0.1)
