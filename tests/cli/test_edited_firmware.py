"""What somebody sees who edits the firmware, and then swims or builds it."""

import json
import os
import shutil

import pytest

from support.paths import ROOT
from support.shell import eel, one_line

SWIM = 'duration_s = 2\n[[at]]\naction = "arm"\nfrequency_hz = 0.5\namplitude_deg = 14\n'
GAPS = "        self._gaps = settings.vertebrae - 1\n"


def edited(folder, file, old, new):
    """Return the environment that runs the edit, and the place of its first line."""
    shutil.copytree(ROOT / "firmware", folder / "firmware")
    (folder / "swim.toml").write_text(SWIM)
    path = folder / "firmware/eelfw" / file
    before, after = path.read_text().split(old)
    path.write_text(before + new + after)
    search_path = os.pathsep.join([str(folder / "firmware"), str(ROOT / "host")])
    return os.environ | {"PYTHONPATH": search_path}, path, before.count("\n") + 1


@pytest.mark.slow
@pytest.mark.parametrize("command", [("sim", "swim.toml"), ("build",)])
@pytest.mark.parametrize(
    "slip, cause",
    [("if settings", "SyntaxError: expected ':'"), ("self._gaps = setings", "NameError")],
)
def test_a_slip_is_told_in_one_line(command, slip, cause, tmp_path):
    env, path, line = edited(tmp_path, "core/node/gait.py", GAPS, f"        {slip}\n")
    message = one_line(eel(*command, "--out", "out", cwd=tmp_path, env=env), 2)
    assert message.startswith(f"eel: {path}, line {line}: {cause}")


@pytest.mark.slow
def test_a_slip_in_interpreted_code_is_told_in_one_line(tmp_path):
    env, path, line = edited(tmp_path, "boards/wiring.py", "import json\n", "import\n")
    message = one_line(eel("build", cwd=tmp_path, env=env), 2)
    assert message.startswith(f"eel: {path}, line {line}: SyntaxError")


@pytest.mark.slow
def test_robots_whose_objects_differ_do_not_share_machine_code(tmp_path):
    unused = "        if settings.vertebrae > 4:\n            self._unused = 1\n"
    env, *_ = edited(tmp_path, "core/node/gait.py", GAPS, unused + GAPS)
    (tmp_path / "four.toml").write_text("vertebrae = 4\n")
    (tmp_path / "six.toml").write_text("vertebrae = 6\n")
    for robot, out, where in (("four", "a", env), ("six", "b", env), ("six", "c", None)):
        options = "--robot", f"{robot}.toml", "--out", out
        assert eel("sim", "swim.toml", *options, cwd=tmp_path, env=where).returncode == 0
    with_edit, without = (json.loads((tmp_path / one / "summary.json").read_text()) for one in "bc")
    for key in ("distance_m", "tracking_rms_deg", "electrical_power_w"):
        assert with_edit[key] == without[key] > 0
