"""Record what one board of a simulated robot senses and receives, for `arm_chip.py` to play."""

import ctypes
import functools
import struct

import numpy as np

from eelbot import load_robot, load_scenario
from eelbot.live.bringup.client import ProbeClient
from eelbot.live.bringup.motors import motors_of
from eelbot.live.settings.client import SettingsClient
from eelbot.live.settings.names import select, settings_of
from eelbot.model.scenario.faults import Fault
from eelbot.protocol.frames import PROBE_REQUEST
from eelbot.protocol.pilot import with_crc
from eelbot.protocol.route import Point, Route, fix_frame
from eelbot.sim.backends.compiled import CompiledBackend
from eelbot.sim.connection import SimulatedConnection
from eelbot.sim.faults import FaultInjector
from eelbot.sim.simulation import Simulation
from eelfw.boards.pins import nucleo_g474re as pins
from eelfw.core.can import codes
from eelfw.core.node.gait import FADE_OUT_MS
from eelfw.core.node.motion import LONGEST_EASE_MS

_STICKS = {"frequency_hz": 0.5, "amplitude_deg": 14, "yaw_bend_deg": 3, "twist_deg": 1}
_STICKS |= {"pitch_bend_deg": 1, "fin_roll_deg": 5}
_UNHOMED = load_scenario({"duration_s": 60, "start": "unknown"})
_PERIOD = pins.TIMER_HZ // pins.PWM_HZ
_ENTRY = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p, ctypes.c_int32)
_FRAME_US = {0: 47, 8: 111}  # by length, with no stuff bit


def fully_fitted(vertebrae, reversed_wrists=()):
    """Its holds leave the fins alone, since the stand-ins' sensors are not the simulator's."""
    sensors = {"hull_range_kpa": 100, "speed_m_per_pulse": 0.01}
    holds = {"pitch_to_fins": 0, "roll_to_fins": 0}
    boards = [{"node": node, "leak_probe": True} for node in range(vertebrae // 2 + 1)]
    keys = {"vertebrae": vertebrae, "sensors": sensors, "holds": holds, "board": boards}
    segments = [{"vertebra": vertebra, "reversed": True} for vertebra in reversed_wrists]
    return load_robot(keys | {"failsafe": {"operator_lost": "surface"}, "segment": segments})


def day_of_faults(robot, homing_ms, starting_ms, swimming_ms):
    """The tapes of the head and of the last node."""
    session = Session(robot, (0, robot.nodes))
    session.write_settings()
    session.capture_steps()
    session.home(homing_ms)
    session.swim(starting_ms, swimming_ms)
    session.navigate()
    session.command_joints()
    session.ask_while_swimming()
    session.stop()
    session.break_down(starting_ms)
    session.suffer_accidents()
    session.stop_in_floods()
    session.surface()
    session.lose_hardware()
    return session.tapes


class Tape:
    """One record for each tick."""

    def __init__(self, node):
        self.node = node
        self.channels = 6 if node else 2
        motors = pins.MOTORS[: self.channels]
        self.names = [str(motor[0][0]) for motor in motors]  # of the encoders' timers
        self.names += [motor[3] for motor in motors]
        self.names += [pins.SUPPLY, pins.LEAK, pins.DRIVER_FAULT, "bus1", "bus2"]
        self.names += [] if node else [pins.BATTERY, pins.HULL]
        self.data = bytearray()
        self.doing = []  # at each tick
        self.pulses = []  # that the simulated board gave, until a flood costs the two other frames
        self.stops = {}  # by flood: the tick before which the operator sent an emergency stop

    def __len__(self):
        return len(self.doing)

    def add(self, doing, now_us, levels=None, frames=(), link_bytes=b""):
        """A frame is its bus, its stamp, its identifier and its bytes."""
        levels = levels or [0] * len(self.names)
        words = now_us % 2**30, len(frames), len(link_bytes), *levels
        self.data += struct.pack(f"<{len(words)}i", *words) + link_bytes
        for bus, stamp_us, ident, data in frames:
            self.data += struct.pack("<4i8s", bus, stamp_us % 2**30, ident, len(data), data)
        self.doing.append(doing)

    def ticks_by_activity(self):
        doing = np.array(self.doing)
        return {name: doing == name for name in dict.fromkeys(self.doing)}


class _RecordedBackend(CompiledBackend):
    """Machine code that Python calls, so that `record` can look before and after each tick."""

    def __init__(self, world, node, record):
        super().__init__(world, node)
        self.tick_address, self._record = 0, record
        self._calls = [
            (functools.partial(_ENTRY(entry.address), entry.owner), program)
            for entry, program in self._programs.items()
        ]

    def tick(self):
        self._record(self.node, self._run)

    def _run(self):
        for call, program in self._calls[: 1 + self.world.transmits]:
            trap = call(self.board.now_us) >> 32
            assert not trap, program.places.describe(trap)


class Session:
    """From power-on. Each method plays a part of a day at the pool."""

    def __init__(self, robot, nodes):
        self.tapes = {node: Tape(node) for node in nodes}
        self._robot, self._doing, self._is_deaf = robot, "booting", False
        self._flood_length, self._has_flooded = None, False  # of the frames that fill bus 2

        def backend(world, node):
            self._world = world
            if node in nodes:
                return _RecordedBackend(world, node, self._record)
            return CompiledBackend(world, node)

        self.simulation = Simulation(robot, _UNHOMED, backend, np.zeros((robot.vertebrae, 3)))
        self._connection = SimulatedConnection(self.simulation)
        self._fault_injector = FaultInjector(self._world)
        self._wait("booting", 200)
        self._act("zero", 400)

    def capture_steps(self):
        self._doing, probes = "probing", ProbeClient(self._connection)
        for node in self.tapes:
            motor = next(motor for motor in motors_of(self._robot) if motor.node == node)
            assert probes.capture(motor, 2, 0.2).ending == "finished"
            assert probes.capture(motor, -1, 0.05, (3000, 1000, 40_000)).ending == "finished"
            probes.jog(motor, 0.05, 0.05)
        self._reverse_encoder(True)  # The last node's motor is still in hand.
        for step_deg in (1, -1, 2, -2):
            assert probes.capture(motor, step_deg, 0.2).ending == "ran_away"
        self._reverse_encoder(False)
        step = {"number": 0, "probe": codes.PROBE_STEP, "motor": motor.number, "value": 500}
        step |= {"amount": 500, "ticket": probes.ticket(motor.node)}
        self._connection.exchange([with_crc(PROBE_REQUEST, step, motor.node)], 0.03)
        self.simulation.pilot.act("estop", self._world.now_ms / 1000)
        self._wait("probing", 100)
        self._act("clear", 400)

    def write_settings(self):
        self._doing = "storing"
        values = {setting: round(0.9 * setting.scale) for setting in self._one_setting_each()}
        SettingsClient(self._connection).write(values)
        self._wait("storing", 500)

    def home(self, for_ms):
        self._act("home", 100)
        assert self._state == codes.STATE_HOMING
        for _ in range(for_ms // 100):
            if self._state == codes.STATE_HOMING:
                self._wait("homing", 100)
        assert self._state == codes.STATE_IDLE or for_ms < 90_000 or self._robot.vertebrae > 12
        self._act("disarm", 300)
        for fin in self._world.swimmer.fins:  # By hand: a homing cut short leaves them at a stop.
            fin.motor.angle_rad = 0.0
        self._wait("changing state", 300)
        self._act("clear", 400)  # A long robot may have failed to home.
        self._act("zero", 400)

    def swim(self, starting_ms, for_ms):
        self._steer()
        self._act("arm", 100)
        self._wait("starting", starting_ms)
        self._steer(heading_deg=10, depth_m=2.5)
        self._wait("swimming", for_ms)
        self._steer()
        assert self._state == codes.STATE_ARMED

    def navigate(self):
        """The longest route, with a fix in every cycle. All but its last leg are soon done."""
        self._doing, points = "navigating", [Point(0, 0, 2)] * 63 + [Point(30, 9, 2)]
        self._steer(route=True, speed_m_s=0.6)
        self.simulation.pilot.load(Route(tuple(points), (0, 0)))
        for cycle in range(80):
            self.simulation.send([fix_frame(cycle / 200, 0)])
            self._connection.exchange([], 0.02)
        assert self._world.head.route.reached == 63
        self._steer()

    def command_joints(self):
        """At the highest rate that the robot takes, and then back to the wave."""
        self._doing, sender = "commanding joints", self.simulation.pilot.joints
        self._steer(joints=True, depth_m=2.5)
        for t_ms in range(0, 600, sender.limit.period_ms):
            pose_deg = np.outer(np.sin(t_ms / 200 - np.arange(sender.vertebrae)), (6, 2, 1))
            self.simulation.send(sender.stream(pose_deg, t_ms / 1000))
            self._connection.exchange([], sender.limit.period_ms / 1000)
        assert self._world.head.more_warnings.joints_limited
        self._steer()
        self._wait("returning to the wave", FADE_OUT_MS)
        assert self._state == codes.STATE_ARMED

    def surface(self):
        """After the floods, since the fins then go by the stand-ins' depth."""
        self._restart("arm_degraded", 300)
        self._world.line.is_cut = True
        self._wait("surfacing", 800)
        assert self._state == codes.STATE_SURFACING
        self._world.line.is_cut = False
        self._wait("surfacing", 100)
        self._act("disarm", 400)

    def ask_while_swimming(self):
        self._doing = "answering"
        for node in self.tapes:
            probes = ProbeClient(self._connection)
            probes.read_timing(node)
            probes.read_motor(node, 1)
        SettingsClient(self._connection).read(self._one_setting_each())
        self.simulation.send_text(b"V\rO\rt12\rtxyz0\r" + bytes(range(128, 200)) + b"\r")
        self._wait("hearing junk on the link", 100)

    def stop(self):
        """From a swim: a whole ease, one that an arm cuts short, and then an emergency stop."""
        self._world.bus2.loss = 1.0
        self._wait("swimming without bus 2", 400)
        self._world.bus2.loss = 0.0
        self._act("disarm", 100)
        self._wait("easing", LONGEST_EASE_MS + 100)
        is_off = not any(self._world.boards[-1].io.motors.duty_q12)
        assert is_off or self._robot.vertebrae > 12  # A long robot's ease takes half a minute.
        self._act("arm", 300)
        self._act("disarm", 300)
        self._act("arm", 300)
        assert self._state == codes.STATE_ARMED
        self.simulation.pilot.act("estop", self._world.now_ms / 1000)
        self._wait("stopping", 100)
        assert self._state == codes.STATE_ESTOP

    def break_down(self, starting_ms):
        """From a stop. The last node loses bus 1 in a swim, and then a wrist in the next."""
        for suffer in (self._deafen, self._reverse_encoder):
            self._restart("arm", starting_ms)
            suffer(True)
            deadline_ms = self._world.now_ms + 3000
            while not self._world.nodes[-1].status.fault:
                assert self._world.now_ms < deadline_ms
                self._wait("failing", 100)
            suffer(False)
            self._wait("failing", 500)

    def suffer_accidents(self):
        self._suffer("leak", kind="leak", node=self._robot.nodes)
        self._suffer("battery_flat", kind="low_battery")
        self._suffer("motor_jam", kind="motor_jam", vertebra=0, motor=1)

    def lose_hardware(self):
        """Last, since a board sees these a few ticks apart from the simulator."""
        for node in self.tapes:
            self._suffer("bus1_off", kind="bus_off", node=node, bus=1)
        self._wait("failing", 2600)
        self.simulation.pilot.act("estop", self._world.now_ms / 1000)  # A long robot still eases.
        self._wait("failing", 400)
        self._act("clear", 400)
        lost = self._world.nodes[-1].settings.first_vertebra
        self._act("zero", 400, lost)  # so that the board drives every motor again
        assert self._state == codes.STATE_IDLE
        self._restart("arm_degraded", 300)
        for node in self.tapes:
            self._world.boards[node].io.motors.faults = 0b111111
        self._wait("failing", 300)

    def stop_in_floods(self):
        """Each flood fills its line for 200 ms of a swim, with an emergency stop in the middle."""
        floods = {
            "flooded on the link": None,
            "flooded on bus 2 by requests": 8,
            "flooded on bus 2 by short frames": 0,
        }
        for doing, length in floods.items():
            self._restart("arm_degraded", 300)
            self._doing, self._flood_length = doing, length
            self._flood(100, is_on_link=length is None)
            for tape in self.tapes.values():
                tape.stops[doing] = len(tape)
            if length is None:
                self.simulation.send([(codes.ESTOP, b"")])
            else:
                self.simulation.external_frames.offer(2, (codes.ESTOP, b""))
            self._flood(100, is_on_link=length is None)
            self._flood_length = None
            assert self._state == codes.STATE_ESTOP

    @property
    def _state(self):
        return self._world.head.status.state

    def _flood(self, for_ms, is_on_link):
        """On the link, the operator sends sound frames as fast as the line takes them."""
        simulation, room = self.simulation, 0
        simulation.is_piloted = not is_on_link
        for _ in range(for_ms):
            room += is_on_link * self._robot.boards.link_baud / 10_000
            while room > 0:
                frames = [*simulation.pilot.frames(self._world.now_ms / 1000), fix_frame(0.4, 0)]
                simulation.send(frames)
                room -= sum(6 + 2 * len(data) for _, data in frames)
            self._connection.exchange([], 0.001)
        simulation.is_piloted = True

    def _suffer(self, name, **keys):
        self._restart("arm_degraded", 300)
        faults = {0: Fault(**keys)}
        self._fault_injector.change(faults, {})
        self._steer(fin_pitch_deg=10 * (name == "motor_jam"))  # A jam shows only in a move.
        deadline_ms = self._world.now_ms + 3000
        while self._world.head.status.fault != getattr(codes, f"FAULT_{name.upper()}"):
            assert self._world.now_ms < deadline_ms, name
            self._wait("failing", 100)
        self._wait("failing", 200)
        self._fault_injector.change({}, faults)
        self._wait("failing", 500)

    def _restart(self, action, for_ms):
        self._act("clear", 400)
        self._act(action, 100)
        self._wait("starting", for_ms)
        assert self._state == codes.STATE_ARMED

    def _steer(self, **others):
        pilot = self.simulation.pilot
        pilot.sticks = type(pilot.sticks)(**_STICKS, **others)

    def _deafen(self, is_deaf):
        self._is_deaf = is_deaf

    def _reverse_encoder(self, is_reversed):
        self._world.boards[-1].drivers.encoder_gain[0] = -1 if is_reversed else 1

    def _one_setting_each(self):
        chosen = select(settings_of(self._robot), "feed_forward")
        mine = {setting.node: setting for setting in chosen if setting.node in self.tapes}
        return list(mine.values())

    def _act(self, action, for_ms, vertebra=0):
        refusals = self.simulation.timeline.refusals
        before = len(refusals)
        self.simulation.pilot.act(action, self._world.now_ms / 1000, vertebra)
        self._wait("changing state", for_ms)
        if any(one["name"] == "too_hot" for one in refusals[before:]):  # a long robot's long day
            self._wait("cooling", 5000)
            self._act(action, for_ms, vertebra)

    def _wait(self, doing, for_ms):
        self._doing = doing
        for _ in range(for_ms // 100):
            self._connection.exchange([], 0.1)

    def _record(self, node, tick):
        world, tape = self._world, self.tapes[node]
        io, now_us, head = world.boards[node].io, world.boards[node].now_us, world.head
        levels = [*io.motors.counts[: tape.channels], *io.motors.current_adc[: tape.channels]]
        levels += [io.motors.supply_adc, io.is_wet, not io.motors.faults]
        levels += [io.bus1.state, io.bus2.state]
        levels += [] if node else [head.sensors.battery_adc, _hull_adc(head.sensors)]
        if node and self._is_deaf:
            io.bus1.rx.end = io.bus1.rx.first
        frames = [*_waiting(1, io.bus1.rx), *self._flood_frames(node, now_us)]
        frames += _waiting(2, io.bus2.rx)  # After a flood's, when there is the least room for them.
        link_bytes = b"" if node else bytes(head.serial.rx[: head.serial.rx_length])
        tape.add(self._doing, now_us, levels, frames, link_bytes)
        tick()
        if not self._has_flooded:
            tape.pulses.append([int(duty * _PERIOD / 4096) for duty in io.motors.duty_q12])

    def _flood_frames(self, node, now_us):
        """A millisecond of the dearest frames that pass this board's filters."""
        if self._flood_length is None:
            return []
        self._has_flooded = True
        request = dict.fromkeys(("number", "ticket", "value", "amount"), 0)
        ident, data = with_crc(
            PROBE_REQUEST, request | {"probe": codes.PROBE_MOTOR, "motor": 1}, node
        )
        stamps_us = range(now_us - 1000, now_us, _FRAME_US[self._flood_length])
        return [(2, stamp_us, ident, data[: self._flood_length]) for stamp_us in stamps_us]


def _waiting(bus, queue):
    for count in range(queue.count()):
        frame = queue.frames[(queue.first + count) % len(queue.frames)]
        yield bus, frame.stamp_us, frame.ident, bytes(frame.data[: frame.length])


def _hull_adc(sensors):
    return 0x8000 + sensors.hull_pa * 0x10000 // 100_000
