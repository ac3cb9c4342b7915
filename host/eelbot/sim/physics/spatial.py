"""Vector algebra on tuples, which compiled code keeps in registers and never allocates.

A spatial vector has its angular part first: (spin, velocity) for a motion, (moment, force) for
a force. A rotation is a tuple of its rows, and so is a 6x6 matrix.
"""

import math

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Vector = tuple[float, float, float]
Spatial = tuple[float, float, float, float, float, float]
Rotation = tuple[Vector, Vector, Vector]
Matrix = tuple[Spatial, Spatial, Spatial, Spatial, Spatial, Spatial]

X, Y, Z = range(3)
ZERO3: Vector = (0.0, 0.0, 0.0)
ZERO6: Spatial = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0)


def read3(rows: Array, i: int) -> Vector:
    return rows[i, 0], rows[i, 1], rows[i, 2]


def write3(rows: Array, i: int, a: Vector) -> None:
    rows[i, 0], rows[i, 1], rows[i, 2] = a


def read6(rows: Array, i: int) -> Spatial:
    return rows[i, 0], rows[i, 1], rows[i, 2], rows[i, 3], rows[i, 4], rows[i, 5]


def write6(rows: Array, i: int, a: Spatial) -> None:
    rows[i, 0], rows[i, 1], rows[i, 2], rows[i, 3], rows[i, 4], rows[i, 5] = a


def read_rotation(rotations: Array, i: int) -> Rotation:
    rows = rotations[i]
    return read3(rows, X), read3(rows, Y), read3(rows, Z)


def write_rotation(rotations: Array, i: int, rotation: Rotation) -> None:
    for row in range(3):
        write3(rotations[i], row, rotation[row])


def read_matrix(rows: Array) -> Matrix:
    upper = read6(rows, 0), read6(rows, 1), read6(rows, 2)
    lower = read6(rows, 3), read6(rows, 4), read6(rows, 5)
    return upper + lower


def write_matrix(rows: Array, matrix: Matrix) -> None:
    for row in range(6):
        write6(rows, row, matrix[row])


def add3(a: Vector, b: Vector, scale: float) -> Vector:
    """a + scale * b"""
    return a[0] + scale * b[0], a[1] + scale * b[1], a[2] + scale * b[2]


def add6(a: Spatial, b: Spatial, scale: float) -> Spatial:
    """a + scale * b"""
    return add3(a[:3], b[:3], scale) + add3(a[3:], b[3:], scale)


def scale6(a: Spatial, scale: float) -> Spatial:
    return scale * a[0], scale * a[1], scale * a[2], scale * a[3], scale * a[4], scale * a[5]


def mix(rows: tuple[Spatial, Spatial, Spatial], weights: Vector) -> Spatial:
    """The weighted sum of three rows."""
    return add6(add6(scale6(rows[0], weights[0]), rows[1], weights[1]), rows[2], weights[2])


def dot3(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def dot6(a: Spatial, b: Spatial) -> float:
    return dot3(a[:3], b[:3]) + dot3(a[3:], b[3:])


def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


def rotate(rotation: Rotation, a: Vector) -> Vector:
    return dot3(rotation[X], a), dot3(rotation[Y], a), dot3(rotation[Z], a)


def unrotate(rotation: Rotation, a: Vector) -> Vector:
    x, y, z = rotation
    return rotate(((x[0], y[0], z[0]), (x[1], y[1], z[1]), (x[2], y[2], z[2])), a)


def compose(outer: Rotation, inner: Rotation) -> Rotation:
    """The matrix product."""
    return unrotate(inner, outer[X]), unrotate(inner, outer[Y]), unrotate(inner, outer[Z])


def turn(axis: Vector, angle_rad: float) -> Rotation:
    """The rotation about a unit axis."""
    return turn_from_sines(axis, math.sin(angle_rad), math.cos(angle_rad))


def turn_from_sines(axis: Vector, sin: float, cos: float) -> Rotation:
    x, y, z = axis
    rest = 1.0 - cos
    xy, yz, zx = rest * x * y, rest * y * z, rest * z * x
    return (
        (rest * x * x + cos, xy - sin * z, zx + sin * y),
        (xy + sin * z, rest * y * y + cos, yz - sin * x),
        (zx - sin * y, yz + sin * x, rest * z * z + cos),
    )


def multiply(matrix: Array, a: Spatial) -> Spatial:
    """A symmetric 6x6 matrix times a spatial vector."""
    rows = read_matrix(matrix)
    return add6(mix(rows[:3], a[:3]), mix(rows[3:], a[3:]), 1.0)


def velocity_at(motion: Spatial, point_m: Vector) -> Vector:
    return add3(motion[3:], cross(motion[:3], point_m), 1.0)


def force_at(force_n: Vector, point_m: Vector) -> Spatial:
    return cross(point_m, force_n) + force_n


def cross_motion(motion: Spatial, carried: Spatial) -> Spatial:
    """The rate of change of a motion vector that is fixed in a moving body."""
    spin, velocity = motion[:3], motion[3:]
    linear = add3(cross(spin, carried[3:]), cross(velocity, carried[:3]), 1.0)
    return cross(spin, carried[:3]) + linear


def cross_force(motion: Spatial, carried: Spatial) -> Spatial:
    """The rate of change of a force or momentum that is fixed in a moving body."""
    spin, velocity = motion[:3], motion[3:]
    angular = add3(cross(spin, carried[:3]), cross(velocity, carried[3:]), 1.0)
    return angular + cross(spin, carried[3:])


def motion_into(rotation: Rotation, origin_m: Vector, motion: Spatial) -> Spatial:
    """A motion, as the frame with that rotation and origin sees it."""
    return unrotate(rotation, motion[:3]) + unrotate(rotation, velocity_at(motion, origin_m))


def force_out_of(rotation: Rotation, origin_m: Vector, force: Spatial) -> Spatial:
    """A force given in the frame with that rotation and origin, as seen from outside."""
    linear = rotate(rotation, force[3:])
    return add3(rotate(rotation, force[:3]), cross(origin_m, linear), 1.0) + linear


def columns_out_of(rotation: Rotation, origin_m: Vector, matrix: Matrix) -> Matrix:
    """`force_out_of` for all six columns at once, which vector instructions do well."""
    x, y, z = origin_m
    moments, forces = matrix[:3], matrix[3:]
    force_x = mix(forces, rotation[X])
    force_y = mix(forces, rotation[Y])
    force_z = mix(forces, rotation[Z])
    moment_x = add6(add6(mix(moments, rotation[X]), force_z, y), force_y, -z)
    moment_y = add6(add6(mix(moments, rotation[Y]), force_x, z), force_z, -x)
    moment_z = add6(add6(mix(moments, rotation[Z]), force_y, x), force_x, -y)
    return moment_x, moment_y, moment_z, force_x, force_y, force_z
