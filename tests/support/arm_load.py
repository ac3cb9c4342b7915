"""From the instructions that a bundle ran under qemu-arm to its time and its stack on the chip."""

import enum
import importlib
from dataclasses import dataclass

import numpy as np

costs = importlib.import_module("eelbot.sim.virtual.chip.costs")  # The virtual board has the same.

CYCLES_PER_INSTRUCTION = 2  # of compiled code, which runs from RAM; assumed
_COMPILED_US = CYCLES_PER_INSTRUCTION / 170
_INTERPRETED_US = 1000 / 99_000  # calibrated against benchmarks timed on a NUCLEO-G474RE
_DRIVER_US, _BYTE_US = costs.DRIVER_NS / 1000, costs.UART_BYTE_NS / 1000
_ADC_US = 4.7
_WAKE_US = _DRIVER_US + 30 * _COMPILED_US  # Each interrupt ends the main loop's `idle` for a turn.
I2C_BYTE_US = 27
IMU_STRETCH_US = 500
_EXCEPTION_FRAME_BYTES = 104  # with the floating-point registers
_PORT_BYTES = 200  # for a driver, for the UART's interrupt, or for the port's `main`; assumed


class Mark(enum.IntEnum):
    """As `arm_chip.py` sets them."""

    DRIVER, ADC, CAN_FRAME, UART_READ = 1, 2, 3, 4
    IDLE, SLEEP, UART_WRITE, I2C, RESUME = 5, 6, 7, 8, 9
    TICK, CAN_INTERRUPT, RETURN, NOTHING = 10, 11, 12, 13


_CALLS = (Mark.DRIVER, Mark.ADC, Mark.CAN_FRAME, Mark.UART_READ)
_WAITS = (Mark.IDLE, Mark.SLEEP, Mark.UART_WRITE, Mark.I2C)
_PART = [("instructions", "<i4"), ("depth", "<i4")]
_SEGMENT = [("mark", "<i4"), ("least_depth", "<i4")]
_SEGMENT += [(name, _PART) for name in ("compiled", "before", "between", "after")]


@dataclass(frozen=True)
class Load:
    """Each array has the microseconds of every millisecond of the tape."""

    tick_us: np.ndarray
    interrupts_us: np.ndarray  # of CAN and the UART, which can all fall within the tick
    main_loop_us: np.ndarray
    waits_us: np.ndarray  # in `UART.write` and in I2C transfers
    compiled_instructions: np.ndarray
    stack_bytes: dict[str, int]  # the most that each level needs

    @property
    def computing_us(self):
        return self.tick_us + self.interrupts_us + self.main_loop_us

    @property
    def busy_us(self):
        """The waits come on top, since the processor itself feeds the UART and clocks I2C."""
        return self.computing_us + self.waits_us

    @property
    def interrupted_tick_us(self):
        return self.tick_us + self.interrupts_us


def load_of(board, tape):
    """After `board.play(tape, is_counted=True)`. A segment is what ran up to its mark."""
    segments = np.fromfile(board.folder / "counts", _SEGMENT)
    kind, amount = segments["mark"] % 16, segments["mark"] // 16
    calibration = segments[kind == Mark.NOTHING][1]
    opening = np.roll(kind, 1)
    level = _level(opening)
    millisecond = np.cumsum(opening == Mark.TICK) - 1

    # From the last compiled instruction to a driver's mark, and on to the next, runs a stand-in.
    compiled = segments["compiled"]["instructions"]
    is_firmware = {
        "before": ~np.isin(opening, (*_CALLS, Mark.RESUME)),
        "between": True,
        "after": ~(np.isin(kind, _CALLS + _WAITS) & (compiled > 0)),
    }
    instructions = sum(segments[part]["instructions"] * is_firmware[part] for part in is_firmware)
    is_entry = np.isin(opening, (Mark.TICK, Mark.CAN_INTERRUPT))
    instructions -= calibration["after"]["instructions"] * is_entry
    depths = [segments[part]["depth"] * is_firmware[part] for part in is_firmware]
    depth = np.max([segments["compiled"]["depth"], *depths], axis=0)

    span_us = compiled * _COMPILED_US + instructions * _INTERPRETED_US
    span_us += _DRIVER_US * np.isin(kind, (Mark.DRIVER, Mark.ADC, Mark.UART_READ, *_WAITS))
    span_us += _ADC_US * (kind == Mark.ADC) + costs.CAN_FRAME_NS / 1000 * (kind == Mark.CAN_FRAME)
    span_us += _BYTE_US * amount * (kind == Mark.UART_READ)
    span_us += costs.INTERRUPT_NS / 1000 * (kind == Mark.RETURN)

    def each_ms(values, chosen):
        chosen = chosen & (millisecond >= 0)
        return np.bincount(millisecond[chosen], values[chosen], len(tape))

    link_bytes = each_ms(amount, kind == Mark.UART_READ)
    wakes = link_bytes + each_ms(np.ones(len(kind)), kind == Mark.CAN_INTERRUPT) + 1
    return Load(
        each_ms(span_us, level == Mark.TICK),
        _before_next_tick(each_ms(span_us, level == Mark.CAN_INTERRUPT)) + link_bytes * _BYTE_US,
        each_ms(span_us, level == Mark.RESUME) + wakes * _WAKE_US,
        each_ms(amount, np.isin(kind, (Mark.UART_WRITE, Mark.I2C))),
        each_ms(compiled, level == Mark.TICK),
        _stack_bytes(depth, segments["least_depth"], kind, level),
    )


def _level(opening):
    """For each segment: TICK, CAN_INTERRUPT, RESUME in the main loop, or else a stand-in's."""
    changes = np.where(np.isin(opening, _CALLS), 0, np.arange(len(opening)))
    return opening[np.maximum.accumulate(changes)]


def _before_next_tick(span_us):
    """A frame's interrupt belongs with the tick that then reads the frame."""
    return np.concatenate([[0], span_us[:-1]])


def _stack_bytes(depth, least_depth, kind, level):
    """The main loop's counts from `main.py`, and an interrupt's from the frame that calls it."""
    opening = np.roll(kind, 1)
    is_running = (level == Mark.RESUME) & (np.cumsum(kind == Mark.TICK) > 0)
    start = least_depth[kind == Mark.NOTHING][1]
    needs = {"main loop": _PORT_BYTES + depth[is_running].max() - start + _PORT_BYTES}
    for name, mark in (("tick", Mark.TICK), ("CAN interrupt", Mark.CAN_INTERRUPT)):
        entries = np.flatnonzero(opening == mark)
        deepest = np.maximum.reduceat(depth * (level == mark), entries) - least_depth[entries]
        needs[name] = _EXCEPTION_FRAME_BYTES + deepest.max() + _PORT_BYTES
    needs["port's own interrupt"] = _EXCEPTION_FRAME_BYTES + _PORT_BYTES
    return {name: int(size) for name, size in needs.items()}
