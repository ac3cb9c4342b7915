"""A run's work grows linearly with its scenario, by a count of the lines that Python runs."""

import sys

import pytest
import tomli_w

from eelbot import simulate
from support.crowded import with_commands, with_faults
from support.pool import Pool


def lines_run(scenario, folder):
    """From the file to the report."""
    folder.mkdir()
    (folder / "in.toml").write_text(tomli_w.dumps(scenario))
    count, before = 0, sys.gettrace()

    def trace(*_):
        nonlocal count
        count += 1
        return trace

    sys.settrace(trace)
    try:
        simulate(folder / "in.toml", {"vertebrae": 2}, out=folder / "run")
    finally:
        sys.settrace(before)
    return count


@pytest.mark.parametrize("crowded", [with_faults, with_commands])
def test_each_entry_costs_the_same_however_many_there_are(crowded, tmp_path):
    simulate(crowded(6, 0.1), {"vertebrae": 2}, out=tmp_path / "warm")
    few, some, many = (lines_run(crowded(n, 4), tmp_path / str(n)) for n in (240, 960, 1920))
    assert 0 < (many - some) / 960 < 1.05 * (some - few) / 720


def test_overlapping_faults_end_one_by_one_and_leave_nothing_behind():
    def span(t_s, for_s):
        return [
            {"kind": "frame_loss", "bus": 2, "rate": t_s, "t_s": t_s, "for_s": for_s},
            {"kind": "clock_drift", "node": 1, "ppm": 1000 * t_s, "t_s": t_s, "for_s": for_s},
            {"kind": "leak", "node": 1, "t_s": t_s, "for_s": for_s},
        ]

    pool = Pool([], [*span(0.1, 0.3), *span(0.2, 0.1), *span(1, 0.1)], {"vertebrae": 2})
    board, natural_ppm = pool.world.boards[1], pool.world.boards[1].crystal.ppm
    seen = {
        t_s: (pool.run_to(t_s).world.bus2.loss, board.crystal.ppm, board.io.is_wet)
        for t_s in (0.15, 0.25, 0.35, 0.45, 1.05, 1.15)
    }
    assert seen == {
        0.15: (pytest.approx(0.1), 100, True),
        0.25: (pytest.approx(1 - 0.9 * 0.8), 200, True),
        0.35: (pytest.approx(0.1), 100, True),
        0.45: (0, natural_ppm, False),
        1.05: (1, 1000, True),
        1.15: (0, natural_ppm, False),
    }
