"""The setpoints of the whole robot against the gait law, worked out here in floating point."""

import numpy as np
import pytest

from eelbot import wrist_fk
from support.pool import CRUISE, Pool, decoded


def gait_law(phase_rad, gait, count=12):
    j = np.arange(count)
    along = j / (count - 1) if gait["frequency_hz"] > 0 else 1 - j / (count - 1)
    taper, bend = gait.get("taper", 2 / 7), gait.get("yaw_bend_deg", 0)
    amplitude = np.minimum(gait["amplitude_deg"] * (taper + (1 - taper) * along), 29 - abs(bend))
    lag = 2 * np.pi / gait.get("wavelength_vertebrae", 12)
    yaw = bend + amplitude * np.sin(phase_rad[:, None] - lag * j)
    pitch = np.full_like(yaw, gait.get("pitch_bend_deg", 0))
    induced = 2 * np.arctan(np.tan(np.radians(yaw) / 2) * np.tan(np.radians(pitch) / 2))
    roll = np.clip(gait.get("twist_deg", 0) - np.degrees(induced), -3, 3)
    return np.stack([yaw, pitch, roll], axis=-1)


def commanded(pool, from_s, until_s):
    """Each node's commanded poses, and the head's phase at the instant of each of its ticks."""
    pool.run_to(from_s)
    boards = pool.world.boards[1:]

    def tick_times_s():
        return [b.crystal.next_tick_ns / 1e9 - 1e-3 / (1 + 1e-6 * b.crystal.ppm) for b in boards]

    times_s = []
    setpoints = pool.watch(until_s, lambda: times_s.append(tick_times_s()) or pool.setpoints_deg())
    pool.run_to(until_s + 0.05)
    gait = decoded(pool.frames, "Gait")
    sent_s = gait["t_s"] - 143e-6  # the log has a frame's end; the phase holds at the head's tick
    phase_rad = np.interp(times_s, sent_s, np.unwrap(np.radians(gait["phase"])))
    return wrist_fk(setpoints), np.repeat(phase_rad, pool.robot.vertebrae_per_node, axis=1)


@pytest.mark.parametrize(
    "gait",
    [
        {},
        {"frequency_hz": -0.4, "taper": 4 / 7, "wavelength_vertebrae": 8},
        {"yaw_bend_deg": -6, "pitch_bend_deg": 7, "twist_deg": 1.5, "amplitude_deg": 20},
        {"yaw_bend_deg": 15, "amplitude_deg": 31.5, "frequency_hz": 1.5, "twist_deg": -4},
    ],
)
def test_setpoints_follow_the_law(gait):
    gait = CRUISE | gait
    poses, phase_rad = commanded(Pool([gait]), 3.5, 4.5)
    for v in range(12):
        assert np.abs(poses[:, v] - gait_law(phase_rad[:, v], gait)[:, v]).max() < 0.04


def test_the_direction_blends_over_on_a_reversal_and_holds_at_zero_frequency():
    pool = Pool([CRUISE, {"t_s": 4, "frequency_hz": -0.5}, {"t_s": 8, "frequency_hz": 0}])
    for from_s in (7.5, 11):
        poses, phase_rad = commanded(pool, from_s, from_s + 0.2)
        expected = gait_law(phase_rad[:, 0], CRUISE | {"frequency_hz": -0.5})
        assert np.abs(poses - expected).max() < 0.06


@pytest.mark.parametrize("head_ppm", [-100, 100])
@pytest.mark.parametrize("loss", [0, 0.2])
def test_every_wave_is_within_200_us_of_the_heads(head_ppm, loss):
    drifts = [{"kind": "clock_drift", "node": 0, "ppm": head_ppm}]
    drifts += [{"kind": "clock_drift", "node": n, "ppm": 100 * (-1) ** n} for n in range(1, 7)]
    gait = CRUISE | {"taper": 1}
    pool = Pool([gait], [*drifts, {"kind": "frame_loss", "bus": 1, "rate": loss}])
    # Over 2.56 s, so that the broadcast's time wraps; every `ticks_us` has wrapped by now too.
    poses, phase_rad = commanded(pool, 5, 8)
    for v in range(12):
        angle = phase_rad[:, v] - np.radians(30) * v
        basis = np.column_stack([np.sin(angle), np.cos(angle)])
        in_phase, ahead = np.linalg.lstsq(basis, poses[:, v, 0])[0]
        assert abs(np.arctan2(ahead, in_phase)) / (2 * np.pi * 0.5) < 0.2e-3
    assert 0 <= pool.world.recorder.sync_error_ms < 0.2


def test_the_wave_shrinks_to_fit_the_box_and_keeps_its_crests():
    gait = CRUISE | {"amplitude_deg": 31.5, "taper": 1, "yaw_bend_deg": 10, "frequency_hz": 0.3}
    yaw = commanded(Pool([gait]), 3.5, 7)[0][:, :, 0]
    assert yaw.max(axis=0) == pytest.approx(29, abs=0.03)
    assert yaw.min(axis=0) == pytest.approx(-9, abs=0.03)


def test_a_small_box_limits_the_bends_too():
    robot = {"wrist": {"yaw_stop_deg": 10, "pitch_stop_deg": 5, "roll_stop_deg": 2}}
    gait = CRUISE | {"yaw_bend_deg": -15, "pitch_bend_deg": 7, "twist_deg": 3}
    poses = commanded(Pool([gait], robot=robot), 3.5, 3.6)[0]
    assert np.abs(poses - (-9, 4, 1)).max() < 0.02


def abrupt_commands(rng, until_s):
    extremes = {
        "frequency_hz": (-1.6, 0, 1.5875),
        "amplitude_deg": (0, 31.5),
        "taper": (0, 1),
        "wavelength_vertebrae": (3.81, 240),
        "yaw_bend_deg": (-16, 15.75),
        "pitch_bend_deg": (-8, 7.875),
        "twist_deg": (-4, 3.5),
    }
    actions = ("arm", "arm", "arm", "arm", "disarm")
    return [
        {"t_s": t_s, "action": "arm" if t_s == 0 else str(rng.choice(actions))}
        | {key: float(rng.choice(values)) for key, values in extremes.items()}
        for t_s in (0, *rng.uniform(0, until_s, 12))
    ]


@pytest.mark.slow
@pytest.mark.parametrize("seed, vertebrae", [(0, 12), (1, 12), (2, 48), (3, 2)])
def test_no_command_makes_a_setpoint_jump(seed, vertebrae):
    cuts = [{"t_s": t_s, "for_s": 0.09, "kind": "bus_cut", "bus": 1} for t_s in range(1, 10)]
    at = abrupt_commands(np.random.default_rng(seed), 10)
    pool = Pool(at, cuts, robot={"vertebrae": vertebrae}, seed=seed)

    def engaged_setpoints():
        return np.where(pool.engaged()[:, None], pool.setpoints_deg(), np.nan)

    setpoints = pool.watch(10, engaged_setpoints)
    # The fastest wave, 29 degrees at 1.6 Hz, moves 0.29 degrees in a tick; slews add a half.
    # A fast clock now and then ticks twice in a step, so look at means over four.
    assert np.nanmax(np.abs(setpoints[4:] - setpoints[:-4])) / 4 < 0.45
    assert np.nanmax(np.abs(np.diff(setpoints, axis=0))) < 0.9
    poses = wrist_fk(setpoints[np.isfinite(setpoints).all(axis=-1)])
    assert (np.abs(poses).max(axis=0) < (30.02, 15.02, 4.02)).all()  # A start may be on a stop.


def test_a_small_step_of_every_value_is_as_smooth_as_the_wave():
    step = {"t_s": 4, "amplitude_deg": 15, "wavelength_vertebrae": 11, "yaw_bend_deg": 1}
    pool = Pool([CRUISE, step | {"frequency_hz": 0.55, "taper": 0.43}]).run_to(3.9)
    setpoints = pool.watch(5, pool.setpoints_deg)
    assert np.abs(setpoints[4:] - setpoints[:-4]).max() / 4 < 0.1  # the wave alone: 0.05


def test_a_swim_starts_from_where_the_joints_have_drifted():
    at = [CRUISE | {"yaw_bend_deg": 10}, {"t_s": 4, "action": "estop"}]
    pool = Pool([*at, {"t_s": 5, "action": "clear"}, CRUISE | {"t_s": 6.4}]).run_to(6.4)
    while not pool.engaged()[5]:
        pool.run_to(pool.world.now_ms / 1000 + 0.001)
    true_deg = np.degrees(pool.world.swimmer.angle_rad[2 + 3 * 5])
    assert abs(true_deg) > 3
    assert pool.setpoints_deg()[5, 0] == pytest.approx(true_deg, abs=0.1)
