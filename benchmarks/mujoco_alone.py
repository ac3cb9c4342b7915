"""The baseline for the simulator's speed: the same body in MuJoCo, with no boards and no buses.

It is MuJoCo at its cheapest for the job: Euler, the ellipsoid fluid model, no contacts, and one
vectorised PID loop on the joints themselves, with no linkage, fins or battery.
"""

import time

import mujoco
import numpy as np

from eelbot.model.robot import Robot

_STEP_S = 0.001
_FREQUENCY_HZ = 0.5
_AMPLITUDES_DEG = 4, 14
_WAVELENGTH_VERTEBRAE = 12
_EASE_S = 3.0
_MOTORS_PER_AXIS = np.array([2, 2, 1])  # yaw, pitch, roll


def step_cost_s(robot: Robot, duration_s: float) -> float:
    """Seconds per 1 ms step, over `duration_s` of the cruise gait."""
    model = _build(robot)
    data = mujoco.MjData(model)
    steps = round(duration_s / _STEP_S)
    start_s = time.perf_counter()
    _swim(robot, model, data, steps)
    cost_s = (time.perf_counter() - start_s) / steps
    if data.warning.number.any():
        raise RuntimeError("MuJoCo became unstable, so its time means nothing")
    return cost_s


def _swim(robot: Robot, model: mujoco.MjModel, data: mujoco.MjData, steps: int) -> None:
    motor, count, supply_v = robot.motors, robot.vertebrae, robot.battery.nominal_v
    amplitudes_rad = np.kron(np.radians(np.linspace(*_AMPLITUDES_DEG, count)), [1, 0, 0])
    lags_rad = np.repeat(2 * np.pi * np.arange(count) / _WAVELENGTH_VERTEBRAE, 3)
    angles_rad, volts = data.qpos[7 : 7 + 3 * count], data.ctrl
    sums_rad, last_miss_rad = np.zeros((2, 3 * count))
    kp, ki, kd = motor.kp_v_per_rad, motor.ki_v_per_rad_s * _STEP_S, motor.kd_v_s_per_rad / _STEP_S
    model.actuator_ctrllimited, model.actuator_ctrlrange = True, (-supply_v, supply_v)
    for step in range(steps):
        t_s = step * _STEP_S
        wave = np.sin(2 * np.pi * _FREQUENCY_HZ * t_s - lags_rad)
        miss_rad = min(t_s / _EASE_S, 1) * amplitudes_rad * wave - angles_rad
        sums_rad += miss_rad
        volts[:] = kp * miss_rad + ki * sums_rad + kd * (miss_rad - last_miss_rad)
        last_miss_rad = miss_rad
        mujoco.mj_step(model, data)


def _build(robot: Robot) -> mujoco.MjModel:
    spec = mujoco.MjSpec()
    spec.compiler.degree = False
    spec.option.timestep = _STEP_S
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_EULER
    spec.option.gravity = 0, 0, 0  # neutrally buoyant
    spec.option.density = robot.water.density_kg_m3
    spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONTACT
    vertebra, head, tail = robot.vertebra, robot.head, robot.tail

    def add_link(parent, behind_m: float, length_m: float, width_m: float, mass_kg: float):
        body = parent.add_body(pos=(-behind_m, 0, 0))
        body.add_geom(
            type=mujoco.mjtGeom.mjGEOM_ELLIPSOID,
            pos=(-length_m / 2, 0, 0),
            size=(length_m / 2, width_m / 2, vertebra.height_m / 2),
            mass=mass_kg,
            fluid_ellipsoid=1,
        )
        return body

    body = add_link(spec.worldbody, 0, head.length_m, vertebra.width_m, head.mass_kg)
    body.add_freejoint()
    behind_m = head.length_m
    for _ in range(robot.vertebrae):
        body = add_link(body, behind_m, vertebra.length_m, vertebra.width_m, vertebra.mass_kg)
        _add_wrist(robot, spec, body)
        behind_m = vertebra.length_m
    plate_m = tail.length_m / tail.plates
    for _ in range(tail.plates):
        body = add_link(body, behind_m, plate_m, tail.thickness_m, tail.mass_kg / tail.plates)
        stiffness = tail.stiffness_nm2 / plate_m
        body.add_joint(axis=(0, 0, -1), stiffness=stiffness, damping=tail.damping_s * stiffness)
        behind_m = plate_m
    return spec.compile()


def _add_wrist(robot: Robot, spec: mujoco.MjSpec, body: mujoco.MjsBody) -> None:
    motor, skin = robot.motors, robot.skin
    nm_per_v = motor.back_emf_v_s_per_rad / motor.resistance_ohm
    axes = -np.eye(3)[::-1]
    for axis, stop_rad, motors in zip(axes, robot.wrist.stops_rad, _MOTORS_PER_AXIS, strict=True):
        joint = body.add_joint(
            name=str(len(spec.actuators)),
            axis=axis,
            range=(-stop_rad, stop_rad),
            stiffness=skin.stiffness_nm_per_rad,
            damping=skin.damping_nm_s_per_rad + motors * nm_per_v * motor.back_emf_v_s_per_rad,
            armature=motors * motor.rotor_kg_m2 * motor.gear_ratio**2,
        )
        actuator = spec.add_actuator(target=joint.name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
        actuator.gear[0] = motors * nm_per_v
