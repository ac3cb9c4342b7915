"""The project as a user installs it, away from the checkout."""

import json
import re
import subprocess
import sys
import venv
import zipfile
from urllib.parse import urljoin
from urllib.request import urlopen

import pytest

from support.paths import ROOT

pytestmark = pytest.mark.system


def pip(folder, *arguments):
    subprocess.run([folder / "venv/bin/pip", "install", "-q", *arguments], check=True)


def swim_from(requirement, folder):
    venv.create(folder / "venv", with_pip=True)
    programs = folder / "venv/bin"
    pip(folder, "--no-compile", requirement)
    (folder / "empty").mkdir()
    summary = subprocess.check_output([programs / "eel", "sim", "--json"], cwd=folder / "empty")
    assert json.loads(summary)["passed"]
    assert list(folder.glob("empty/runs/*/report.html"))


def console_files(folder):
    """The names of all scripts that the installed console's page asks for. A missing one raises."""
    command = [folder / "venv/bin/eel", "console", "--no-browser"]
    with subprocess.Popen(command, cwd=folder / "empty", stdout=subprocess.PIPE, text=True) as eel:
        try:
            url = eel.stdout.readline().strip()
            modules = json.loads(re.search(r'"importmap">(.*?)<', fetch(url), re.DOTALL)[1])[
                "imports"
            ]
            wanted, served = ["app/main.js"], set()
            while wanted:
                if (name := wanted.pop()) not in served:
                    served.add(name)
                    script = fetch(urljoin(url, modules[name]))
                    wanted += re.findall(r'(?:from|import) "(.+?\.js)"', script)
        finally:
            eel.kill()
    return served


def fetch(url):
    with urlopen(url) as response:
        return response.read().decode()


def test_a_wheel_holds_everything_swims_and_serves_the_console(tmp_path):
    subprocess.run([sys.executable, "-m", "build", "-o", tmp_path, ROOT], check=True)
    (wheel,) = tmp_path.glob("*.whl")
    names = zipfile.ZipFile(wheel).namelist()
    for name in ("eelfw/core/node/node.py", "eelbot/dbc/eel.dbc", "eelbot/examples/cruise.toml"):
        assert name in names
    swim_from(wheel, tmp_path)

    assets = ROOT / "host/eelbot/console/assets"
    own = {path.relative_to(assets).as_posix() for path in assets.rglob("*.js")}
    assert console_files(tmp_path) >= {*own, "body/view.js"}

    # An install from git has all the same files, so none of them is missing from the repository.
    pip(tmp_path, "--no-deps", "--no-compile", "--target", tmp_path / "git", f"git+{ROOT.as_uri()}")
    assert [name for name in names if not (tmp_path / "git" / name).is_file()] == []
