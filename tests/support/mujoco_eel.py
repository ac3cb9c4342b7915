"""MuJoCo as an oracle for the dynamics of a tree: the eel's, or any other."""

from collections.abc import Sequence

import mujoco
import numpy as np

from eelbot.model.robot import Robot
from eelbot.sim.physics.tree import Joint, Tree

_BASE_FREEDOMS = 6


class Oracle:
    """A MuJoCo model, and for each of its bodies the link of the tree that it stands for.

    Speeds and accelerations go in and come out in the order and the axes of `Tree.speed`.
    """

    def __init__(self, spec: mujoco.MjSpec, links: dict[str, int]) -> None:
        spec.option.gravity = 0, 0, 0
        self.model = spec.compile()
        self.data = mujoco.MjData(self.model)
        self.links = {self.model.body(name).id: link for name, link in links.items()}
        # MuJoCo numbers joints depth first. Each is named for its place in `Tree.speed`.
        hinges = [int(self.model.joint(j).name) for j in range(1, self.model.njnt)]
        self._order = np.array([3, 4, 5, 0, 1, 2, *hinges])

    def take_state(self, tree: Tree) -> None:
        data = self.data
        data.qpos[:3] = tree.position_m
        mujoco.mju_mat2Quat(data.qpos[3:7], tree.rotation[0].ravel())
        data.qpos[7:] = tree.angle_rad[self._order[_BASE_FREEDOMS:] - _BASE_FREEDOMS]
        data.qvel = tree.speed[self._order]
        data.qvel[:3] = tree.rotation[0] @ data.qvel[:3]
        mujoco.mj_forward(self.model, data)

    def rigid_acceleration(self, tree: Tree) -> np.ndarray:
        """MuJoCo's own answer under the tree's loads. It has no pivots between two joints."""
        model, data = self.model, self.data
        model.dof_armature = self._joint_values(tree.pivot_kg_m2[:, 0])
        self.take_state(tree)
        data.qfrc_applied = self._joint_values(tree.torque_nm)
        for body, link in self.links.items():
            moment, force = tree.force[link].reshape(2, 3) @ data.xmat[body].reshape(3, 3).T
            mujoco.mj_applyFT(model, data, force, moment, data.xpos[body], body, data.qfrc_applied)
        mujoco.mj_forward(model, data)
        return self._for_tree(data.qacc, tree)

    def dense_acceleration(self, tree: Tree, joint_inertia: np.ndarray) -> np.ndarray:
        """Kirchhoff's equations for any link inertias, summed over MuJoCo's Jacobians."""
        self.take_state(tree)
        mass = np.pad(joint_inertia, (_BASE_FREEDOMS, 0))[np.ix_(self._order, self._order)]
        effort = self._joint_values(tree.torque_nm)
        for body, link in self.links.items():
            jacobian = self._in_body_axes(mujoco.mj_jac, body)
            spin, velocity = (jacobian @ self.data.qvel).reshape(2, 3)
            drift = self._in_body_axes(mujoco.mj_jacDot, body) @ self.data.qvel
            drift[3:] -= np.cross(spin, velocity)
            inertia = tree.inertia[link]
            angular, linear = (inertia @ np.r_[spin, velocity]).reshape(2, 3)
            bias = np.r_[
                np.cross(spin, angular) + np.cross(velocity, linear), np.cross(spin, linear)
            ]
            mass += jacobian.T @ inertia @ jacobian
            effort += jacobian.T @ (tree.force[link] - bias - inertia @ drift)
        return self._for_tree(np.linalg.solve(mass, effort), tree)

    def _in_body_axes(self, jacobian_function, body: int) -> np.ndarray:
        linear, angular = np.zeros((2, 3, self.model.nv))
        jacobian_function(self.model, self.data, linear, angular, self.data.xpos[body], body)
        to_body = self.data.xmat[body].reshape(3, 3).T
        return np.vstack([to_body @ angular, to_body @ linear])

    def _joint_values(self, values: np.ndarray) -> np.ndarray:
        return np.pad(values, (_BASE_FREEDOMS, 0))[self._order]

    def _for_tree(self, qacc: np.ndarray, tree: Tree) -> np.ndarray:
        acceleration = np.empty_like(qacc)
        acceleration[self._order] = qacc
        turning = np.cross(tree.speed[:3], tree.speed[3:6])
        acceleration[3:6] = tree.rotation[0].T @ acceleration[3:6] - turning
        return acceleration


def tree_oracle(joints: Sequence[Joint], inertias: np.ndarray) -> Oracle:
    """One body for each link. Every inertia must be a rigid body's."""
    spec = mujoco.MjSpec()
    bodies = [_add_body(spec.worldbody, 0, (0, 0, 0), inertias)]
    bodies[0].add_freejoint()
    for j, joint in enumerate(joints):
        body = _add_body(bodies[joint.parent], j + 1, joint.offset_m, inertias)
        mujoco.mju_mat2Quat(body.quat, np.ravel(joint.rotation))
        body.add_joint(name=str(_BASE_FREEDOMS + j), axis=joint.axis)
        bodies.append(body)
    return Oracle(spec, {body.name: int(body.name) for body in bodies})


def eel_oracle(robot: Robot, inertias: np.ndarray) -> Oracle:
    """The eel's skeleton, laid out from its description alone, with no massless links."""
    spec = mujoco.MjSpec()
    bodies = [_add_body(spec.worldbody, 0, (0, 0, 0), inertias)]
    bodies[0].add_freejoint()
    yaw, pitch, roll = -np.eye(3)[::-1]
    vertebrae = [((yaw, pitch, roll), robot.vertebra.length_m)] * robot.vertebrae
    plates = [((yaw,), robot.tail.length_m / robot.tail.plates)] * robot.tail.plates
    link, behind_m = 0, robot.head.length_m / 2
    for axes, length_m in vertebrae + plates:
        bodies.append(_add_body(bodies[-1], link + len(axes), (-behind_m, 0, 0), inertias))
        for axis in axes:
            bodies[-1].add_joint(name=str(_BASE_FREEDOMS + link), axis=axis)
            link += 1
        behind_m = length_m
    return Oracle(spec, {body.name: int(body.name) for body in bodies})


def _add_body(parent: mujoco.MjsBody, link: int, offset_m, inertias: np.ndarray) -> mujoco.MjsBody:
    inertia = inertias[link]
    mass_kg, first_moment = inertia[3, 3], inertia[:3, 3:]
    central = inertia[:3, :3] - first_moment @ first_moment.T / mass_kg
    body = parent.add_body(name=str(link), pos=offset_m, mass=mass_kg, explicitinertial=True)
    body.ipos = first_moment[[2, 0, 1], [1, 2, 0]] / mass_kg
    # MuJoCo's own search for the principal axes stops well short of rounding error.
    body.inertia, axes = np.linalg.eigh(central)
    mujoco.mju_mat2Quat(body.iquat, (axes * np.linalg.det(axes)).ravel())
    return body
