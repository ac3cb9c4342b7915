"""How quickly `eel console` answers its pilot, and what it keeps. `run.py` reports this."""

import contextlib
import itertools
import json
import math
import multiprocessing
import random
import socket
import subprocess
import threading
import time
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
from websockets.exceptions import ConnectionClosed

from console.page import LAPTOP, ConsolePage, PtySimulator
from eelbot.logs.readers.log import Log
from eelbot.protocol.choices import MODE
from support.browser import chromium
from support.console import Console, SocketClient, open_socket
from support.live import until
from support.pool import decoded

WATCHERS = 5
_PLOTS = ("HeadWater.depth", "HeadWater.speed", "HeadBattery.current")  # as the page starts with
_TURNS = {"a": -1, "d": 1}


def key_to_broadcast_ms(folder, presses, is_apart=False, has_watching_pages=False):
    """From before each key is sent to Chromium, until the changed broadcast is back in the log.

    The log is stamped as frames arrive, so this includes the broadcast's way up the link.
    `is_apart` puts the robot in a process of its own, behind `--port`.
    """
    port, dive = Path(folder, "port"), Path(folder, "dive")
    with contextlib.ExitStack() as stack:
        options = ["--port", port] if is_apart else []
        if is_apart:
            stack.enter_context(PtySimulator(port))
        console = stack.enter_context(Console("--out", dive, *options, cwd=folder))
        browser = stack.enter_context(chromium())
        pilot = _open(browser, console.url)
        pilot.is_flying()
        with _pages(browser, console.url) if has_watching_pages else _crowd_apart(console.url):
            pilot.header.get_by_text(f"{WATCHERS} watching").wait_for()
            pressed = _swim_and_turn(pilot, presses)
        console.end()

    frames = np.concatenate(list(Log(dive).robot_frames()))
    broadcast = decoded(frames[frames["bus"] == 1], "Gait")
    side = np.sign(broadcast["yaw_bend"]) * (broadcast["mode"] == MODE.names.index("run"))
    changes = np.flatnonzero(np.diff(side)) + 1
    seen_s = {way: broadcast["t_s"][changes[side[changes] == way]] for way in _TURNS.values()}
    # A press that never showed is charged the wait for the next one to that side, if any.
    delays_s = [min(seen_s[way][seen_s[way] > t_s], default=math.inf) - t_s for t_s, way in pressed]
    return 1000 * np.array(delays_s)


def link_lost_s(folder, how, rounds=2):
    """The longest time from the signal `how` to a swimming simulator until the page says so."""
    port, delays_s = Path(folder, "port"), []
    with contextlib.ExitStack() as stack:
        simulator = stack.enter_context(PtySimulator(port))
        console = stack.enter_context(Console("--port", port, cwd=folder))
        pilot = _open(stack.enter_context(chromium()), console.url)
        for number in range(rounds):
            if number:
                simulator = stack.enter_context(PtySimulator(port))
            _swim_and_turn(pilot, presses=5)
            start_s = time.monotonic()
            simulator.end(how)
            pilot.page.wait_for_function("() => document.body.innerText.includes('Link lost')")
            delays_s.append(time.monotonic() - start_s)
            simulator.wait()
    return max(delays_s)


def memory_mb(folder, minutes):
    """The server's resident memory at the end of each minute, and the share of time it swam."""
    resident_mb, swam = [], []
    with (
        Console(cwd=folder) as console,
        SocketClient(console.url) as pilot,
        _crowd_apart(console.url),
    ):
        start_s = time.monotonic()
        while len(resident_mb) < minutes:
            with _Watcher(console.url):  # a page that comes and goes
                for _ in range(50):
                    _keep_swimming(pilot, time.monotonic() - start_s)
                    swam.append(pilot.robot["state"] == "armed")
                    time.sleep(0.1)
            if time.monotonic() - start_s >= 60 * (len(resident_mb) + 1):
                asking = ["ps", "-o", "rss=", "-p", str(console.process.pid)]
                resident_mb.append(int(subprocess.check_output(asking)) / 1024)
    return resident_mb, np.mean(swam)


def _open(browser, url):
    return ConsolePage(browser.new_page(viewport=LAPTOP), url)


def _swim_and_turn(pilot, presses):
    """The time of each press of a turn key, and its side."""
    pilot.make_ready()
    pilot.press("g", "Armed")
    pilot.keys.down("w")
    chance, pressed = random.Random(1), []
    for key in itertools.islice(itertools.cycle(_TURNS), presses):
        time.sleep(chance.uniform(0.03, 0.07))
        pressed.append((time.time(), _TURNS[key]))
        pilot.keys.down(key)
        time.sleep(chance.uniform(0.04, 0.08))
        pilot.keys.up(key)
    time.sleep(0.5)  # for the last one to show
    pilot.keys.up("w")
    return pressed


def _keep_swimming(pilot, t_s):
    """A busy computer may hold the pilot up until the robot stops; then it starts again."""
    if not pilot.is_pilot:
        pilot.take()
    if pilot.robot["state"] != "armed":
        pilot.steer()
        pilot.send("act", action="arm" if pilot.robot["state"] == "idle" else "clear")
        return
    if not pilot.robot["holds"]["depth"]:
        pilot.send("hold", which="depth", target=3)
    waves = {"turn": math.sin(t_s / 3), "climb": 0.3 * math.sin(t_s), "roll": 0.2 * math.cos(t_s)}
    pilot.steer(throttle=0.6 + 0.2 * math.sin(t_s / 7), **waves)


@contextlib.contextmanager
def _pages(browser, url):
    for _ in range(WATCHERS):
        _open(browser, url).shows("Idle")
    yield


@contextlib.contextmanager
def _crowd_apart(url):
    """The watchers, in another process, so that they take no turns from this one's clock."""
    context = multiprocessing.get_context("spawn")
    is_over = context.Event()
    process = context.Process(target=_crowd, args=(url, is_over))
    process.start()
    try:
        yield
    finally:
        is_over.set()
        process.join()
    if process.exitcode:
        raise RuntimeError("the watchers failed")


def _crowd(url, is_over):
    with contextlib.ExitStack() as stack:
        for _ in range(WATCHERS - 1):
            stack.enter_context(_Watcher(url))
        while not is_over.is_set():  # The server drops it when it misses a ping, so it comes again.
            with contextlib.suppress(ConnectionClosed), _clogged(url) as deaf:
                for question in _questions():
                    deaf.send(json.dumps(question))
                    deaf.send('{"type": "look"}')
                    if is_over.is_set():
                        break


def _clogged(url):
    """A socket that has stopped reading."""
    narrow, parts = socket.socket(), urlsplit(url)
    narrow.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
    narrow.connect((parts.hostname, parts.port))
    return open_socket(url, sock=narrow, max_queue=1, close_timeout=0.1, ping_interval=None)


def _questions():
    """At the page's pace: each plot four times a second, and the track twice."""
    for number in itertools.count():
        yield from ({"type": "plot", "signal": name, "span_s": 30} for name in _PLOTS)
        if number % 2:
            yield {"type": "track"}
        time.sleep(0.25)


class _Watcher(SocketClient):
    def __init__(self, url):
        super().__init__(url)
        until(lambda: "dive" in self.latest)
        threading.Thread(target=self._ask, daemon=True).start()

    def _ask(self):
        with contextlib.suppress(ConnectionClosed):
            self.send("events")
            for question in _questions():
                self.send(**question)
