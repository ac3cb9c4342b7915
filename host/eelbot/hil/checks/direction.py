"""The direction check: jog each motor both ways in open loop, and see which encoder counts."""

import math
from typing import NamedTuple

import numpy as np

from eelbot.live.bringup.motors import WiredMotor, motors_of
from eelbot.model.robot.hardware import MotorTable
from eelbot.protocol.frames import HEAD_BATTERY, IDENTITY

from ..bench import Bench
from ..results import CheckResult, Diagnosis

_TRAVEL_RAD = math.radians(1.5)  # of a free motor; the 16-bit counters tell 2.9 degrees at least
_LEAST_PUSH_S = 0.03
_RAMP_MS = 28  # about half of the ramp with which a board starts a jog
_SETTLE_MS = 50
_MOVED_DEG = 0.3
_MOST_OFFSET = 100  # of 2048
_NO_CURRENT, _STALL_CURRENT = 0.04, 0.7  # shares of what the jog's voltage drives at rest


class _JogResponse(NamedTuple):
    """Of one motor, to a jog forward and one back."""

    moved_deg: list[float]  # by channel, signed as this motor's encoder should count
    current_share: float


def direction(bench: Bench, result: CheckResult) -> None:
    robot, node = bench.robot, result.node
    result.figures["supply_v"] = volts = supply_v(bench, node)
    low_v, high_v = robot.battery.resting_v[0], 1.05 * robot.battery.resting_v[-1]
    if not low_v <= volts <= high_v:
        text = f"It reads {volts:g} V on the motors' supply, not {low_v:.0f} to {high_v:.0f}."
        remedy = "Release the kill switch; check the supply, its divider and supply_range_v."
        result.fail("supply_wrong", text, remedy)
        return
    bench.clear()
    resting = bench.probes.read_channels(node)
    for wired, motor in motors_on(bench, node):
        if abs(offset := resting[wired.channel].current_adc) > _MOST_OFFSET:
            amps = offset / 2048 * robot.boards.current_range_a
            text = f"{wired.name} reads {amps:.2f} A while it is off."
            remedy = f"Channel {wired.channel}'s amplifier must give half of 3.3 V at no current."
            result.fail("current_offset", text, remedy)
            continue
        response = _jog_both_ways(bench, wired, motor)
        result.figures[f"{wired.name}_deg"] = round(response.moved_deg[wired.channel], 2)
        if diagnosis := _diagnose(wired, motor, response):
            result.diagnoses.append(diagnosis)


def motors_on(bench: Bench, node: int) -> list[tuple[WiredMotor, MotorTable]]:
    robot = bench.robot
    wired = [motor for motor in motors_of(robot) if motor.node == node]
    return [(w, robot.motor_at(*at)) for w, at in zip(wired, robot.motors_of(node), strict=True)]


def supply_v(bench: Bench, node: int) -> float:
    return bench.latest(IDENTITY, node)["supply"] if node else bench.latest(HEAD_BATTERY)["voltage"]


def _jog_both_ways(bench: Bench, wired: WiredMotor, motor: MotorTable) -> _JogResponse:
    probes, node = bench.probes, wired.node
    amp_seconds = _TRAVEL_RAD * motor.back_emf_v_s_per_rad / motor.resistance_ohm
    amps = min(motor.homing_current_a, motor.current_limit_a, amp_seconds / _LEAST_PUSH_S)
    counts = np.array([channel.counts for channel in probes.read_channels(node)])
    moved, current_a = np.zeros(len(counts)), 0.0
    for sign in (1, -1):  # Both ways, since it may stand against a stop.
        ticket, end_ms = probes.ticket(node), bench.now_ms + _RAMP_MS + 1000 * amp_seconds / amps
        while bench.now_ms < end_ms:
            probes.drive(wired, ticket, sign * amps)
        current_a = max(current_a, abs(probes.read_motor(node, wired.number).current_a))
        probes.stop(node)
        bench.wait(_SETTLE_MS)
        before, counts = counts, np.array([one.counts for one in probes.read_channels(node)])
        moved += sign * ((counts - before + 0x8000) % 0x10000 - 0x8000) / 2
    moved_deg = np.degrees(moved * motor.encoder_sign / motor.counts_per_rad)
    return _JogResponse(moved_deg.tolist(), current_a / amps)


def _diagnose(wired: WiredMotor, motor: MotorTable, response: _JogResponse) -> Diagnosis | None:
    name, channel = wired.name, wired.channel
    own_deg, most = response.moved_deg[channel], int(np.argmax(np.abs(response.moved_deg)))
    if abs(response.moved_deg[most]) > max(_MOVED_DEG, 2 * abs(own_deg)):
        return Diagnosis(
            "encoders_crossed",
            f"Driving {name} on channel {channel} turns the encoder on channel {most}.",
            "Two plugs are crossed: put each motor and its own encoder on the same channel.",
        )
    if own_deg > _MOVED_DEG:
        return None
    if own_deg < -_MOVED_DEG:
        return Diagnosis(
            "encoder_reversed",
            f"The encoder of {name}, on channel {channel}, counts against its motor.",
            f"Swap its A and B, or set encoder_sign = {-motor.encoder_sign}. If eel jog shows the "
            f"crank itself turning the wrong way, set drive_sign = {-motor.drive_sign} instead.",
        )
    if response.current_share < _NO_CURRENT:
        text = f"{name} draws no current and does not move."
        remedy = f"Check the motor's leads, the driver of channel {channel} and the enable line."
        return Diagnosis("motor_open", text, remedy)
    if response.current_share > _STALL_CURRENT:
        text = f"{name} draws its stall current both ways, and does not move."
        return Diagnosis("motor_jam", text, "Free its linkage, and start with the joint straight.")
    text = f"{name} draws the current of a turning motor, but its encoder hardly counts."
    remedy = f"Check the encoder's plug and supply on channel {channel}, and encoder_counts."
    return Diagnosis("encoder_dead", text, remedy)
