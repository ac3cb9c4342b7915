"""For the tests in Chromium. Each also fails on a console error, or a request to another host."""

import pytest

from console.page import LAPTOP, SOCKET_FAILED, ConsolePage, elsewhere
from console.physics import comes_to_rest
from support.browser import chromium
from support.console import Console
from support.live import LiveSimulation


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def dive(tmp_path_factory):
    with (
        LiveSimulation() as sim,
        Console(*sim.options, cwd=tmp_path_factory.mktemp("d")) as console,
    ):
        yield sim, console.url


@pytest.fixture
def sim(dive):
    sim = dive[0]
    sim.is_patient = True
    comes_to_rest(sim)
    return sim


@pytest.fixture
def url(dive, sim):
    return dive[1]


@pytest.fixture
def visit(browser):
    errors, requests, servers = [], [], []

    def open_page(url, may_be_cut_off=False, **options):
        def on_console(said):
            is_excused = may_be_cut_off and said.text.startswith(SOCKET_FAILED)
            if said.type == "error" and not is_excused:
                errors.append(said.text)

        page = browser.new_context(**{"viewport": LAPTOP} | options).new_page()
        page.on("console", on_console)
        page.on("pageerror", lambda error: errors.append(error.stack))
        page.on("request", lambda request: requests.append(request.url))
        page.on("websocket", lambda socket: requests.append(socket.url))
        servers.append(url)
        return ConsolePage(page, url)

    yield open_page
    for context in browser.contexts:
        context.close()
    assert errors == []
    assert requests and elsewhere(requests, *servers) == []


@pytest.fixture
def ui(visit, url):
    ui = visit(url)
    ui.make_ready()
    return ui
