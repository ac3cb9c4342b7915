"""What is added to the protocol shows in the console and the report, with no edit to either.

The tests run a copy of the package in which only frames.py and choices.py have been edited.
"""

import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

import eelbot
from analysis.swims import saved, short_swim
from eelbot.logs.signals import fields_of
from eelbot.protocol.choices import FAULT, STATE
from eelbot.protocol.frames import HEAD_BATTERY, HEAD_MORE_WARNINGS, HEAD_STATUS
from support.console import Console
from support.live import LiveSimulation, until
from support.shell import eel

LIGHT_IDENT = 0x0DF
# Each text goes in where its pattern's match ends.
ADDITIONS = (
    (
        "frames.py",
        r'Signal\("current", 14, "Drawn.*\n',
        'Signal("pack_temperature", 10, "Made up.", 0.5, "degC"),',
    ),
    (
        "frames.py",
        r"\n(?=WARNING_FRAMES =)",
        f'HEAD_LIGHT = FrameType("HeadLight", {LIGHT_IDENT}, "Head", ("Operator",), 40, "New.", '
        '(Signal("illuminance", 16, "Made up.", 1, "lux"),))\n',
    ),
    (
        "frames.py",
        r"# A new gait parameter goes here.*\n",
        'Signal("ripple", 6, "Made up.", 0.5, "deg"),',
    ),
    (
        "choices.py",
        r"(?s)\nFAULT = .*?\n(?=\)\n)",
        'Reason("eaten", "A pike has it.", "Catch the pike."),',
    ),
    (
        "choices.py",
        r"(?s)\nMORE_WARNINGS = .*?\n(?=\)\n)",
        'Reason("murky", "It sees nothing.", "Wait for the mud to settle."),',
    ),
)


@pytest.fixture(scope="module")
def env(tmp_path_factory):
    copy = tmp_path_factory.mktemp("edited") / "eelbot"
    shutil.copytree(Path(eelbot.__file__).parent, copy)
    for name, pattern, addition in ADDITIONS:
        path = copy / "protocol" / name
        text = path.read_text("utf-8")
        end = re.search(pattern, text).end()
        path.write_text(text[:end] + addition + text[end:], "utf-8")
    paths = str(copy.parent), os.environ.get("PYTHONPATH", "")
    return os.environ | {"PYTHONPATH": os.pathsep.join(paths)}


def put(frames, rows, start, bits, raw):
    words = np.ascontiguousarray(frames["data"][rows]).view("<u8")
    words = words & ~np.uint64((1 << bits) - 1 << start) | np.uint64(raw << start)
    frames["data"][rows] = words.view("u1")
    frames["length"][rows] = np.maximum(frames["length"][rows], (start + bits + 7) // 8)


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    """The pack is at 21.5 degrees in 340 lux. The water is murky from 2 s; the pike comes at 4."""
    frames = short_swim().frames.copy()

    def rows(frame, from_s=0):
        return (frames["id"] == frame.ident) & (frames["t_s"] >= from_s)

    for frame, from_s, bits, raw in (HEAD_BATTERY, 0, 10, 43), (HEAD_MORE_WARNINGS, 2, 1, 1):
        put(frames, rows(frame, from_s), sum(signal.bits for signal in frame.signals), bits, raw)
    for name, raw in ("fault", len(FAULT.names)), ("state", STATE.names.index("fault")):
        field = fields_of(HEAD_STATUS)[name]
        put(frames, rows(HEAD_STATUS, 4), field.start, field.bits, raw)
    light = frames[rows(HEAD_BATTERY)]
    light["id"], light["length"] = LIGHT_IDENT, 0
    put(light, slice(None), 0, 16, 340)
    frames = np.concatenate([frames, light])
    return saved(tmp_path_factory.mktemp("log"), frames[np.argsort(frames["t_s"], kind="stable")])


@pytest.mark.system
def test_new_sensors_faults_and_warnings_show_in_the_console(visit, env, log):
    with Console("--replay", log, cwd=log.parent, env=env) as console:
        ui = visit(console.url)
        for name, shown in ("Pack temperature", r"21\.5\s?°C"), ("Illuminance", "340 lux"):
            ui.page.get_by_label("Add a signal").fill(name)
            ui.page.get_by_role("slider", name="Time").fill("3")
            expect(ui.region("Instruments")).to_contain_text(re.compile(rf"{name}\s*{shown}"))
            ui.page.get_by_label("Add a signal").press("Enter")
            expect(ui.page.get_by_role("figure").last).to_contain_text(re.compile(shown))
        expect(ui.alert("Warning: Murky")).to_contain_text("Wait for the mud")
        ui.page.get_by_role("slider", name="Time").fill("5")
        expect(ui.alert("Fault: Eaten")).to_contain_text("A pike has it. Catch the pike.")
        ui.page.close()


@pytest.mark.system
def test_new_sensors_faults_and_warnings_show_in_the_report(visit, env, log):
    assert eel("report", log, "--out", "new.html", cwd=log.parent, env=env).returncode == 0
    page = visit(log.with_name("new.html").as_uri()).page
    for name, unit, value in ("Pack temperature", "°C", "21.5"), ("Illuminance", "lux", "340"):
        strip = page.locator(".strip", has=page.get_by_role("heading", name=name))
        expect(strip).to_contain_text(unit)
        expect(strip.locator("b")).to_have_text(value)
    expect(page.locator("#problems li")).to_contain_text(["Catch the pike", "Wait for the mud"])


@pytest.mark.piloted
def test_a_new_gait_parameter_gets_a_slider_that_is_sent(visit, env, tmp_path):
    with (
        LiveSimulation() as sim,
        Console(*sim.options, "--out=dive", cwd=tmp_path, env=env) as console,
    ):
        ui = visit(console.url)
        ui.is_flying()
        slider = ui.page.get_by_role("slider", name="Ripple")
        expect(slider).to_have_attribute("max", "31.5")
        slider.fill("31.5")
        expect(ui.region("Controls")).to_contain_text(re.compile(r"Ripple\s*31\.5°"))
        # After the CRC and the counter come its six bits, which are all set.
        until(lambda: re.search(r" 083#....[C-F].0F", (tmp_path / "dive/can.log").read_text()))
        ui.page.close()
