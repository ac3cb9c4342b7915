"""Motors, fins and battery, against the motor's equations and the conservation of energy."""

import math

import numpy as np
import pytest

from eelbot.model.robot.body import BatteryTable
from eelbot.model.robot.hardware import MotorTable
from eelbot.sim.physics import STEP_S
from eelbot.sim.physics.battery import Pack
from eelbot.sim.physics.motor import Gearmotor

OHM, NM_PER_A, NO_LOAD_A, ROTOR_KG_M2 = 91.4, 0.0435 * 400, 0.005, 2.3e-7 * 400**2
PORT_FIN, STARBOARD_FIN = 0, 1


def motor_index(vertebra, motor):
    return 2 + 3 * (vertebra - 1) + motor - 1


def turning_motor(volts, speed_rad_s):
    motor = Gearmotor(MotorTable())
    motor.connect(volts, True)
    motor.finish(speed_rad_s)
    return motor


def test_a_motor_barely_turning_gives_its_stall_torque():
    torque_nm, _ = turning_motor(37, 0.02).load()
    assert torque_nm == pytest.approx(NM_PER_A * (0.75 * 37 / OHM - NO_LOAD_A), rel=0.01)


def test_an_unloaded_motor_reaches_its_free_speed(pool):
    p = pool(fins={"area_m2": 0})
    p.swimmer.volts[:2] = 37, -37
    p.hold(0.15)
    free_rad_s = (37 - OHM * NO_LOAD_A / 0.75) / NM_PER_A
    assert math.degrees(free_rad_s) == pytest.approx(120, abs=0.5)
    assert p.swimmer.speed_rad_s[:2] == pytest.approx([free_rad_s, -free_rad_s], rel=1e-3)
    assert p.swimmer.current_a(PORT_FIN, 37) == pytest.approx(NO_LOAD_A / 0.75, rel=0.01)


def test_a_fin_stalls_at_its_stop(pool):
    p = pool()
    p.swimmer.volts[STARBOARD_FIN] = -37
    p.hold(1)
    assert np.degrees(p.swimmer.angle_rad[:2]) == pytest.approx([0, -29.2], abs=0.05)
    assert p.swimmer.current_a(STARBOARD_FIN, -37) == pytest.approx(-37 / OHM)
    assert p.swimmer.electrical_power_w == pytest.approx(37**2 / OHM)


def test_the_flow_turns_a_loose_fin_into_line(pool):
    p = pool(motors={"no_load_a": 0})
    p.swimmer.fins[PORT_FIN].motor.angle_rad = 0.4
    p.swimmer.connected[PORT_FIN] = False
    p.swimmer.tree.speed[3] = 1.0
    p.swimmer.tree.place()
    assert p.hold(2, lambda swimmer: swimmer.angle_rad[PORT_FIN]).min() < 0.1


@pytest.mark.parametrize("volts", [-37, -5, 0, 5, 37])
@pytest.mark.parametrize("speed_rad_s", [-5, -1, -0.01, 0.01, 1, 5])
def test_a_motor_never_gives_more_than_it_takes(volts, speed_rad_s):
    motor = turning_motor(volts, speed_rad_s)
    torque_nm, _ = motor.load()
    motor.finish(speed_rad_s)
    current_a = (volts - NM_PER_A * speed_rad_s) / OHM
    assert motor.shaft_w == pytest.approx(torque_nm * speed_rad_s)
    assert motor.shaft_w < volts * current_a - OHM * current_a**2
    assert motor.drawn_w == pytest.approx(max(volts * current_a, 0))


@pytest.mark.parametrize(
    "motor, signs", [(1, (1, 1, 0)), (2, (1, -1, 0)), (3, (0, 0, 1))], ids=["q1", "q2", "q3"]
)
def test_positive_volts_raise_their_own_crank(pool, motor, signs):
    p = pool()
    p.swimmer.volts[motor_index(5, motor)] = 20
    p.hold(0.1)
    assert np.argmax(p.swimmer.angle_rad) == motor_index(5, motor)
    pose_rad = p.swimmer.joints_rad[4]
    assert pose_rad @ signs > 0.8 * np.linalg.norm(pose_rad) * np.linalg.norm(signs)


def test_each_motor_has_its_own_parameters(pool):
    swimmer = pool(motor=[{"vertebra": 3, "motor": 2, "resistance_ohm": 10}]).swimmer
    expected_a = np.full(38, 10 / OHM)
    expected_a[motor_index(3, 2)] = 1
    assert [swimmer.current_a(motor, 10) for motor in range(38)] == pytest.approx(expected_a)


def test_a_disconnected_motor_ignores_its_volts(pool):
    p = pool()
    p.swimmer.volts[:], p.swimmer.connected[:] = 37, False
    p.hold(0.2)
    assert p.swimmer.angle_rad == pytest.approx(0, abs=1e-9)
    assert p.swimmer.electrical_power_w == p.swimmer.current_a(5, 37) == 0


def test_shorted_windings_brake_and_open_ones_do_not(pool):
    speeds_rad_s = {}
    for is_connected in (True, False):
        p = pool(fins={"area_m2": 0})
        p.swimmer.volts[PORT_FIN] = 37
        p.hold(0.1)
        p.swimmer.volts[PORT_FIN], p.swimmer.connected[PORT_FIN] = 0, is_connected
        seen = p.hold(0.06, lambda swimmer: swimmer.speed_rad_s[PORT_FIN])
        speeds_rad_s[is_connected] = seen
    assert speeds_rad_s[True][-1] < 0.02
    coasting_rad_s2 = np.diff(speeds_rad_s[False]) / p.sample_s
    assert coasting_rad_s2 == pytest.approx(-NM_PER_A * NO_LOAD_A / ROTOR_KG_M2, rel=0.01)


def test_a_seized_crank_holds_while_its_partner_turns(pool):
    p = pool()
    p.swimmer.motors[motor_index(4, 1)].friction_nm = 1e4
    p.swimmer.volts[motor_index(4, 2)] = 37
    p.hold(1)
    assert abs(p.swimmer.angle_rad[motor_index(4, 1)]) < math.radians(0.05)
    assert p.swimmer.angle_rad[motor_index(4, 2)] > math.radians(25)


def stored_energy_j(swimmer):
    """With no keel and no fins: in the links and their water, the rotors, springs and stops."""
    tree = swimmer.tree
    twice_j = np.einsum("li,lij,lj", tree.motion, tree.inertia, tree.motion)
    twice_j += ROTOR_KG_M2 * np.sum(swimmer.speed_rad_s[2:] ** 2)
    twice_j += np.sum(swimmer.joints_rad**2) + np.dot([20, 10, 10], swimmer.tail_rad**2)
    beyond_rad = np.maximum(np.abs(swimmer.joints_rad) - np.radians([30, 15, 4]), 0)
    return (twice_j + 2000 * np.sum(beyond_rad**2)) / 2


@pytest.mark.parametrize("is_connected", [True, False], ids=["shorted", "open"])
@pytest.mark.parametrize("gears", [{}, {"gear_efficiency": 1, "no_load_a": 0}])
def test_a_back_driven_robot_only_loses_energy(pool, is_connected, gears):
    p = pool(vertebra={"keel_m": 0}, fins={"area_m2": 0}, motors=gears)
    p.swimmer.position_m[2] = 100
    p.thrash(3, lambda _: 0)
    p.swimmer.volts[:], p.swimmer.connected[:] = 0, is_connected
    assert np.diff(p.hold(5, stored_energy_j)).max() < 0


def test_a_pack_without_resistance_gives_its_nominal_energy():
    pack = Pack(BatteryTable(resistance_ohm=0), boards=7)
    volts = [pack.volts]
    while pack.charge > 0:
        pack.supply(100 - 7 * 2.15, 1.0)
        volts.append(pack.volts)
    assert 100 * len(volts) / 3600 == pytest.approx(37 * 4, rel=1e-3)
    assert pack.full_energy_wh == 37 * 4
    assert (volts[0], volts[-1]) == pytest.approx((42, 30), abs=0.02)
    assert np.diff(volts).max() <= 0


def test_a_pack_sags_by_ohms_law_and_outlasts_an_overload():
    pack = Pack(BatteryTable(nominal_v=18.5, resistance_ohm=0.5), boards=0)
    pack.supply(40, 0)
    assert (pack.volts, pack.amps) == pytest.approx((21 - 0.5 * 2, 2))
    pack.supply(1e6, 0)
    assert (pack.volts, pack.amps) == pytest.approx((10.5, 21))


@pytest.mark.parametrize("pack_ohm", [0.1, 0.5, 1])
def test_stalled_motors_and_a_weak_pack_settle_as_a_voltage_divider(pack_ohm):
    pack, count = Pack(BatteryTable(resistance_ohm=pack_ohm), boards=0), 144
    for _ in range(8):
        motor = turning_motor(pack.volts, 0)
        pack.supply(count * motor.drawn_w, 0, count * motor.drawn_w_per_v(pack.volts))
    assert pack.volts == pytest.approx(42 * OHM / (OHM + count * pack_ohm))
    assert pack.amps == pytest.approx(42 / (OHM / count + pack_ohm))


def test_the_battery_pays_for_the_motors_and_the_boards(pool):
    p = pool(battery={"charge": 0.5})
    swimmer, battery, used_c = p.swimmer, p.swimmer.battery, 0
    swimmer.volts[:] = np.random.default_rng(0).uniform(-37, 37, 38)
    for step in range(400):
        if step == 200:
            swimmer.volts[:] /= 10  # now many of them brake
        p.step()
        currents_a = (swimmer.volts - NM_PER_A * swimmer.speed_rad_s) / OHM
        motors_w = np.maximum(swimmer.volts * currents_a, 0).sum()
        assert battery.volts * battery.amps == pytest.approx(motors_w + 7 * 2.15, rel=0.002)
        used_c += battery.amps * STEP_S
    assert (0.5 - battery.charge) * 4 * 3600 == pytest.approx(used_c)
