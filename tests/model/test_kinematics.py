import numpy as np
import pytest

from eelbot import InputError, load_robot, wrist_fk, wrist_ik
from eelbot.model.robot.linkage import solve_leg
from support.paths import wrist_vectors


def test_inverse_matches_the_vectors():
    poses, cranks = wrist_vectors()
    assert np.abs(wrist_ik(poses) - cranks).max() < 1e-9


def test_forward_matches_the_vectors():
    poses, cranks = wrist_vectors()
    assert np.abs(wrist_fk(cranks) - poses).max() < 1e-9


def test_any_leading_shape_is_kept():
    assert wrist_ik([20, 0, 0]) == pytest.approx([20, 20, 0])
    assert wrist_fk(np.zeros((4, 5, 3))).shape == (4, 5, 3)
    assert wrist_ik(np.zeros((0, 3))).shape == (0, 3)


def test_another_geometry_closes_its_rods():
    robot = load_robot({"wrist": {"rod_mm": 70, "crank_mm": 30}})
    poses = np.random.default_rng(1).uniform(-1, 1, (50, 3)) * (30, 15, 4)
    for (yaw, pitch, roll), cranks in zip(np.radians(poses), wrist_ik(poses, robot), strict=True):
        turned = _turn(0, roll) @ _turn(1, pitch) @ _turn(2, yaw)
        for side, q in zip((-1, 1), np.radians(cranks[:2]), strict=True):
            pin = np.array([-70 - 30 * np.sin(q), 30 * np.cos(q), 30 * side])
            assert np.linalg.norm(pin - turned @ (0, 30, 30 * side)) == pytest.approx(70, abs=1e-9)
    assert wrist_fk(wrist_ik(poses, robot), robot) == pytest.approx(poses, abs=1e-9)


def _turn(axis, angle):
    i, j = (axis + 1) % 3, (axis + 2) % 3
    matrix = np.eye(3)
    matrix[[i, i, j, j], [i, j, i, j]] = np.cos(angle), -np.sin(angle), np.sin(angle), np.cos(angle)
    return matrix


def test_jacobian_matches_finite_differences():
    pose, step = np.array([20.0, 10.0, 3.0]), 1e-5 * np.eye(3)
    slopes = (wrist_ik(pose + step) - wrist_ik(pose - step)).T / 2e-5
    for leg, side in enumerate((-1, 1)):
        assert solve_leg(2**0.5, side, *np.radians(pose))[1:] == pytest.approx(
            slopes[leg], abs=1e-7
        )


@pytest.mark.parametrize(
    "solve, angles, words",
    [
        (wrist_ik, [[0, 0, 0], [-35, -20, 4]], "cannot reach yaw, pitch, roll = -35, -20, 4"),
        (wrist_ik, [0, np.inf, 0], "cannot reach"),
        (wrist_ik, [1, 2], "shape"),
        (wrist_ik, ["a", 2, 3], "numbers"),
        (wrist_fk, [120, -120, 0], "no pose"),
        (wrist_fk, [np.inf, 0, 0], "no pose"),
    ],
)
def test_impossible_angles_are_named(solve, angles, words):
    with pytest.raises(InputError, match=words):
        solve(angles)


def test_a_gap_stays_a_gap():
    poses = wrist_fk([[np.nan] * 3, [5, 5, 0]], {"vertebrae": 3})
    assert np.isnan(poses[0]).all() and poses[1] == pytest.approx([5, 0, 0])
