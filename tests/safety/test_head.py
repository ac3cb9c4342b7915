"""A whole head, when its link delivers a lot in one tick."""

import pytest

from eelbot.model.robot import load_robot
from eelbot.model.robot.settings import board_settings
from eelbot.protocol import frames as wire
from eelbot.protocol.choices import STATE
from eelfw.core.can import codes
from eelfw.core.head.head import Head
from eelfw.core.ports import Io, Sensors, SerialPort
from safety.bench import OPERATOR_FRAMES, command, identity, received, status

SETTINGS = board_settings(load_robot(), 0)
# These fins draw no current and have almost no back-EMF, which is all the voltage that they show.
MOTORS = [motor | {"back_emf_mv_s_per_rad": 500} for motor in SETTINGS.motors]
STOP_UDEG = 1000 * SETTINGS.board["fin_stop_mdeg"]


class Rig:
    """The nodes report what the head expects. The fins follow their targets between two stops."""

    def __init__(self, level_udeg=0):
        self.io, self.serial, sensors = Io(), SerialPort(), Sensors()
        sensors.has_hull_sensor, self.io.motors.supply_adc = False, 65_535
        self.head = Head(self.io, self.serial, sensors, SETTINGS.board, MOTORS)
        self.head.start(codes.FAULT_NONE)
        self.fins_udeg = [-level_udeg] * 2  # from level, which is not where they are at boot
        self._level_udeg = level_udeg
        self._ms = self._counter = self._number = 0
        self.run(50)

    def tick(self, *frames):
        """These frames arrive on the link. Return the identifiers that leave on bus 2."""
        text = "".join(f"t{ident:03X}{len(data)}{data.hex()}\r" for ident, data in frames).encode()
        self.serial.rx[: len(text)], self.serial.rx_length = text, len(text)
        self._ms += 1
        self.head.tick(1000 * self._ms)
        self._move_fins()
        tx, sent = self.io.bus2.tx, []
        while not tx.is_empty():
            sent.append(tx.front().ident)
            tx.pop()
        return sent

    def run(self, ms):
        for step in range(ms):
            if step % 40 < 6:
                self._report(step % 40 + 1)
            self.tick(*self._operator_frames("none") if step % 100 == 0 else ())

    def act(self, *actions):
        frames = []
        for action in actions:
            self._number += 1
            frames += self._operator_frames(action)
        self.tick(*frames)
        return STATE.names[self.head.safety.state]

    def _operator_frames(self, action):
        self._counter += 1
        sticks = [command(frame, self._counter) for frame in OPERATOR_FRAMES[:2]]
        values = {"action": action, "number": self._number}
        return [*sticks, command(wire.OPERATOR_ACTION, self._counter, **values)]

    def _report(self, node):
        own, is_homing = self.head.mailbox.identity, self.head.safety.mode == codes.MODE_HOME
        self.io.bus2.rx.push_copy(received(*identity(node, firmware=own.firmware, robot=own.robot)))
        self.io.bus2.rx.push_copy(received(*status(node, drive="homing" if is_homing else "off")))

    def _move_fins(self):
        for at, fin in enumerate(self.head.fins.both):
            wiring, free_udeg = fin.motor.settings, self.fins_udeg[at] + fin.servo.error_udeg
            before_udeg = self.fins_udeg[at]
            self.fins_udeg[at] = max(-STOP_UDEG, min(free_udeg, STOP_UDEG))
            counts = (self.fins_udeg[at] + self._level_udeg) * wiring.counts_per_turn // 360_000_000
            self.io.motors.counts[wiring.channel] = wiring.encoder_sign * counts % 65_536
            fin.motor.drive(fin.motor.back_emf_mv(self.fins_udeg[at] - before_udeg))


@pytest.mark.parametrize("family", [codes.SETTING_REQUEST, codes.PROBE_REQUEST])
def test_requests_for_the_nodes_cannot_crowd_an_emergency_stop_off_bus_2(family):
    rig, flood = Rig(), [(family + 1, b"")] * 5
    assert rig.tick(*flood) == [family + 1] * 3
    ticks = [rig.tick(*flood, (codes.ESTOP, b""))] + [rig.tick(*flood) for _ in range(5)]
    assert [codes.ESTOP in sent for sent in ticks] == [True] * 5 + [False]
    assert ticks[-1] == [family + 1] * 3


def test_a_disarm_and_a_home_in_one_tick_make_the_fins_find_their_stops_afresh():
    rig = Rig(level_udeg=10_000_000)
    for actions in (["home"], ["disarm", "home"]):
        assert rig.act(*actions) == "homing"
        rig.run(4000)
        assert rig.head.fins.health.usable() == 0b11
        assert rig.fins_udeg == pytest.approx([0, 0], abs=10_000)
