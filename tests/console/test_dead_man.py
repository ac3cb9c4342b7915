"""The pilot goes missing with the throttle open or latched. The physics tells of the motors."""

import pytest
from playwright.sync_api import expect

from console.bare_tab import BareTab
from console.gamepad import START
from console.page import SOCKET_FAILED, elsewhere
from console.physics import eases_to_rest, stays_off, swims
from console.relay import Relay
from support.console import Console
from support.live import LiveSimulation, until

pytestmark = pytest.mark.piloted


def swim_by_key(ui, sim):
    ui.press("g", "Armed")
    ui.keys.down("w")
    swims(sim)


def cruise(ui, sim):
    ui.press("g", "Armed")
    ui.keys.press("z")
    swims(sim)


def swim_by_gamepad(ui, sim):
    ui.gamepad.plug()
    ui.gamepad.press(START)
    ui.shows("Armed")
    ui.gamepad.push(ahead=1)
    swims(sim)


@pytest.fixture
def tab(sim, url, tmp_path):
    with BareTab(tmp_path) as tab:
        # As on a tablet whose screen locks, no loss of the focus comes first.
        deaf = "addEventListener('blur', (event) => event.stopImmediatePropagation())"
        tab.call("Page.enable")
        tab.call("Page.addScriptToEvaluateOnNewDocument", source=deaf)
        tab.call("Page.navigate", url=url)
        tab.shows("You are flying")
        tab.hold("c")
        tab.shows("press Arm")
        tab.hold("g")
        until(lambda: sim.state == "armed")
        tab.hold("w")
        tab.hold("z")
        swims(sim)
        yield tab
        assert [one for one in tab.errors() if SOCKET_FAILED not in one.get("text", "")] == []
        assert tab.requests() and elsewhere(tab.requests(), url) == []


def test_a_hidden_tab(tab, sim):
    tab.open_tab()
    until(lambda: tab.evaluate("document.hidden"))
    eases_to_rest(sim)
    tab.call("Page.bringToFront")
    tab.shows("You are flying")
    stays_off(sim)
    tab.shows("tab was hidden: disarming")


def test_a_frozen_tab(tab, sim):
    tab.evaluate("document.addEventListener('freeze', () => (window.hasFrozen = true))")
    tab.call("Page.setWebLifecycleState", state="frozen")
    eases_to_rest(sim)
    tab.call("Page.setWebLifecycleState", state="active")
    assert tab.evaluate("window.hasFrozen")
    stays_off(sim)


def test_a_page_that_hangs(ui, sim):
    """It has no chance to say so, and its socket stays open."""
    debugger = ui.page.context.new_cdp_session(ui.page)
    cruise(ui, sim)
    sim.is_patient = False
    ui.page.evaluate("setTimeout(() => { for (;;); })")
    try:
        eases_to_rest(sim)
    finally:
        debugger.send("Runtime.terminateExecution")
    expect(ui.region("Log")).to_contain_text("Operator lost")
    ui.make_ready()
    stays_off(sim)


def test_a_closed_tab(ui, sim):
    cruise(ui, sim)
    ui.page.close()
    eases_to_rest(sim)


def test_an_unplugged_gamepad(ui, sim):
    swim_by_gamepad(ui, sim)
    ui.gamepad.plug(False)
    eases_to_rest(sim)
    expect(ui.region("Log")).to_contain_text("gamepad was unplugged")
    ui.gamepad.plug()  # with its stick still forward
    ui.is_flying()
    stays_off(sim)


@pytest.mark.parametrize("mishap, swim", [(Relay.cut, swim_by_key), (Relay.stall, swim_by_gamepad)])
def test_a_dropped_socket_and_coming_back_at_full_throttle(visit, url, sim, mishap, swim):
    with Relay(url) as relay:
        ui = visit(relay.url, may_be_cut_off=True)
        ui.make_ready()
        swim(ui, sim)
        sim.is_patient = False
        mishap(relay)
        eases_to_rest(sim)
        expect(ui.alert("server")).to_contain_text("eases to rest by itself")
        sim.is_patient = True
        relay.mend()
        expect(ui.header).to_contain_text("Link up")
        stays_off(sim)
        ui.make_ready()
        ui.keys.press("g")
        expect(ui.alert("Refused")).to_contain_text("throttle must be at zero")
        stays_off(sim)


def test_a_window_that_loses_the_focus_disarms(ui, sim):
    debugger = ui.page.context.new_cdp_session(ui.page)
    debugger.send("Emulation.setFocusEmulationEnabled", {"enabled": False})
    cruise(ui, sim)
    ui.page.context.new_page().bring_to_front()  # Playwright keeps the first one visible.
    eases_to_rest(sim)
    assert sim.state == "idle"
    ui.page.bring_to_front()
    expect(ui.alert("Disarmed")).to_contain_text("lost the keyboard")
    ui.is_flying()
    stays_off(sim)


def test_a_killed_server(visit, tmp_path):
    with LiveSimulation() as sim, Console(*sim.options, cwd=tmp_path) as console:
        ui = visit(console.url, may_be_cut_off=True)
        ui.make_ready()
        swim_by_key(ui, sim)
        sim.is_patient = False
        console.process.kill()
        eases_to_rest(sim)
        assert sim.faults == ["operator_lost"]
        expect(ui.alert("Server lost")).to_be_visible()
        ui.keys.press("Space")
        expect(ui.alert("Stop not sent")).to_be_visible()


SLOW_FRAMES = """() => {
  const ask = requestAnimationFrame;
  let inARow = 0;
  window.frameCount = window.mostInARow = 0;
  setInterval(() => (inARow = 0));  // A timer waits in line as the socket's messages do.
  window.requestAnimationFrame = (draw) => ask((now_ms) => {
    frameCount += 1;
    mostInARow = Math.max(mostInARow, ++inARow);
    for (const end_ms = performance.now() + 60; performance.now() < end_ms; );
    draw(now_ms);
  });
}"""


def test_a_held_key_on_a_slow_computer_leaves_the_socket_its_turn(ui):
    """Otherwise the page's view grows old, and a pilot who is there counts as missing."""
    ui.page.evaluate(SLOW_FRAMES)
    for _ in range(60):
        ui.keys.down("w")  # It repeats, as a keyboard's does.
    frames, in_a_row = ui.page.evaluate("[frameCount, mostInARow]")
    assert frames > 5 and in_a_row <= 2
