"""examples/socketcan_node, on the real MicroPython, follows a captured broadcast."""

import itertools
import sys

import can
import numpy as np
import pytest

from support.paths import EXAMPLES
from vcan.programs import CHANNELS, DBC, PATIENCE_S, Program, signals

pytestmark = pytest.mark.vcan
NODE, VERTEBRAE = 3, (5, 6)
GAIT = DBC.get_message_by_name("Gait").frame_id
PIECE_FRAMES = 20


def converse(broadcast, bus1, bus2):
    """Send a piece, and read reports until the node has caught up, so that no socket overflows.

    Yield each report's name, its time since the first broadcast, and its signals.
    """
    zero_ms, is_locked = DBC.decode_message(GAIT, broadcast[0].data)["time"], False
    for end in range(PIECE_FRAMES, len(broadcast) + 1, PIECE_FRAMES):
        for line in broadcast[end - PIECE_FRAMES : end]:
            bus1.send(can.Message(arbitration_id=GAIT, is_extended_id=False, data=line.data))
        newest_ms = 10 * (end - 1)
        for _ in range(1000):
            heard = bus2.recv(PATIENCE_S)
            assert heard, "the node fell silent"
            message = DBC.get_message_by_frame_id(heard.arbitration_id)
            values = message.decode(heard.data)
            is_locked |= bool(values.get("locked"))
            if is_locked and "sample" in values:
                age_ms = (zero_ms + newest_ms - values["sample"] + 100) % 512 - 100  # It wraps.
                yield message.name, newest_ms - age_ms, values
                if age_ms <= 50:
                    break
        else:
            pytest.fail("the node does not keep the broadcast's time")


def test_a_node_on_micropython_follows_the_broadcast(swim, tmp_path):
    broadcast = [line for line in swim(CHANNELS[:1]).capture if line.frame.startswith("010#")]
    # A stop adds frames that repeat the last time. Without them, there is one every 10 ms.
    broadcast = [next(same) for _, same in itertools.groupby(broadcast, lambda line: line.data[0])]
    gaits = signals(broadcast, "Gait")
    command = [sys.executable, EXAMPLES / "socketcan_node/run.py", f"--node={NODE}"]
    command += [f"--patience={PATIENCE_S}", *(f"--channel={channel}" for channel in CHANNELS)]
    with Program(tmp_path / "node", *command) as node:
        node.until_it_says("listens on vcan0")
        with can.Bus("vcan0", "socketcan") as bus1, can.Bus("vcan1", "socketcan") as bus2:
            reports = list(converse(broadcast, bus1, bus2))
        assert node.interrupt() == 0

    modes = [gait["mode"] for gait in gaits]
    start_ms, stop_ms = 10 * modes.index("run"), 10 * modes.index("stop")
    statuses = [(t_ms, values) for name, t_ms, values in reports if name == "NodeStatus03"]
    spans_ms = [(0, start_ms), (start_ms + 50, stop_ms), (stop_ms + 20, np.inf)]
    drives = [{v["drive"].name for t_ms, v in statuses if a < t_ms < b} for a, b in spans_ms]
    assert drives == [{"off"}, {"running"}, {"off"}]
    assert {(v["fault"].name, v["bus1_missed"]) for _, v in statuses} == {("none", 0)}

    # In pure yaw the linkage is a parallelogram, so both cranks turn by the yaw.
    phase_deg = np.unwrap([gait["phase"] for gait in gaits], period=360)
    for vertebra in VERTEBRAE:
        t_ms, q1, q2, q3 = np.transpose(
            [
                (t_ms, v["q1"], v["q2"], v["q3"])
                for name, t_ms, v in reports
                if name == f"Cranks{vertebra:02}" and start_ms + 3300 < t_ms < stop_ms
            ]
        )
        assert len(t_ms) >= 50  # a whole period
        wave_deg = np.interp(t_ms / 10, range(len(gaits)), phase_deg) - 30 * (vertebra - 1)
        yaw_deg = 14 * np.sin(np.radians(wave_deg))
        assert np.abs([q1 - yaw_deg, q2 - yaw_deg, q3]).max() < 0.05  # about 1 ms of the wave
