"""The project as a user installs it, away from the checkout."""

import json
import subprocess
import sys
import venv
import zipfile

import pytest

from support.paths import ROOT

pytestmark = pytest.mark.system


def swim_from(requirement, folder):
    venv.create(folder / "venv", with_pip=True)
    programs = folder / "venv/bin"
    subprocess.run(
        [programs / "pip", "install", "-q", requirement], check=True, capture_output=True
    )
    (folder / "empty").mkdir()
    summary = subprocess.check_output([programs / "eel", "sim", "--json"], cwd=folder / "empty")
    assert json.loads(summary)["passed"]
    assert list(folder.glob("empty/runs/*/report.html"))


def test_a_wheel_holds_everything_and_swims(tmp_path):
    subprocess.run([sys.executable, "-m", "build", "-o", tmp_path, ROOT], check=True)
    (wheel,) = tmp_path.glob("*.whl")
    names = zipfile.ZipFile(wheel).namelist()
    for name in ("eelfw/node/node.py", "eelbot/dbc/eel.dbc", "eelbot/examples/cruise.toml"):
        assert name in names
    swim_from(wheel, tmp_path)


def test_an_install_from_git_swims(tmp_path):
    swim_from(f"git+{ROOT.as_uri()}", tmp_path)
