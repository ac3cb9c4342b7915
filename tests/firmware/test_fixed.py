"""The fixed-point functions against numpy's."""

import numpy as np
import pytest

from eelfw.core import fixed


@pytest.mark.parametrize(
    "name, most_deg, tolerance", [("sin", 720, 5e-7), ("cos", 720, 5e-7), ("tan", 22.5, 1e-4)]
)
def test_trigonometry(name, most_deg, tolerance):
    angles_deg = np.linspace(-most_deg, most_deg, 2881)
    values = [getattr(fixed, name)(round(1e6 * angle)) / fixed.ONE for angle in angles_deg]
    assert values == pytest.approx(getattr(np, name)(np.radians(angles_deg)), abs=tolerance)


def test_a_straight_joint_is_exact():
    assert (fixed.sin(0), fixed.cos(0)) == (0, fixed.ONE)


def test_the_arctangent():
    tangents = np.linspace(-1, 1, 2001)
    angles_deg = [fixed.atan(round(t * fixed.ONE)) / 1e6 for t in tangents]
    assert angles_deg == pytest.approx(np.degrees(np.arctan(tangents)), abs=0.001)


def test_the_square_root():
    squares = np.geomspace(0.05, 30, 500)
    roots = [fixed.sqrt(round(square * fixed.ONE)) / fixed.ONE for square in squares]
    assert roots == pytest.approx(np.sqrt(squares), abs=3e-7)
