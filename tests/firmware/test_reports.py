"""What the boards report, decoded by the DBC, against what the physics did."""

import numpy as np
import pytest

from eelbot import simulate
from support.pool import CRUISE, Pool, decoded


@pytest.fixture(scope="module")
def run():
    turn = CRUISE | {"yaw_bend_deg": -3, "fin_pitch_deg": -10, "fin_roll_deg": 4, "twist_deg": 1}
    return simulate({"duration_s": 12, "at": [turn, {"t_s": 6, "frequency_hz": -0.5}]})


def true_at_samples(run, report, column):
    """A report's values hold at its sample time, which is the head's uptime modulo 512 ms."""
    status = decoded(run.frames, "HeadStatus")
    uptime_ms = np.interp(report["t_s"], status["t_s"] - 0.00114, status["uptime"])
    age_s = ((uptime_ms - report["sample"] + 256) % 512 - 256) / 1000
    truth = run.truth[column]
    truth = np.unwrap(truth, period=360) if column == "heading_deg" else truth
    return np.interp(report["t_s"] - age_s, run.truth["t_s"], truth)[1:-1]


@pytest.mark.parametrize("vertebra", [1, 8, 12])
def test_cranks(run, vertebra):
    report = decoded(run.frames, f"Cranks{vertebra:02d}")
    assert len(report["t_s"]) == pytest.approx(12 / 0.04, abs=1)
    for q in ("q1", "q2", "q3"):
        true = true_at_samples(run, report, f"v{vertebra:02d}_{q}_deg")
        assert report[q][1:-1] == pytest.approx(true, abs=0.12)  # a millisecond at full speed


def test_effort_adds_up_to_the_electrical_power(run):
    efforts = [decoded(run.frames, f"Effort{v:02d}") for v in range(1, 13)]
    watts = [e[f"q{m}_current"] * e[f"q{m}_voltage"] for e in efforts for m in (1, 2, 3)]
    total_w = sum(np.maximum(w, 0).mean() for w in watts)
    assert total_w == pytest.approx(run.summary["electrical_power_w"], rel=0.05)


def test_tracking(run):
    reports = [decoded(run.frames, f"Tracking{v:02d}") for v in range(1, 13)]
    worst = max(np.sqrt(np.mean(r[f"q{m}_error"] ** 2)) for r in reports for m in (1, 2, 3))
    assert worst == pytest.approx(run.summary["tracking_rms_deg"], rel=0.1)


@pytest.mark.parametrize(
    "message, signal, column, tolerance",
    [
        ("HeadAttitude", "roll", "roll_deg", 1),
        ("HeadAttitude", "pitch", "pitch_deg", 1),
        ("HeadAttitude", "heading", "heading_deg", 2),
        ("HeadWater", "depth", "depth_m", 0.02),
    ],
)
def test_head_sensors_are_noisy_and_true(run, message, signal, column, tolerance):
    report = decoded(run.frames, message)
    error = (report[signal][1:-1] - true_at_samples(run, report, column) + 180) % 360 - 180
    assert tolerance / 20 < np.abs(error).max() < tolerance


def test_water_speed_is_signed():
    for frequency_hz in (0.5, -0.5):
        run = simulate({"duration_s": 16, "at": [CRUISE | {"frequency_hz": frequency_hz}]})
        water = decoded(run.frames, "HeadWater")
        mean_m_s = water["speed"][water["t_s"] > 12].mean()
        truth = {name: column[1200:] for name, column in run.truth.items()}
        step_m = np.diff(truth["north_m"] + 1j * truth["east_m"])
        along_m = (step_m * np.exp(-1j * np.radians(truth["heading_deg"][1:]))).real
        assert mean_m_s == pytest.approx(along_m.sum() / 4, rel=0.05)
        assert mean_m_s * frequency_hz > 0.04


def test_at_rest_the_accelerometer_reads_gravity_and_the_battery_feeds_seven_boards():
    frames = Pool(at=[]).run_to(2).frames
    acceleration, battery = decoded(frames, "HeadAcceleration"), decoded(frames, "HeadBattery")
    assert [acceleration[axis].mean() for axis in "xyz"] == pytest.approx([0, 0, -9.81], abs=0.02)
    assert battery["voltage"].mean() == pytest.approx(42, abs=0.1)
    assert (battery["voltage"] * battery["current"]).mean() == pytest.approx(7 * 2.15, rel=0.03)


def test_fins_go_where_they_are_told_within_their_stops(run):
    fins = decoded(run.frames, "HeadFins")
    assert (fins["port"][-1], fins["starboard"][-1]) == pytest.approx((-6, -14), abs=0.1)
    pool = Pool([{"action": "arm", "fin_pitch_deg": 20, "fin_roll_deg": 20}]).run_to(1)
    assert np.degrees(pool.world.swimmer.angle_rad[:2]) == pytest.approx((28, 0), abs=0.1)


def test_lost_broadcasts_are_counted():
    pool = Pool(fault=[{"t_s": 1.005, "for_s": 0.07, "kind": "bus_cut", "bus": 1}]).run_to(1.5)
    assert decoded(pool.frames, "NodeStatus04")["bus1_missed"][-1] == 7
    assert decoded(pool.frames, "HeadBuses")["bus1_cancelled"][-1] == 7
    assert decoded(pool.frames, "HeadBuses")["bus1_errors"].max() > 0


@pytest.mark.parametrize(
    "vertebrae, per_node", [(2, 2), (7, 2), (12, 2), (12, 1), (48, 2), (48, 1)]
)
def test_reports_keep_to_their_slots_whatever_the_size(vertebrae, per_node):
    robot = {"vertebrae": vertebrae, "vertebrae_per_node": per_node, "boards": {"clock_ppm": 100}}
    frames = Pool(robot=robot).run_to(6).frames
    bus1, bus2 = frames[frames["bus"] == 1], frames[frames["bus"] == 2]
    assert set(bus1["id"]) == {0x010}
    assert np.diff(bus1["t_s"]) == pytest.approx(0.01, abs=50e-6)
    assert len(bus2) / 6 < 1500
    reports = bus2[(bus2["id"] > 0x100) & (bus2["id"] != 0x140) & (bus2["t_s"] > 0.5)]
    assert np.bincount((reports["t_s"] * 1000).astype(int)).max() <= 2
    assert len(set(reports["id"])) == 3 * vertebrae + -(-vertebrae // per_node)
    for ident in set(reports["id"]):
        gaps_s = np.diff(reports["t_s"][reports["id"] == ident])
        assert gaps_s.max() - gaps_s.min() < 0.003
    assert not decoded(frames, "HeadBuses")["overruns"].any()


def test_the_heads_uptime_wraps_without_a_trace():
    pool = Pool()
    pool.world.head.uptime_ms += (209_715 - 2) * 2560
    pool.run_to(6)
    assert np.diff(decoded(pool.frames, "HeadStatus")["uptime"]).min() < 0
    assert (pool.state, pool.faults) == ("armed", [])
    assert pool.world.recorder.sync_error_ms < 0.2
