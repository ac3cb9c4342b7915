"""Run one node's firmware on the real MicroPython, on SocketCAN, until Ctrl-C."""

import argparse
import json
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import eelfw
from eelbot import EelError, InputError, load_robot
from eelbot.model.robot.settings import board_settings, firmware_digest
from eelbot.sim.micropython import choose_interpreter

BOARD_FILES = ("board.py", "can_socket.py", "motors.py")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--robot", type=Path, metavar="FILE", help="the robot file; else the default robot")
    add("--node", type=int, default=1, help="counted from 1 at the head")
    add("--channel", action="append", required=True, help="for both buses, or twice: one each")
    add("--speed", type=float, default=1, help="of the broadcast's clock: 0.01 to 1")
    add("--patience", type=float, default=1, metavar="SECONDS", help="for a late broadcast")
    return parser.parse_args()


def interface_index(channel: str) -> int:
    try:
        return socket.if_nametoindex(channel)
    except OSError:
        create = f"sudo modprobe vcan && sudo ip link add dev {channel} type vcan"
        remedy = f"{create} && sudo ip link set {channel} up"
        raise EelError(f"{channel}: no such interface; create it with: {remedy}") from None


def make_plan(options: argparse.Namespace) -> dict[str, object]:
    """All that board.py needs to know."""
    robot, node = load_robot(options.robot), options.node
    if not 1 <= node <= robot.nodes:
        raise InputError(f"--node: must be from 1 to {robot.nodes}, not {node}")
    if not 0.01 <= options.speed <= 1:
        raise InputError(f"--speed: must be from 0.01 to 1, not {options.speed:g}")
    if not 0 <= options.patience <= 3600:
        raise InputError(f"--patience: must be from 0 to 3600, not {options.patience:g}")
    if len(options.channel) > 2:
        raise InputError("--channel: give one or two")
    bus1, bus2 = options.channel[0], options.channel[-1]
    motors = [robot.motor_at(*place) for place in robot.motors_of(node)]
    return {
        "settings": board_settings(robot, node),
        "digest": firmware_digest(),
        "supply_v": robot.battery.nominal_v,
        "time_constants_s": [
            motor.rotor_kg_m2 * motor.resistance_ohm / motor.torque_nm_per_a**2 for motor in motors
        ],
        "interfaces": [interface_index(bus1), interface_index(bus2)],
        "tick_wall_ms": round(1 / options.speed),
        "patience_wall_ms": round(1000 * options.patience),
        "greeting": f"Node {node} listens on {bus1} and reports on {bus2}. Ctrl-C ends it.",
    }


def run(plan: dict[str, object]) -> int:
    interpreter = choose_interpreter("micropython", may_install=True)
    assert interpreter
    with tempfile.TemporaryDirectory(prefix="eel-node-") as name:
        folder = Path(name)
        shutil.copytree(Path(eelfw.__file__).parent, folder / "eelfw")
        for file in BOARD_FILES:
            shutil.copy(Path(__file__).with_name(file), folder)
        (folder / "plan.json").write_text(json.dumps(plan))
        command = [interpreter, "board.py"]
        # In its own session, Ctrl-C reaches only this process, and `call` then ends the board.
        return subprocess.call(command, cwd=folder, start_new_session=True)


def main() -> int:
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    try:
        return run(make_plan(parse_options()))
    except KeyboardInterrupt:
        return 0
    except EelError as error:
        print(f"node: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1


if __name__ == "__main__":
    sys.exit(main())
