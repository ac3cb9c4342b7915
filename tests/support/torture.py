"""Feed a board's firmware the extremes of every input: readings, frames, bytes and times."""

import binascii
import random

from eelbot.protocol import frames
from eelbot.protocol.slcan import to_line
from eelfw.core.can import codes


class Dice(random.Random):
    def extreme(self, low, high):
        ends = low, high, low + 1, high - 1, (low + high + 1) // 2
        return self.choice([*ends, self.randint(low, high)])

    def frame(self, frame, member=0, **fixed):
        """An identifier, and a payload with extreme raw values but for those that are given."""
        payload = at = 0
        for signal in frame.signals:
            low = -(1 << signal.bits - 1) if signal.signed else 0
            raw = fixed.get(signal.name, self.extreme(low, low + (1 << signal.bits) - 1))
            payload |= raw % (1 << signal.bits) << at
            at += signal.bits
        ident, data = frame.ident + member, payload.to_bytes(frame.length, "little")
        if frame.signals[0].name == "crc":
            crc = binascii.crc_hqx(ident.to_bytes(2, "little") + data[2:], 0xFFFF)
            data = crc.to_bytes(2, "little") + data[2:]
        return ident, data


def deliver(port, ident, data, stamp_us=0):
    frame = port.rx.begin(ident, len(data))
    frame.data[: len(data)], frame.stamp_us = data, stamp_us
    port.rx.push()


class Torturer:
    """Each of its scripts fills the inputs for one tick, and returns the tick's time."""

    def __init__(self, firmware, seed):
        self._firmware = firmware
        self._dice = Dice(seed)
        self._now_us = 2**30 - 1_000_000
        self._gait_seed = 0

    def node(self, tick):
        dice, node, stage = self._dice, self._firmware, tick % 5000
        self._shake_board(tick)
        if tick % 10 == 0:
            mode = codes.MODE_HOME if 3300 < stage < 4100 else codes.MODE_RUN
            if stage % 1100 < 60 or stage > 4600:
                mode = codes.MODE_REST
            if 3260 < stage < 3300:  # or homing would wait for the ease
                mode = codes.MODE_STOP
            if tick % 500 == 0:
                self._gait_seed = dice.random()
            fixed = {"time": tick // 10 % 256, "phase": dice.extreme(0, 8191), "mode": mode}
            stamp_us = (self._now_us - dice.extreme(-50, 999)) % 2**30
            deliver(node.io.bus1, *Dice(self._gait_seed).frame(frames.GAIT, **fixed), stamp_us)
        if tick % 16 == 0:
            order = codes.ORDER_HOME_ALL if stage > 3300 else dice.randrange(16)
            deliver(node.io.bus2, *dice.frame(frames.ORDERS, order=order, leg=tick // 48 % 4))
        if stage % 1100 == 50:
            node.zero()
        return self._now_us

    def head(self, tick):
        dice, head = self._dice, self._firmware
        self._shake_board(tick)
        self._shake_sensors(tick)
        ready = {"drive": codes.DRIVE_RUNNING, "fault": 0, "homed": 1, "sound": 1, "wet": 0}
        node = 1 + tick % head.settings.nodes
        deliver(head.io.bus2, *dice.frame(frames.NODE_STATUS, node, **ready))
        text = b""
        if tick % 20 == 0:
            text = self._operator_lines(tick)
        elif tick % 2000 == 1950:
            text = b"t0000\r"
        elif tick % 7 == 0:
            noise = bytes(dice.choices(b"t0189aF\r\xff\0", k=dice.extreme(0, len(head.serial.rx))))
            text = noise.replace(b"t000", b"")
        head.serial.rx[: len(text)], head.serial.rx_length = text, len(text)
        return self._now_us

    def servos(self, tick):
        """A node that is held on, so that no guard's verdict spares the loops anything."""
        self._shake_hardware(is_wild=True)
        for servo in self._firmware.servos:
            servo.engage(0)
            if self._dice.random() < 0.2:
                servo.target_udeg = self._dice.extreme(-(2**29), 2**29)
        return self._advance(1000)

    def probes(self, tick):
        """Every request to a node with extreme values, and mostly with a good ticket."""
        dice, node = self._dice, self._firmware
        self._shake_hardware(is_wild=tick % 120 > 90)
        self._advance(1000)
        node.io.longest_tick_us = dice.extreme(0, 2**30 - 1)
        if tick % 10 == 0:
            rest = dice.frame(frames.GAIT, time=tick // 10 % 256, mode=codes.MODE_REST)
            deliver(node.io.bus1, *rest, self._now_us)
        start = (codes.PROBE_JOG, codes.PROBE_STEP)[tick // 60 % 2]
        script = {0: codes.PROBE_STOP, 4: codes.PROBE_TICKET, 8: start}
        fixed = {"ticket": node._probe.interlock.ticket}
        if tick % 60 in script:
            fixed |= {"probe": script[tick % 60], "motor": dice.randint(1, len(node.motors))}
        if tick % 4 == 0:
            deliver(node.io.bus2, *dice.frame(frames.PROBE_REQUEST, node.settings.node, **fixed))
        return self._now_us

    def _advance(self, step_us):
        self._now_us = (self._now_us + step_us) % 2**30
        return self._now_us

    def _shake_board(self, tick):
        self._advance(self._dice.extreme(0, 2**30 - 1) if tick % 5000 > 4900 else 1000)
        self._shake_hardware(is_wild=tick % 5000 > 4000 or tick % 1100 > 1000)

    def _shake_hardware(self, is_wild):
        """Tame motors follow their voltage with no current. The guards stop any others."""
        dice, io, port = self._dice, self._firmware.io, self._firmware.io.motors
        tame_adc = 40_000 * 65536 // self._firmware.settings.supply_range_mv
        port.supply_adc = dice.extreme(0, 65535) if is_wild else tame_adc
        for motor in self._firmware.motor_settings:
            channel, sign = motor.channel, motor.drive_sign * motor.encoder_sign
            speed_rad_s = 40_000 * port.duty_q12[channel] / 4096 / motor.back_emf_mv_s_per_rad
            tame_step = sign * round(speed_rad_s * motor.counts_per_turn / 6283)
            step = dice.extreme(-32768, 32767) if is_wild else tame_step
            port.counts[channel] = (port.counts[channel] + step) & 0xFFFF
            port.current_adc[channel] = dice.extreme(0, 65535) if is_wild else 32768
        for bus in (io.bus1, io.bus2):
            bus.tx.first = bus.tx.end
            bus.errors, bus.overruns = dice.extreme(0, 255), dice.extreme(0, 65535)
            if is_wild:
                noise = dice.randbytes(dice.randrange(9))
                deliver(bus, dice.randint(1, 0x7FF), noise, dice.extreme(0, 2**30 - 1))

    def _shake_sensors(self, tick):
        dice, sensors = self._dice, self._firmware.sensors
        sensors.battery_adc = dice.extreme(0, 65535)
        names = "roll_udeg pitch_udeg heading_udeg yaw_rate_mdeg_s depth_mm speed_mm_s hull_pa"
        for name in names.split():
            setattr(sensors, name, dice.extreme(-(2**29), 2**29 - 1))
        setattr(sensors, f"acceleration_{'xyz'[tick % 3]}_mm_s2", dice.extreme(-(2**29), 2**29 - 1))
        if tick % 50 < 12:  # Now and then in range, or the head would rightly stop.
            sensors.depth_mm, sensors.hull_pa = tick, 5000

    def _operator_lines(self, tick):
        dice, counter, step = self._dice, tick // 20 % 64, tick // 100 % 20
        actions = {0: codes.ACTION_CLEAR, 2: codes.ACTION_ARM_DEGRADED, 17: dice.randrange(16)}
        request = {"action": actions.get(step, 0), "number": 1 + tick // 100 % 63, "vertebra": 0}
        sent = [
            dice.frame(frames.OPERATOR_GAIT, counter=counter),
            dice.frame(frames.OPERATOR_STEERING, counter=counter),
            dice.frame(frames.OPERATOR_ACTION, counter=counter, is_timed=step == 17, **request),
        ]
        return b"".join(to_line(*frame) for frame in sent)
