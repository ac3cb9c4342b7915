"""A short slice of benchmarks/trials.py, and noise on every wire."""

import numpy as np
import pytest

from eelbot.protocol.frames import FRAMES, SETTING_REQUEST
from eelbot.protocol.pilot import with_crc
from eelfw.core.can import codes
from support import campaign
from support.pool import CRUISE, Pool
from support.rules import Record

LATER = [
    first + seed for first in (campaign.WITH_ROUTES, campaign.WITH_JOINTS) for seed in range(5)
]
RARE = [1000058, 1000400, 1000720, 1000833, 1001754]
RARE += [2000684, 2000793, 2001064, 2001406, 2001556, 2001651, 2001681, 2001728]


@pytest.mark.slow
@pytest.mark.parametrize("seed", [*range(12), *LATER, 756, 1596, 2349, 2736, 8914, 8972, *RARE])
def test_a_random_scenario_breaks_no_rule(seed):
    """The later seeds are rare overlaps that are easy to get wrong."""
    assert campaign.broken_rules(seed)[0] == []


def test_the_campaign_notices_a_robot_that_ignores_its_operator():
    record = Record({"duration_s": 6, "at": [CRUISE | {"t_s": 2}], "fault": []}, {"vertebrae": 2})
    assert record.broken_rules() == []
    record.at = [{"t_s": 0, "action": "arm"}, {"t_s": 0.1, "action": "disarm"}]
    assert record.broken_rules() == ["drive_while_stopped", "restart_without_a_fresh_arm"]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6))
def test_a_random_gait_trips_nothing(seed):
    assert campaign.false_trips(seed, 20) == []


def random_frame(rng):
    """Half are of a known kind and length. The emergency stop would only hide a start."""
    known = FRAMES[rng.integers(1, len(FRAMES))]
    if rng.random() < 0.5:
        return known.ident + (int(rng.integers(8)) if known.each else 0), rng.bytes(known.length)
    return int(rng.integers(1, 0x800)), rng.bytes(rng.integers(9))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("is_alone", [False, True], ids=["with_operator", "no_operator"])
def test_noise_never_crashes_a_board_or_starts_a_motor(seed, is_alone):
    rng = np.random.default_rng(seed)
    pool = Pool([], seed=seed)
    world = pool.world
    if is_alone:
        pool.simulation.pilot.frames = lambda now_s: []
    for now_ms in range(4000):
        for bus in (world.bus1, world.bus2):
            bus.inject(*random_frame(rng), now_ms * 1e6)
        ident, data = random_frame(rng)
        pool.type_on_link(rng.bytes(20) + b"t%03X%d%s\r" % (ident, len(data), data.hex().encode()))
        if now_ms % 200 == 0:  # Noise may well stop the robot; keep it ready to be started.
            pool.simulation.pilot.act("clear", now_ms / 1000)
        pool.run_to((now_ms + 1) / 1000)
        assert not pool.engaged().any() and not pool.volts.any()
        assert pool.state not in ("armed", "homing")
    assert not any(board.is_down or board.io.reset_cause for board in world.boards)


def test_requests_with_a_good_crc_and_any_content_crash_no_board():
    rng, pool = np.random.default_rng(0), Pool([], robot={"vertebrae": 3})
    others = [kind for kind in range(8) if kind != codes.REQUEST_UPDATE]

    def send(step, request):
        raw = {"number": step % 64, "request": request}
        raw["key"] = rng.choice([rng.integers(64), rng.integers(9)])
        raw |= {"motor": rng.integers(8), "value": rng.choice([-(2**23), 0, 500, 3000, 2**23 - 1])}
        pool.simulation.send(
            [with_crc(SETTING_REQUEST, {k: int(v) for k, v in raw.items()}, step % 4)]
        )
        pool.run_to((step + 1) * 0.012)

    for step in range(600):
        send(step, rng.choice([*others, 1, 1, 1, 2, 2]))
    assert not any(board.is_down or board.io.reset_cause for board in pool.world.boards)
    assert any(mcu.flash.writes for mcu in pool.world.mcus)
    for step in range(600, 700):  # This request restarts a board, but on purpose.
        send(step, codes.REQUEST_UPDATE)
    assert {board.io.reset_cause for board in pool.world.boards} == {codes.RESET_HARD}
    assert not pool.faults
