from collections import deque
from types import SimpleNamespace

import pytest

from eelbot import load_robot
from eelbot.console.event_log import EventLog
from eelbot.protocol.frames import HEAD_STATUS
from eelbot.protocol.wire import Message


@pytest.mark.parametrize("back_s, lost_s", [(5.02, 5.02), (9.0, 5.7)], ids=["stalled", "cut"])
def test_a_lost_link_is_dated_by_the_robots_clock_when_its_frames_come_in_one_batch(back_s, lost_s):
    connection = SimpleNamespace(
        robot=load_robot({"vertebrae": 4}), folder=None, arrivals=deque(), is_up=False
    )
    connection.t_s = lambda: 5.7  # The head was last heard at 5 s.
    event_log = EventLog(connection)
    event_log.follow(5.7)
    status = Message(arbitration_id=HEAD_STATUS.ident, data=bytes(HEAD_STATUS.length))
    status.bus = 2
    connection.arrivals += [(round(back_s + 0.02 * n, 3), status) for n in range(50)]
    connection.t_s, connection.is_up = lambda: back_s + 1, True
    event_log._rest_until_s = 0
    found = {event.text: event.t_s for event in event_log.follow(back_s + 1).events}
    assert (found["Link lost"], found["Link back"]) == (lost_s, back_s + 1)
