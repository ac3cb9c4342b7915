"""The checks that move nothing: a board's identity, its buses, its clock lock and its tick time."""

from eelbot.common.errors import EelError
from eelbot.live.settings.flash import FlashReader
from eelbot.model.robot.carried import all_differences
from eelbot.model.robot.settings import board_settings
from eelbot.protocol.choices import BUS, RESULT, STORE
from eelbot.protocol.frames import GAIT, HEAD_BUSES, IDENTITY
from eelfw.core.settings import robot_digest

from ..bench import Bench
from ..results import CheckPlot, CheckResult, firmware_diagnosis, rms

_BOOT_MS = 5000
_WATCH_MS = 1000
_CLOCK_READINGS = 25
_FLASH_IT = "Flash it from the rig's robot file, with eel flash."
_CHECK_THE_WIRE = "Check its transceiver, CANH and CANL, and the 120 ohms at each end."


def identity(bench: Bench, result: CheckResult) -> None:
    node = result.node

    def latest() -> dict[str, float]:
        return bench.latest(IDENTITY, node) or bench.latest(IDENTITY, node, bus=1)

    if not bench.wait_until(latest, _BOOT_MS):
        remedy = "Check its power and bus 2, and that it was flashed as this board."
        result.fail("board_missing", "It is not heard on either bus.", remedy)
        return
    reported, wanted = latest(), bench.version & 0xFFFF
    digest = int(reported["firmware"])
    result.note = f"It runs version ....{digest:04x}."
    if reported["robot"] != robot_digest(board_settings(bench.robot, node)[0]):
        text = "It is set up for another number of vertebrae, or other wrists."
        result.fail("geometry_differs", text + _differences(bench, node), _FLASH_IT)
    elif digest != wanted:
        text = f"Its version ends in {digest:04x}, and this bundle's in {wanted:04x}."
        result.fail("version_differs", text + _differences(bench, node), _FLASH_IT)
    if STORE.name_of(int(reported["store"])) == "lost":
        result.diagnoses.append(firmware_diagnosis(RESULT, "settings_lost", "It cannot arm"))


def _differences(bench: Bench, node: int) -> str:
    """Between the robot file on the board and the rig's, if the board's can be read."""
    try:
        carried = FlashReader(bench).robot(node)
    except EelError:
        return ""
    return "".join(f" {one}." for one in all_differences(carried, bench.robot)) if carried else ""


def buses(bench: Bench, result: CheckResult) -> None:
    node = result.node
    if not bench.status(node):
        bench.wait(200)
    if bench.status(node, bus=1):
        if bench.status(node):
            result.fail("buses_joined", "Its reports are on both buses.", "Separate the buses.")
        else:
            text = "Its reports come out on bus 1: its two buses are swapped."
            result.fail("buses_swapped", text, "Exchange its two CAN plugs.")
        return
    if node:
        bench.wait_until(lambda: bench.status(node).get("locked"), _BOOT_MS)
    since_ms = bench.now_ms
    bench.wait(_WATCH_MS)
    statuses = bench.statuses(node, since_ms)
    health = statuses if node else bench.received(HEAD_BUSES, 0, since_ms)
    if len(statuses) < 2 or not len(health):
        result.fail("bus2_silent", "It has gone silent on bus 2.", _CHECK_THE_WIRE)
        return
    if node:
        span_ms = statuses[-1]["t_ms"] - statuses[0]["t_ms"]
        missed = (statuses[-1]["bus1_missed"] - statuses[0]["bus1_missed"]) % 256
        bus1_lost = missed * GAIT.cycle_ms / span_ms if statuses[-1]["locked"] else 1
    else:
        bus1_lost = 1 - len(bench.received(GAIT, 0, since_ms, bus=1)) * GAIT.cycle_ms / _WATCH_MS
    bus2_lost = 1 - (len(statuses) + 1) * bench.period_ms(node) / _WATCH_MS
    for bus, lost in ((1, bus1_lost), (2, bus2_lost)):
        result.figures[f"bus{bus}_lost_percent"] = percent = round(100 * float(max(lost, 0)), 1)
        state = BUS.name_of(int(health[-1][f"bus{bus}_state"]))
        if lost == 1:
            result.fail("bus1_silent", "No broadcast passes on its bus 1.", _CHECK_THE_WIRE)
        elif percent > bench.rig.tolerances.lost_frames_percent or state != "active":
            text = f"Bus {bus} loses {percent:g} % of its frames, and its controller is {state}."
            result.fail(f"bus{bus}_unsound", text, _CHECK_THE_WIRE)
    bench.probes.read_timing(node)  # The answer shows that it hears bus 2 too.


def clock_lock(bench: Bench, result: CheckResult) -> None:
    since_ms, times_s, errors_ms = bench.now_ms, [], []
    for _ in range(_CLOCK_READINGS):
        errors_ms.append(bench.probes.read_timing(result.node).clock_error_us / 1000)
        times_s.append(bench.now_ms / 1000)
        bench.wait(GAIT.cycle_ms)
    result.figures["error_rms_ms"] = rms_ms = rms(errors_ms)
    result.plots.append(CheckPlot("Error at each broadcast", "ms", {"error": (times_s, errors_ms)}))
    most_ms = bench.rig.tolerances.clock_error_ms or (1.0 if bench.rig.is_real_time else 0.1)
    remedy = "Check bus 1, and that nothing holds up the board's interrupts."
    if bench.rig.is_real_time and 0 not in bench.rig.boards:
        result.note = "This includes the jitter of this computer and its adapter."
    if not bench.statuses(result.node, since_ms)["locked"].all():
        result.fail("clock_unlocked", "Its clock lost its lock on the broadcast.", remedy)
    elif rms_ms > most_ms:
        text = f"Its clock is {rms_ms:g} ms rms from the head's; the limit is {most_ms:g}."
        result.fail("clock_unsteady", text, remedy)


def tick_time(bench: Bench, result: CheckResult) -> None:
    """Last, so that the longest tick is that of the whole suite."""
    board, most_us = bench.rig.boards[result.node], bench.rig.tolerances.tick_us
    took_us = bench.probes.read_timing(result.node).longest_tick_us
    result.figures["longest_tick_us"] = took_us
    if board.virtual:
        result.note = (
            "On a virtual board code takes no time, so this counts only the calls that wait. "
            "It reported nothing of a real board's speed."
        )
    elif not took_us:
        result.fail("tick_unmeasured", "It does not time its ticks.", _FLASH_IT)
    elif board.kind == "serial":
        result.note = "This leaves out reading the encoders and ADCs, and setting the PWM."
    if took_us > most_us:
        text = f"Its longest tick took {took_us} us; the limit is {most_us:g}."
        result.fail("tick_slow", text, "Look at what was added to the tick, and at its clock.")
