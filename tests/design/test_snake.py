import json

import numpy as np
import pytest
from scipy.interpolate import make_interp_spline

from eelbot import InputError, snake_connection, snake_track
from eelbot.design.snake.gait import SnakeGait
from support.shell import eel_here, one_line

CIRCLE = {"amplitude_deg": (20, 20), "phase_deg": (90, 0)}


@pytest.mark.parametrize(
    "joints_deg, rows",
    [
        (
            (30, -30, 0, 0),
            [
                (0.5, 0.5),
                (-0.267949192, 0.267949192),
                (-0.535898385, -1.464101615),
                (0.535898385, 1.464101615),
            ],
        ),
        (
            (60, -20, 10, -15),
            [
                (0.442275965, 0.342020143),
                (-0.155970371, 0.394930844),
                (-0.463172033, -1.289109443),
                (0.822386623, 1.446988090),
            ],
        ),
    ],
)
def test_the_connection_has_the_reference_values(joints_deg, rows):
    assert snake_connection(joints_deg, 1) == pytest.approx(np.array(rows), abs=1e-8)


def wheels(pose, joints, length):
    """Centres and headings, by walking from hinge to hinge. `pose` is link 2's."""
    centres, headings = [complex(*pose[:2])], [pose[2]]
    for joint in joints[1:]:
        hinge = centres[-1] - length / 2 * np.exp(1j * headings[-1])
        headings.append(headings[-1] - joint)
        centres.append(hinge - length / 2 * np.exp(1j * headings[-1]))
    lead = pose[2] + joints[0]
    first = centres[0] + length / 2 * (np.exp(1j * pose[2]) + np.exp(1j * lead))
    return np.array([first, *centres]), np.array([lead, *headings])


@pytest.mark.parametrize("links", [3, 4, 9, 100])
def test_the_connection_lets_no_wheel_slip(links):
    random = np.random.default_rng(links)
    for _ in range(10):
        joints, driven = random.uniform(-2.5, 2.5, links - 1), random.normal(size=2)
        speed, turn, *passive = snake_connection(np.degrees(joints), 7) @ driven
        pose_rate, rates = np.array([speed, 0, turn]), np.array([*driven, *passive])
        step = 1e-6 / np.abs(rates).max()
        after, before = (wheels(s * pose_rate, joints + s * rates, 7)[0] for s in (step, -step))
        moved = (after - before) * np.exp(-1j * wheels((0, 0, 0), joints, 7)[1])
        assert np.abs(moved.imag).max() < 1e-6 * np.abs(moved.real).max()


@pytest.mark.parametrize(
    "gait",
    [
        {},
        {"offset_deg": (10, 10), "phase_deg": (30, 5)},
        {"offset_deg": (25, -5), "phase_deg": (0, 0)},  # crosses with a constant sum
        {"offset_deg": (60, -30), **CIRCLE},
    ],
)
def test_no_wheel_slips_along_a_track(gait):
    track = snake_track(7, 30, periods=2, **gait)
    t = np.radians(track.t_deg)
    velocity = make_interp_spline(t, track.wheels_mm, k=7).derivative()(t) @ (1, 1j)
    own = velocity * np.exp(-1j * np.radians(track.headings_deg))
    inner = own[8:-8]  # a spline's slope is poor at its ends
    assert np.abs(inner.imag).max() < 1e-6 * np.abs(inner.real).max()
    path_mm = np.trapezoid(np.abs(own.real[:, 1]), t) / 2
    assert track.summary["path_mm"] == pytest.approx(path_mm, rel=1e-3)


def end(track):
    return track.summary["x_mm"], track.summary["y_mm"], np.radians(track.summary["heading_deg"])


def test_regular_gaits_end_at_the_reference_poses():
    even = snake_track(5, 1, offset_deg=(45, -45), **CIRCLE)
    assert end(even) == pytest.approx((-0.194248819, -0.101618452, 0), abs=1e-8)
    passive = np.radians(even.summary["joints_deg"][2:])
    assert passive == pytest.approx((-0.265899182, 0.770494300), abs=1e-8)
    assert not even.summary["crosses_singularity"]

    x, y, heading = end(snake_track(5, 1, offset_deg=(60, -30), **CIRCLE))
    assert (x, y, heading) == pytest.approx((-0.199632560, -0.100327175, -0.063056504), abs=1e-8)
    back = snake_track(5, 1, offset_deg=(60, -30), amplitude_deg=(20, -20), phase_deg=(90, 0))
    undone = -complex(x, y) * np.exp(-1j * heading)
    assert end(back) == pytest.approx((undone.real, undone.imag, -heading), abs=1e-8)


def test_the_removable_singularity_is_stepped_over():
    gait = SnakeGait((40, -40), (0, 0), (0, 25))
    for t in np.radians(-12.5) + np.array([0, 1e-15, -1e-9]):
        assert gait.twist(t) == pytest.approx(0.085051 - 0.355620j / 2, abs=1e-6)
    track = snake_track(5, 1)
    assert end(track) == pytest.approx((0.616242, 0.047612, 0), abs=1e-6)
    assert track.summary["path_mm"] == pytest.approx(0.641248, abs=1e-6)
    assert track.summary["displacement_mm"] == pytest.approx(0.618078, abs=1e-6)
    steered = snake_track(5, 1, offset_deg=(10, 10), periods=3).summary
    assert np.radians(steered["turn_deg"]) == pytest.approx(0.104921, abs=1e-6)
    assert steered["heading_deg"] == pytest.approx(3 * steered["turn_deg"])


@pytest.mark.parametrize("links, mass_centre_mm", [(4, 24.87), (5, 25.59)])
def test_the_command_gives_the_published_path(tmp_path, links, mass_centre_mm):
    page = tmp_path / "snake.html"
    result = eel_here("snake", "--links", links, "--length-mm", 40, "--json", "--out", page)
    summary = json.loads(result.stdout)
    assert summary["path_mm"] == pytest.approx(25.65, abs=5e-4)
    assert summary["displacement_mm"] == pytest.approx(40 * 0.618078, abs=1e-4)
    assert summary["mass_centre_path_mm"] == pytest.approx(mass_centre_mm, abs=5e-3)
    assert summary["page"] == str(page) and "25.65 mm per period" in page.read_text("utf-8")
    assert "already exists" in one_line(eel_here("snake", "--out", page), 2)


def test_a_snake_that_backs_says_that_it_jackknifes(tmp_path):
    backing = ("--phase-deg", 0, -25, "--periods", 8)
    assert "jackknife" in eel_here("snake", *backing, "--out", tmp_path / "s.html").stdout


@pytest.mark.parametrize(
    "options, words",
    [
        # 10 + 40 sin t = -40 sin(t + 25), by hand.
        ("--offset-deg 10 0", "singular at t = 174.9 degrees (joints at 13.6 and 13.6)"),
        ("--amplitude-deg 40 -39.999", "speed would be infinite"),
        ("--amplitude-deg 20 0 --offset-deg 0 20", "singular at t = 90.0"),  # only touches
        ("--amplitude-deg 0 0 --offset-deg 5 5", "always equal"),
        ("--amplitude-deg 40 40 --phase-deg 0 0", "always equal"),
        ("--amplitude-deg 100 -100 --offset-deg 130 130", "joint 1 folds back"),
        ("--offset-deg 78.104 0", "nearly singular at t = 257.5"),
        ("--amplitude-deg 40 40 --phase-deg 0 0.1", "the limit is 1,000"),
        ("--links 2", "from 3 to 100"),
        ("--links 101", "from 3 to 100"),
        ("--periods 0", "from 1 to 100"),
        ("--periods 101", "from 1 to 100"),
        ("--length-mm -40", "length must be"),
        ("--length-mm nan", "length must be"),
        ("--phase-deg 0 inf", "phases must be"),
        ("--robot lost.toml", "lost.toml"),
        ("--out snake.png", "must end in .html"),
    ],
)
def test_refusals_say_why_and_write_nothing(tmp_path, monkeypatch, options, words):
    monkeypatch.chdir(tmp_path)
    assert words in one_line(eel_here("snake", *options.split()), 2)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "call",
    [
        lambda: snake_connection([20, 20, 0]),
        lambda: snake_connection([180, 20]),
        lambda: snake_connection([20, np.nan]),
        lambda: snake_connection([20]),
        lambda: snake_connection(range(100)),
        lambda: snake_track(4.5),
        lambda: snake_track(5, "40"),
        lambda: snake_track(amplitude_deg=40),
    ],
)
def test_the_api_checks_its_input(call):
    with pytest.raises(InputError):
        call()
