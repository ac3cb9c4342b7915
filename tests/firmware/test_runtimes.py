"""One firmware: the same swim as machine code, on MicroPython, and on CPython."""

from eelbot import simulate
from eelbot.sim.backends.base import Backend
from eelbot.sim.backends.compiled import CompiledBackend
from support.pool import CRUISE, Pool

EVENTFUL = {
    "duration_s": 3,
    "at": [
        CRUISE | {"yaw_bend_deg": -5, "pitch_bend_deg": 2, "twist_deg": -1, "fin_roll_deg": 9},
        {"t_s": 1.2, "frequency_hz": -1, "wavelength_vertebrae": 7},
        {"t_s": 2, "action": "estop"},
        {"t_s": 2.1, "action": "clear"},
        {"t_s": 2.2, "action": "arm"},
    ],
    "fault": [
        {"kind": "frame_loss", "bus": 1, "rate": 0.1},
        {"t_s": 2.7, "kind": "bus_cut", "bus": 1},
    ],
}


def test_both_runtimes_write_the_same_files(micropython, tmp_path):
    for runtime in ("cpython", "micropython"):
        run = simulate(EVENTFUL, out=tmp_path / runtime, runtime=runtime)
        assert (run.summary["runtime"], run.summary["final_state"]) == (runtime, "fault")
    for name in ("can.log", "truth.csv"):
        compiled, real = (tmp_path / runtime / name for runtime in ("cpython", "micropython"))
        assert compiled.read_bytes() == real.read_bytes()


def test_uncompiled_python_agrees():
    compiled, plain = (
        Pool(EVENTFUL["at"], EVENTFUL["fault"], {"vertebrae": 3}, backend=backend)
        for backend in (CompiledBackend, Backend)
    )
    assert plain.run_to(3).frames.tobytes() == compiled.run_to(3).frames.tobytes()
