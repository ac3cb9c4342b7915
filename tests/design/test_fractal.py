"""The fractals against their known figures, and the eel's dynamics on them against MuJoCo."""

import json
import math
from collections import Counter

import mujoco
import numpy as np
import pytest

from eelbot import Fractal, InputError
from eelbot.design.fractal.robot import rod_ends
from eelbot.design.fractal.rules import ball
from eelbot.sim.jit import entry, share
from support.shell import eel_here, one_line

FULL_SIZE = [("tetra", 4, 625), ("ball", 6, 729), ("dill", 11, 1024)]


def exported(folder, name, level, *options):
    """The command's answer, and its file as MuJoCo loads it."""
    path = folder / f"{name}.urdf"
    result = eel_here("fractal", name, "--level", level, "--out", path, "--json", *options)
    assert (result.returncode, result.stderr) == (0, "")
    model = mujoco.MjModel.from_xml_path(str(path))
    model.opt.gravity = 0
    return json.loads(result.stdout), model, mujoco.MjData(model)


def momenta(model, data):
    """Linear and angular, as MuJoCo sums them from poses and speeds alone."""
    for stage in (mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_comVel, mujoco.mj_subtreeVel):
        stage(model, data)
    return np.array([model.body_subtreemass[1] * data.subtree_linvel[1], data.subtree_angmom[1]])


def momentum_rates(model, data, acceleration, step_s=1e-7):
    """The size of each momentum's rate of change, if the robot accelerates so."""
    ends = []
    for signed_s in (step_s, -step_s):
        moved = mujoco.MjData(model)
        moved.qpos, moved.qvel = data.qpos, data.qvel + signed_s * acceleration
        mujoco.mj_integratePos(model, moved.qpos, data.qvel, signed_s)
        ends.append(momenta(model, moved))
    return np.linalg.norm(ends[0] - ends[1], axis=1) / (2 * step_s)


def test_tetra_closes_with_its_known_centre_and_spacing():
    tetra = Fractal("tetra", 4)
    starts, ends = tetra.ends_m.transpose(1, 0, 2)
    assert abs(tetra.tip - [1, 0, 0]).max() < 1e-10
    assert (starts + ends).mean(axis=0) / 2 == pytest.approx([0.5, 0.096071085, 0.067932516])
    apart = np.linalg.norm(ends[:, None] - ends, axis=2)[np.triu_indices(625, 1)]
    assert apart.min() == pytest.approx(1 / 81)


@pytest.mark.parametrize("level", [1, 2, 5])
def test_a_flat_ball_is_the_terdragon_or_closes(level):
    x, y, z = rod_ends(ball(level, 0, (120, -120)))[-1, 1]
    assert (complex(x, y), z) == pytest.approx(((3**0.5 * np.exp(1j * np.pi / 6)) ** level, 0))
    assert rod_ends(ball(level, 0, (120, 120)))[-1, 1] == pytest.approx([0, 0, 0], abs=1e-10)


def test_dill_is_a_binomial_tree_of_smaller_dills():
    dill, smaller = Fractal("dill", 11), Fractal("dill", 10)
    assert dill.parents[1:] == [i & (i - 1) for i in range(1, 1024)]
    assert Counter(dill.depths) == {depth: math.comb(10, depth) for depth in range(11)}

    def shape(ends_m):
        apart = np.linalg.norm(ends_m[:, None, 1] - ends_m[::50, 1], axis=2)
        return apart / apart.max()

    for half in np.split(dill.ends_m, 2):
        np.testing.assert_allclose(shape(half), shape(smaller.ends_m), atol=1e-12)


@pytest.mark.parametrize(("name", "level"), [("tetra", 2), ("ball", 3), ("dill", 5), ("dill", 1)])
def test_the_file_as_it_is_loads_folded_and_one_metre_long(tmp_path, name, level):
    answer, model, data = exported(tmp_path, name, level)
    mujoco.mj_forward(model, data)
    assert (model.nbody - 1, model.nv) == (answer["links"], answer["links"] - 1)
    assert model.body_mass.sum() == pytest.approx(1)
    halves = data.geom_xmat.reshape(-1, 3, 3)[:, :, 2] * model.geom_size[:, 1:2]
    ends = np.stack([data.geom_xpos - halves, data.geom_xpos + halves], axis=1)
    np.testing.assert_allclose(ends, Fractal(name, level).ends_m, atol=1e-12)
    assert ends[-1, 1] == pytest.approx(answer["tip"])
    assert np.ptp(ends[..., 0]) == pytest.approx(1)
    assert answer["page"] == str(tmp_path / f"{name}.html")
    assert f"level {level}" in (tmp_path / f"{name}.html").read_text("utf-8")

    spec = mujoco.MjSpec.from_file(answer["urdf"])  # MuJoCo's own inertias for those cylinders
    spec.compiler.inertiafromgeom = True
    solid = spec.compile()
    per_kg = solid.body_inertia / solid.body_mass.sum()
    np.testing.assert_allclose(np.sort(per_kg), np.sort(model.body_inertia))


@pytest.mark.parametrize(
    ("name", "level", "links"),
    [("dill", 6, 32), *(pytest.param(*size, marks=pytest.mark.slow) for size in FULL_SIZE)],
)
def test_accelerations_are_mujocos_and_conserve_momentum(tmp_path, name, level, links):
    answer, model, data = exported(tmp_path, name, level, "--floating")
    assert answer["links"] == links
    if name == "tetra":  # Its last link, before its skew, lies as its first does.
        mujoco.mj_kinematics(model, data)
        assert abs(data.xmat[-1] - np.eye(3).ravel()).max() < 1e-10
        assert abs(data.xpos[-1] - [80 / 81, 0, 0]).max() < 1e-10

    fractal = Fractal(name, level)
    angles, speeds, torques = np.random.default_rng(0).normal(0, 0.5, (3, links - 1))
    # Apart, since the accelerations from either could hide an error in the other's.
    for state in ((angles, speeds, 0), (angles, 0, 1e-4 * torques)):
        data.qpos[7:], data.qvel[6:], data.qfrc_applied[6:] = state
        mujoco.mj_forward(model, data)
        ours = fractal.accelerations(*state)
        assert np.linalg.norm(ours - data.qacc) < 1e-6 * np.linalg.norm(data.qacc)
        base_held = np.r_[np.zeros(6), ours[6:]]
        rates, held_rates = (momentum_rates(model, data, each) for each in (ours, base_held))
        assert (rates < 1e-6 * held_rates).all()


@entry
def tumble(tree, step_s, steps):
    for _ in range(steps):
        tree.place()
        tree.accelerate()
        tree.advance(step_s)
    tree.place()


@pytest.mark.slow
@pytest.mark.parametrize(("name", "level", "links"), FULL_SIZE)
def test_the_compiled_step_keeps_the_momenta_to_first_order(name, level, links):
    tree = share(Fractal(name, level)._tree())
    speed = np.r_[1, -2, 1.5, 0.3, 0.2, -0.1, np.random.default_rng(1).normal(0, 0.1, links - 1)]

    def run(step_s, steps):
        """The linear momentum, and the angular one about the world's origin."""
        tree.position_m[:], tree.rotation[0], tree.angle_rad[:] = 0, np.eye(3), 0
        tree.speed[:] = speed
        tumble(tree, step_s, steps)
        own = np.einsum("lij,lj->li", tree.inertia, tree.motion).reshape(-1, 2, 3)
        angular, linear = np.einsum("lij,lkj->kli", tree.rotation, own)
        angular += np.cross(tree.position_m + tree.offset_m, linear)
        return np.array([linear.sum(axis=0), angular.sum(axis=0)])

    before = run(0.0, 0)
    coarse, fine = (
        np.linalg.norm(run(0.02 / steps, steps) - before, axis=1) / np.linalg.norm(before, axis=1)
        for steps in (500, 1000)
    )
    assert coarse.max() < 1e-3
    assert fine / coarse == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("tetra --level 7", "from 0 to 6, not 7"),
        ("ball --level 10", "from 0 to 9"),
        ("dill --level 16", "from 1 to 15"),
        ("dill --level 0", "from 1 to 15"),
        ("tetra --level -1", "not -1"),
        (f"tetra --level {10**30}", "from 0 to 6"),
        ("tetra --level nan", "--level"),
        ("fern", "choose from tetra, ball, dill"),
        ("tetra --out a.html", "must end in .urdf"),
        ("tetra --out mine.urdf", "mine.html: already exists"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.html").write_text("mine")
    assert cause in one_line(eel_here("fractal", *arguments.split()), 2)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_python_checks_its_input_too():
    for level in (7, 1.5, math.nan, True, "2"):
        with pytest.raises(InputError, match="whole number from 0 to 6"):
            Fractal("tetra", level)
    for torques in (math.inf, [1, 2], "none"):
        with pytest.raises(InputError, match=r"torques_nm .* each of the 4 joints"):
            Fractal("tetra", 1).accelerations(torques_nm=torques)


@pytest.mark.slow
def test_a_chain_too_long_for_mujoco_is_written_with_a_warning(tmp_path):
    result = eel_here("fractal", "ball", "--level", 7, "--out", tmp_path / "long.urdf")
    assert result.returncode == 0
    assert "MuJoCo loads no chain much longer than 1,000 links" in result.stderr
    assert (tmp_path / "long.urdf").read_text().count("<link ") == 3**7
