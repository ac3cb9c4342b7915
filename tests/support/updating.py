"""A simulated robot on the workbench, to be updated in its own time over a link that may be bad."""

import dataclasses
import functools
import random

from eelbot import load_robot, load_scenario
from eelbot.deploy.bundle import ROLES, build_bundle, role_of
from eelbot.deploy.update.procedure import update_robot
from eelbot.protocol.slcan import frames_in, to_line
from eelbot.sim.simulation import Simulation
from eelfw.service.slots import Slots

OLD = 0x01D0_01D0


@functools.cache
def real_bundle(vertebrae):
    return build_bundle(load_robot({"vertebrae": vertebrae}))


def small_bundle(nodes=2, version=0x0E30_0E30, size=2500):
    """Two pages, for tests of anything but the time."""
    files = {
        role: {"settings.jsonl": b"[]\n" * lines, "noise.bin": random.Random(role).randbytes(size)}
        for role, lines in (("head", 1), ("node", nodes))
    }
    return dataclasses.replace(real_bundle(4), version=version, files=files)


class Workbench:
    """`loss` is the share of frames lost at each receiver of bus 2, and each way on the link."""

    def __init__(self, robot, loss=0.0, through="link", seed=1, **scenario):
        self.robot = load_robot(robot)
        scenario = load_scenario({"duration_s": 1, "seed": seed, **scenario}, self.robot)
        self.simulation = Simulation(self.robot, scenario)
        self.simulation.is_piloted = bool(scenario.at)
        self.world = self.simulation.world
        self.world.bus2.loss = self._loss = loss
        self.on_exchange = lambda: None
        self.steps_ms = {}  # when each step of the last update began
        self._through = through
        self._chance = random.Random(seed)

    def install(self, bundle, nodes=None):
        for node in nodes or range(self.robot.nodes + 1):
            self.simulation.backends[node].install(bundle.image(role_of(node)))

    def power_cycle(self):
        self.simulation.power_cycle()
        self.exchange([], 3)

    def update(self, bundle):
        self.steps_ms = {}
        return update_robot(
            self, bundle, lambda step, _: self.steps_ms.setdefault(step, self.world.now_ms)
        )

    def confirmed_versions(self):
        """What each board's record makes active."""
        boards = [Slots(s.flash, ROLES[role_of(n)]) for n, s in enumerate(self.world.mcus)]
        return [slots.version(slots.active) for slots in boards]

    def running_digests(self):
        return [slot.io.firmware_digest for slot in self.world.mcus]

    def exchange(self, frames, wait_s):
        simulation, world = self.simulation, self.world
        self.on_exchange()
        simulation.uplink = heard = bytearray()
        for frame in frames:
            if self._through == "link":
                simulation.send_text(self._spoil(to_line(*frame)))
            else:
                simulation.external_frames.offer(2, frame)
        end_ms, tapped = world.now_ms + round(1000 * wait_s), []
        while world.now_ms < end_ms:
            simulation.advance(min(end_ms, (world.now_ms // 500 + 1) * 500))
            if self._through != "link" or world.now_ms % 500 == 0:
                tapped += world.sniffer.take().tolist()
        if self._through != "link":
            return [(i, bytes(data[:length])) for _, bus, i, length, data in tapped if bus == 2]
        return list(frames_in(b"".join(map(self._spoil, bytes(heard).splitlines(True)))))

    def _spoil(self, line):
        """Besides the lost lines, a fifth as many have one digit changed."""
        luck = self._chance.random()
        if luck >= 1.2 * self._loss:
            return line
        at, digit = self._chance.randrange(len(line)), self._chance.choice(b"0123456789ABCDEF")
        return b"" if luck < self._loss else line[:at] + bytes([digit]) + line[at + 1 :]
