"""The pages of a sweep, the snake, the wrist and the scope, in a browser with no network."""

import json

import pytest

from support.browser import chromium
from support.shell import eel_here

pytestmark = pytest.mark.system

SWIM = """duration_s = 6
[[at]]
action = "arm"
amplitude_deg = 14
[expect]
speed_m_s = [0.02, 9]
"""
# Whatever is cut off at the plot's edge, or lies on another label or on the curves.
MISPLACED = """(plot) => {
  const box = (one) => one.getBoundingClientRect();
  const meet = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 2
    && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 2;
  const labels = [...plot.querySelectorAll(".gtitle, .xtitle, .ytitle, .legendtext, .xtick text")];
  const others = [...labels, plot.querySelector(".nsewdrag")];
  return labels
    .filter((one) => box(one).left < box(plot).left - 1 || box(one).right > box(plot).right + 1
      || others.some((other) => other !== one && meet(box(one), box(other))))
    .map((one) => one.textContent);
}"""
LINES = "(plot) => plot._fullData.map((line) => [line.name, line.y.length, line.y.at(-1)])"


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def opened(browser, path):
    """The page on a phone, once it has proved legible there."""
    phone = {"viewport": {"width": 390, "height": 800}, "has_touch": True}
    page, errors = browser.new_context(offline=True, **phone).new_page(), []
    page.set_default_timeout(120_000)  # for a busy computer
    page.on("pageerror", lambda error: errors.append(error))
    page.goto(path.as_uri())
    page.wait_for_function("[...document.querySelectorAll('.plot')].every((one) => one.emit)")
    assert (errors, page.evaluate("document.documentElement.scrollWidth")) == ([], 390)
    plots = page.locator(".js-plotly-plot").all()
    assert plots
    for plot in plots:
        assert plot.locator(".nsewdrag").first.bounding_box()["width"] > 220
        assert plot.evaluate(MISPLACED) == []
    buttons = page.locator(".modebar-btn").evaluate_all("(all) => all.map((b) => b.dataset.title)")
    assert "Zoom" in buttons and not [one for one in buttons if "Share" in one or "Plotly" in one]
    return page


def test_a_sweep_shows_what_was_swum_which_runs_are_sound_and_the_best(browser, tmp_path):
    (tmp_path / "swim.toml").write_text(SWIM)
    (tmp_path / "robot.toml").write_text("vertebrae = 4")
    vary = ("--vary", "frequency_hz=0,0.3,0.5,1.5", "--vary", "taper=0.1,0.15")
    result = eel_here("sweep", tmp_path / "swim.toml", *vary, "--out", tmp_path / "a", "--json")
    assert "4 of 8 runs repeat another" in result.stderr
    page = opened(browser, tmp_path / "a/plots.html")

    speed, _, _, _, against_taper, *_ = page.locator(".plot").all()
    marks = speed.evaluate("(plot) => plot.data.map((line) => line.marker.symbol)")
    assert marks == [["x", "circle", "circle", "x"]]
    assert against_taper.evaluate("(plot) => plot.data.flatMap((line) => line.x)") == [0.1429] * 4
    still, slow, cruise, hard = page.locator("#all td:last-child").all_inner_texts()
    assert (still, slow, cruise) == ("missed [expect]: speed_m_s", "", "")
    assert "off its setpoint" in hard
    assert page.locator("#best").inner_text().split()[:5] == [
        "Fastest",
        "Most",
        "efficient",
        "frequency_hz",
        "0.5",
    ]
    assert json.loads(result.stdout)["best"]["fastest"]["frequency_hz"] == 0.5
    for _ in range(2):
        page.locator("#all th").first.click()
    assert page.locator("#all td:first-child").all_inner_texts() == ["1.5", "0.5", "0.3", "0"]


@pytest.mark.parametrize("command", ["snake", "wrist workspace"])
def test_a_design_page_fits_a_phone(browser, tmp_path, command):
    assert eel_here(*command.split(), "--out", tmp_path / "a.html").returncode == 0
    opened(browser, tmp_path / "a.html")


def test_the_scopes_page_plots_the_capture(browser, tmp_path):
    assert eel_here("scope", "fin.port", "--out", tmp_path / "a.html").returncode == 0
    page = opened(browser, tmp_path / "a.html")
    assert page.locator(".plot").evaluate(LINES) == [
        [name, 500, pytest.approx(last, abs=0.03)]
        for name, last in (("Setpoint", 1), ("Position", 1), ("Current", 0))
    ]
