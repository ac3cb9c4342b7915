"""Featherstone's articulated-body recursion, with every quantity in one common frame."""

from collections.abc import Sequence

import numpy as np

from .spatial import ZERO6, add6, dot6, multiply, read6, scale6, write6

# The columns of `pivot`: the entry on the diagonal, then those that pair a freedom with its
# parent and with its grandparent.
OWN, WITH_PARENT, WITH_GRANDPARENT = range(3)


class Recursion:
    """Accelerations of a tree of freedoms, in time linear in their number.

    Each freedom moves one body along one spatial axis, relative to the body of its parent.
    A parent comes before its children; the ground is -1. The caller fills `axis`, `effort`,
    `pivot`, and the `inertia` and `bias` of each body that has mass. `solve` uses them up.

    `pivot` is inertia that acts on the freedoms themselves, such as a geared rotor's. It may pair
    freedoms that are numbered in a row and have only massless, unbranched bodies between them.
    """

    def __init__(self, parents: Sequence[int], has_mass: Sequence[bool]) -> None:
        count = len(parents)
        self.parent = np.array(parents, np.int64)
        # A massless body starts empty, so the first child that is folded into it sets it.
        last_children = {parent: child for child, parent in enumerate(parents)}
        self._sets_parent = np.array(
            [last_children[p] == i and (p < 0 or not has_mass[p]) for i, p in enumerate(parents)]
        )
        self.axis = np.zeros((count, 6))
        self.effort = np.zeros(count)
        self.pivot = np.zeros((count, 3))
        self.acceleration = np.zeros(count)
        # These have one more row, the last, for the ground.
        self.inertia = np.zeros((count + 1, 6, 6))
        self.bias = np.zeros((count + 1, 6))  # the force needed if no freedom accelerates
        self._motion = np.zeros((count + 1, 6))
        self._response = np.zeros((count, 6))  # how a freedom yields to its parent's acceleration

    def solve(self) -> None:
        self._diagonalise()
        self._inward_pass()
        self._outward_pass()

    def _diagonalise(self) -> None:
        """Shear the axes of paired freedoms until their pivots are diagonal (an LDL step)."""
        axis, effort, pivot = self.axis, self.effort, self.pivot
        for i in range(len(effort) - 1, -1, -1):
            with_parent = pivot[i, WITH_PARENT]
            for back in range(WITH_PARENT, WITH_GRANDPARENT + 1):
                if pivot[i, back] == 0.0:
                    continue
                shear = pivot[i, back] / pivot[i, OWN]
                write6(axis, i - back, add6(read6(axis, i - back), read6(axis, i), -shear))
                effort[i - back] -= shear * effort[i]
                pivot[i - back, OWN] -= shear * pivot[i, back]
                if back == WITH_GRANDPARENT:
                    pivot[i - 1, WITH_PARENT] -= shear * with_parent
                pivot[i, back] = shear

    def _inward_pass(self) -> None:
        """From the tips inward, fold each body into its parent as seen through its freedom."""
        parents, axes, effort, pivot = self.parent, self.axis, self.effort, self.pivot
        inertias, biases, responses = self.inertia, self.bias, self._response
        acceleration = self.acceleration
        for i in range(len(parents) - 1, -1, -1):
            parent = parents[i]
            axis, bias, inertia = read6(axes, i), read6(biases, i), inertias[i]
            momentum = multiply(inertia, axis)
            mobility = 1.0 / (dot6(axis, momentum) + pivot[i, OWN])
            acceleration[i] = alone = mobility * (effort[i] - dot6(axis, bias))
            passed_on = add6(bias, momentum, alone)
            response = scale6(momentum, mobility)
            write6(responses, i, response)
            target = inertias[parent]
            if self._sets_parent[i]:
                write6(biases, parent, passed_on)
                for row in range(6):
                    write6(target, row, add6(read6(inertia, row), momentum, -response[row]))
            else:
                write6(biases, parent, add6(read6(biases, parent), passed_on, 1.0))
                for row in range(6):
                    rigid = add6(read6(target, row), read6(inertia, row), 1.0)
                    write6(target, row, add6(rigid, momentum, -response[row]))

    def _outward_pass(self) -> None:
        """From the ground outward, correct each freedom for its parent's acceleration."""
        parents, axes, shears = self.parent, self.axis, self.pivot
        motions, responses, acceleration = self._motion, self._response, self.acceleration
        motion = ZERO6
        for i in range(len(parents)):
            if parents[i] != i - 1:  # Along a chain it is the parent's already.
                motion = read6(motions, parents[i])
            sheared = acceleration[i] - dot6(read6(responses, i), motion)
            motion = add6(motion, read6(axes, i), sheared)
            write6(motions, i, motion)
            acceleration[i] = (
                sheared
                - shears[i, WITH_PARENT] * acceleration[i - 1]
                - shears[i, WITH_GRANDPARENT] * acceleration[i - 2]
            )
