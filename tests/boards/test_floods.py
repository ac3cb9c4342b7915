"""A flood on the link or on bus 2 loses frames, but no tick and no emergency stop."""

import pytest

from eelbot.protocol.frames import SETTING_REQUEST
from eelbot.protocol.pilot import with_crc
from eelbot.protocol.slcan import to_line
from eelbot.sim.virtual.chip import layout as at
from eelfw.core.can import codes
from support.pool import decoded

pytestmark = pytest.mark.slow
FLOOD_S = 0.3
LINK_BYTES_PER_MS = 88  # With the pilot's own frames, that fills 921,600 baud.
EMPTY_FRAME_US = 47
READ = {"number": 1, "request": 0, "key": 0, "motor": 1, "value": 0}
LINES = {
    "noise": bytes(range(128, 216)),
    "empty lines": b"\r",
    "empty frames": to_line(codes.OPERATOR_GAIT, b""),
    "requests to the head": to_line(*with_crc(SETTING_REQUEST, READ, 0)),
    "requests to the node": to_line(*with_crc(SETTING_REQUEST, READ, 1)),
}


def stop_in_a_flood(pool, flood, stop):
    """`flood` is called in every millisecond."""
    boards, start_s = pool.backends.values(), pool.now_s
    ticks = [board.ticks for board in boards]

    def probe():
        flood()
        return pool.volts.max(), max(board.tick_us for board in boards)

    before = pool.watch(start_s + FLOOD_S, probe)
    stop()
    after = pool.watch(pool.now_s + 0.1, probe)
    assert before[-20:, 0].all()
    assert not after[19:, 0].any()
    pool.wait(0.01)  # The flood may have held the last tick up, into the next millisecond.
    assert [board.ticks for board in boards] == [count + 410 for count in ticks]
    assert max(before[:, 1].max(), after[:, 1].max()) < 1000


def fill_bus_2(board, ident):
    """From now on, empty frames take all the time on that board's bus 2 that is free."""
    step, port = board.step, at.CAN_IN + at.CAN_IN_WORDS

    def flooded_step(inputs, outputs):
        first = port + at.FRAMES
        frames = [
            inputs[first + i * at.FRAME_WORDS :][: at.FRAME_WORDS].tolist()
            for i in range(inputs[port + at.ARRIVALS])
        ]
        busy = [(f[at.AT_US] - 8 * f[at.LENGTH], f[at.AT_US]) for f in frames]
        for end_us in range(EMPTY_FRAME_US // 2, at.STEP_US, EMPTY_FRAME_US):
            if all(not a - EMPTY_FRAME_US < end_us < b + EMPTY_FRAME_US for a, b in busy):
                frames.append([ident, 0, 0, 0, end_us])
        words = [word for frame in sorted(frames, key=lambda f: f[at.AT_US]) for word in frame]
        inputs[port + at.ARRIVALS] = len(frames)
        for i, word in enumerate(words):
            inputs[first + i] = word
        return step(inputs, outputs)

    board.step = flooded_step


@pytest.mark.parametrize("kind", LINES)
def test_the_link(rig, kind):
    pool, line = rig(0, 1).arm(), LINES[kind]
    stop_in_a_flood(
        pool,
        lambda: pool.type_on_link(line * (LINK_BYTES_PER_MS // len(line))),
        lambda: pool.type_on_link(b"\r" + to_line(codes.ESTOP, b"")),
    )


@pytest.mark.parametrize("way", ["link", "bus 2"])
@pytest.mark.parametrize("kind", ["babble", "empty frames"])
def test_bus_2(rig, kind, way):
    pool = rig(0, 1).arm()
    world = pool.world
    if kind == "babble":
        world.bus2.set_babbling(True, world.now_ms * 1e6)
    else:
        for board in pool.boards.values():
            fill_bus_2(board, codes.ORDERS)  # A node's filters let these in too.

    def stop():
        if way == "link":
            pool.type_on_link(to_line(codes.ESTOP, b""))
        else:
            world.bus2.inject(codes.ESTOP, b"", world.now_ms * 1e6)

    stop_in_a_flood(pool, lambda: None, stop)
    if kind == "empty frames":  # The flood was more than the node could take.
        assert decoded(pool.frames, "NodeStatus01")["overruns"].any()
