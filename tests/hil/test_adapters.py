"""The path of a real rig, on python-can's virtual buses. A second simulation is the hardware."""

import contextlib
import secrets
import threading
from dataclasses import replace

import numpy as np
import pytest

from eelbot.common.errors import EelError
from eelbot.hil import bridge, serial_board, suite
from eelbot.hil.assembly import real_bench
from eelbot.live.transport.adapter import Adapter
from eelbot.model.robot.settings import firmware_digest
from eelbot.sim import realtime
from eelbot.sim.simulation import Simulation
from support.flashed import flashed, virtual_bundle
from support.rigs import diagnoses, rig_of, with_status
from support.virtual import InstrumentedBoard, attach

pytestmark = pytest.mark.slow


class Polled(Adapter):
    """Without reading threads, whose delays would depend on the computer's load."""

    def _read(self, reader):
        pass

    def receive(self, timeout_s):
        buses = enumerate(self._buses)
        return [self._place(m, i) for i, bus in buses for m in iter(lambda b=bus: b.recv(0), None)]


class Hardware:
    """One board alone in a robot of its own, behind adapters."""

    def __init__(self, rig, node, wire):
        self.simulation = Simulation(rig.robot)
        self.world, self.simulation.is_piloted = self.simulation.world, False
        self.simulation.power_cycle()
        for number, board in enumerate(self.world.boards):
            board.is_held = number != node
        self._bridge = realtime.CanBridge(wire)

    def run(self, span_ms=1):
        for _ in range(span_ms):
            self._bridge.receive(self.simulation)
            self.simulation.advance(self.world.now_ms + 1)
            self._bridge.transmit(self.world.sniffer.take())

    @property
    def volts(self):
        return np.abs(self.world.swimmer.volts).max()


class Clock:
    """In the place of `time`: while the bridge sleeps, the hardware runs."""

    def __init__(self, hardware):
        self._hardware, self._now_s = hardware, 0.0

    def perf_counter(self):
        return self._now_s

    def sleep(self, span_s):
        self._now_s += span_s
        self._hardware.run(round(1000 * span_s))


@pytest.fixture
def wires():
    channels = [secrets.token_hex(4) for _ in range(2)]
    with Polled("virtual", channels) as near, Polled("virtual", channels) as far:
        yield near, far


@pytest.fixture
def on_the_bench(wires, monkeypatch):
    @contextlib.contextmanager
    def on_the_bench(listed, plugged_in):
        rig = rig_of({listed: "motors"}, is_virtual=False)
        hardware = Hardware(rig, plugged_in, wires[1])
        hardware.run(500)
        hardware.world.boards[plugged_in].io.longest_tick_us = 400
        for module in (bridge, realtime):
            monkeypatch.setattr(module, "time", Clock(hardware))
        with real_bench(rig, firmware_digest(), wires[0], threading.Event()) as bench:
            yield bench, hardware

    return on_the_bench


def test_a_node_with_real_motors_passes(on_the_bench, monkeypatch):
    def zero(bench, results):  # Homing would double the time, and sends nothing new.
        bench.act("zero")
        bench.wait(300)

    quick = [replace(c, together=zero) if c.name == "homing" else c for c in suite.CHECKS]
    monkeypatch.setattr(suite, "CHECKS", quick)
    with on_the_bench(2, 2) as (bench, hardware):
        outcome = suite.run_suite(bench)
    assert diagnoses(outcome) == [] and outcome.has_passed and not outcome.remarks
    assert hardware.volts == 0


def test_the_stop_goes_out_even_if_the_simulation_is_broken(on_the_bench, monkeypatch):
    with on_the_bench(2, 2) as (bench, hardware):
        advance, volts = bench._simulation.advance, []

        def advance_until_driven(until_ms):
            if volts or hardware.volts > 5:
                volts.append(hardware.volts)
                raise ZeroDivisionError
            advance(until_ms)

        monkeypatch.setattr(bench._simulation, "advance", advance_until_driven)
        with pytest.raises(ZeroDivisionError):
            suite.run_suite(bench)
    hardware.run(10)  # far less than a jog takes to lapse
    assert volts[0] > 5 and hardware.volts == 0


def test_a_board_that_is_not_listed_gets_no_frame(on_the_bench, wires):
    with pytest.raises(EelError, match="says it is node 3 is on the wire"), on_the_bench(2, 3):
        pass
    assert wires[1].receive(0) == []


def test_a_serial_node_on_its_own_clock_until_it_falls_silent(
    micropython, wires, tmp_path, monkeypatch
):
    """Nothing but the lines on its pty and the frames tie this board to the suite."""
    monkeypatch.setattr(suite, "CHECKS", suite.CHECKS[:3])
    bundle, done = virtual_bundle(rig_of({}).robot), threading.Event()
    with InstrumentedBoard(flashed(tmp_path, bundle, 2), is_lenient=True) as board:
        rig = rig_of({2: "serial"}, is_virtual=False, port=board.port)
        hardware = Hardware(rig, 2, wires[1])
        backend = attach(hardware.simulation, {2: board})[2]
        hardware.run(1000)

        def run_freely():
            while not done.wait(0.0002):
                hardware.run()

        runner = threading.Thread(target=run_freely)
        runner.start()
        try:
            with real_bench(rig, bundle.version, wires[0], threading.Event()) as bench:
                outcome = suite.run_suite(bench)
                assert not backend.drive("B10")  # The real drivers stay disabled.
                board.is_silent = True
                monkeypatch.setattr(serial_board.serial.Serial, "read", lambda *_: b"")
                with pytest.raises(EelError, match=r"node 2 on .*: no answer"):
                    bench.wait(5)
        finally:
            done.set()
            runner.join()
    assert with_status(outcome, "passed") == ["identity", "buses", "clock lock"]
