"""Small programs on virtual boards, wired into a simulated robot."""

import textwrap
from contextlib import contextmanager

import pytest

from eelbot.model.robot import load_robot
from eelbot.model.scenario import load_scenario
from eelbot.protocol.choices import STATE
from eelbot.protocol.frames import HEAD_STATUS
from eelbot.protocol.slcan import to_line
from eelbot.sim.simulation import Simulation
from support.virtual import Wiring, attach

pytestmark = pytest.mark.slow
BOOTED_MS = 500
PRELUDE = """
import time
from machine import ADC, CAN, UART, WDT, Pin, SoftI2C, mem32
mem32[0x40007008] |= 1 << 14
from pyb import Timer
def encoder(number, alt, a, b):
    Pin(a, Pin.ALT, alt=alt); Pin(b, Pin.ALT, alt=alt)
    timer = Timer(number, prescaler=0, period=65535); timer.channel(1, Timer.ENC_AB)
    return lambda: (timer.counter() ^ 0x8000) - 0x8000
"""
DRIVE = """
    first, second = encoder(1, 6, "A8", "A9"), encoder(2, 1, "A15", "B3")
    Timer(15, prescaler=0, period=99).channel(1, Timer.PWM, pin=Pin("B14"), pulse_width=50)
    Pin("C9", Pin.OUT, value=1); Pin("B10", Pin.OUT, value=ENABLE)
    time.sleep_ms(40); print(round(first() / 500), round(second() / 500))
"""


@pytest.fixture
def rig(board, tmp_path):
    @contextmanager
    def rig(node, program, wiring=None, faults="", robot_text=""):
        (tmp_path / "robot.toml").write_text("vertebrae = 2\n" + robot_text)
        (tmp_path / "scenario.toml").write_text("duration_s = 9\n" + faults)
        robot = load_robot(tmp_path / "robot.toml")
        with Simulation(robot, load_scenario(tmp_path / "scenario.toml", robot)) as simulation:
            backend = attach(simulation, {node: board}, {node: wiring or Wiring()})[node]
            simulation.advance(BOOTED_MS)
            board.write(b"\x01" + (PRELUDE + textwrap.dedent(program)).encode() + b"\x04")
            yield simulation, backend

    return rig


def answer(board):
    board.wait_for("\x04>")
    return board.printed.partition(">OK")[2].replace("\x04", "").removesuffix(">").strip()


@pytest.mark.parametrize(
    "enable, wiring, signs",
    [
        (1, Wiring(), [1, 0]),
        (0, Wiring(), [0, 0]),
        (1, Wiring(swapped_encoders=(0,)), [-1, 0]),
        (1, Wiring(crossed_encoders=(0, 1)), [0, 1]),
    ],
)
def test_an_enabled_driver_turns_its_motor_and_the_encoder_tells(rig, board, enable, wiring, signs):
    with rig(1, DRIVE.replace("ENABLE", str(enable)), wiring) as (simulation, _):
        simulation.advance(BOOTED_MS + 60)
        assert [(n > 0) - (n < 0) for n in map(int, answer(board).split())] == signs


@pytest.mark.parametrize(
    "wiring, faults, printed",
    [
        (Wiring(), "", "True 1"),
        (Wiring(are_buses_swapped=True), "", "False 1"),
        (Wiring(), "[[fault]]\nt_s = 0\nkind = 'bus_cut'\nbus = 1", "False 3"),
        (Wiring(), "[[fault]]\nt_s = 0\nkind = 'bus_off'\nbus = 1\nnode = 1", "False 4"),
    ],
)
def test_can_1_hears_the_heads_stream_on_a_sound_bus_1(rig, board, wiring, faults, printed):
    program = """
        can, heard = CAN(1, 1000000), []
        can.set_filters(None); can.irq(lambda can: heard.append(can.recv()), CAN.IRQ_RX)
        can.send(0x7FF, b"hello"); time.sleep_ms(400)
        print(any(frame[0] == 0x010 for frame in heard), can.state())
    """
    with rig(1, program, wiring, faults) as (simulation, _):
        simulation.advance(BOOTED_MS + 420)
        assert answer(board) == printed


def test_ctrl_c_and_the_watchdog_work_and_a_reset_frees_the_enable_pin(rig, board):
    with rig(1, "Pin('B10', Pin.OUT, value=1); WDT(timeout=100); time.sleep(9)") as (run, backend):
        run.advance(BOOTED_MS + 20)
        board.write(b"\x03")
        run.advance(BOOTED_MS + 90)
        assert answer(board).endswith("KeyboardInterrupt:")
        assert run.world.boards[1].io.motors.enabled
        run.advance(BOOTED_MS + 110)
        assert board.boots[-1] == "watchdog"
        assert backend.drive("B10") is None
        assert not run.world.boards[1].io.motors.enabled


def test_an_unpowered_board_never_starts(rig, board):
    with rig(1, "", Wiring(is_unpowered=True)):
        assert not board.is_powered


def test_the_heads_uart_is_the_operators_line(rig, board):
    program = """
        uart = UART(1, 921600, timeout=50); uart.write(uart.read(5).upper())
    """
    with rig(0, program) as (simulation, _):
        simulation.is_piloted, simulation.uplink = False, bytearray()
        simulation.advance(BOOTED_MS + 10)
        simulation.send_text(b"ping\r")
        simulation.advance(BOOTED_MS + 30)
        assert simulation.uplink == b"PING\r"


def test_the_timeline_follows_what_a_virtual_head_reports(rig):
    values = {signal.name: 0 for signal in HEAD_STATUS.signals}
    values |= {HEAD_STATUS.signals[0].name: HEAD_STATUS.signals[0].maximum}
    values["state"] = STATE.names.index("homing")
    line = to_line(HEAD_STATUS.ident, HEAD_STATUS.encode(values))
    with rig(0, f"UART(1, 921600).write({line!r})") as (simulation, _):
        assert simulation.timeline.state != "homing"
        simulation.advance(BOOTED_MS + 40)
        assert simulation.timeline.state == "homing"


def test_the_imu_is_mounted_as_the_robot_file_says(rig, board):
    """Nose north along the chip's y, and its z up: its axes are the world's east, north and up."""
    program = """
        import struct
        bus = SoftI2C("B4", "B5"); time.sleep_ms(650)
        bus.writeto_mem(0x28, 0x3D, b"\\x0c"); time.sleep_ms(20)
        print(*struct.unpack("<3h", bus.readfrom_mem(0x28, 0x08, 6)))
        print(*struct.unpack("<4h", bus.readfrom_mem(0x28, 0x20, 8)))
    """
    with rig(0, program, robot_text="[sensors]\nimu_forward = '+y'\nimu_down = '-z'") as (run, _):
        run.advance(BOOTED_MS + 400)
        run.world.recorder.take()
        run.advance(BOOTED_MS + 700)
        numbers = list(map(int, answer(board).split()))
    assert numbers[:3] == pytest.approx([0, 0, 981], abs=30)
    assert numbers[3:] == pytest.approx([16384, 0, 0, 0], abs=400)
