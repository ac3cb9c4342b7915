"""Code and blocking calls take time on a virtual board, and an overloaded processor shows."""

import contextlib
import io
import subprocess
import sys
import textwrap

import pytest

from eelbot.sim.virtual.chip import layout as at
from support.bench import Bench
from support.virtual import InstrumentedBoard

pytestmark = pytest.mark.slow
INSTRUCTIONS_PER_US = 99  # from MicroPython's benchmarks on a real NUCLEO-G474RE
SLOT = """
import io, sys, vfs
class Slot:
    def mount(self, *_): pass
    def stat(self, path):
        if path != "/bundled.mpy": raise OSError(2)
        return (0x8000,) + (0,) * 9
    def open(self, path, mode): return io.BytesIO(bytes.fromhex("{}"))
vfs.mount(Slot(), "/slot"); sys.path.insert(0, "/slot")
import bundled
"""
EVERY_KIND_OF_JUMP = """
class Door:
    def __enter__(self): print("in")
    def __exit__(self, kind, error, trace): print("out", kind is None); return kind is KeyError
def counting(limit, *, step=1):
    for i in range(0, limit, step):
        try:
            if i == 2: continue
            if i == 5: break
            print((yield i))
        finally:
            print("finally", i)
    yield from (n * limit for n in (1, 2) if n and limit or step)
def deep(a, b, c, d, e, f=6):
    def inner(): return a + f
    return [a, [b, [c, [d, [e, [f, [a, [b, [c, [d, [e, [f, inner(), 1 << 70, b"", 0.5]]]]]]]]]]]]
def leave(how):
    with Door():
        try:
            while how:
                if how == 1: return "early"
                raise (KeyError if how == 2 else ValueError)
        except ValueError:
            how = -how
        else:
            how = "else"
    return how
print(list(counting(9)), deep(1, 2, 3, 4, 5), [leave(how) for how in range(4)])
"""


@pytest.fixture
def importing(tmp_path):
    """The start of a program that imports this source as a bundle's module is imported."""

    def importing(source):
        (tmp_path / "bundled.py").write_text(textwrap.dedent(source))
        subprocess.run([sys.executable, "-m", "mpy_cross", "bundled.py"], cwd=tmp_path, check=True)
        return SLOT.format((tmp_path / "bundled.mpy").read_bytes().hex())

    return importing


def test_metered_code_does_what_cpython_does(bench, importing):
    with contextlib.redirect_stdout(io.StringIO()) as expected:
        exec(EVERY_KIND_OF_JUMP, {})
    assert bench.run(importing(EVERY_KIND_OF_JUMP)) == expected.getvalue().strip()


def test_metered_code_keeps_its_line_numbers(bench, importing):
    branches = "".join(f"    if n == {i}: ()[n]\n" + "\n" * (i % 5) ** 3 for i in range(40))
    source = "def fail(n):\n" + branches
    printed = bench.run(
        importing(source) + "for n in range(40):\n"
        "    try: bundled.fail(n)\n"
        "    except IndexError as error: sys.print_exception(error)"
    )
    lines = [int(part.split(",")[0]) for part in printed.split('"bundled.py", line ')[1:]]
    assert lines == [i for i, line in enumerate(source.split("\n"), 1) if "if n" in line]


@pytest.mark.parametrize(
    "statement, instructions",
    [
        ("pass", 220),
        ("items[0] = i", 220 + 240),
        ("thing.x += 1", 220 + 310),
        ("function()", 220 + 440),
        ("items.reverse()", 220 + 380),
        ("thing.method()", 220 + 700),
    ],
)
def test_a_statement_takes_as_long_as_on_an_emulated_chip(
    bench, importing, statement, instructions
):
    """The counts are those of MicroPython's own qemu port, for a turn of a loop and its body."""
    source = f"""
        class Thing:
            x = 0
            def method(self): pass
        def loop(items=[0], thing=Thing(), function=lambda: None):
            for i in range(1000): {statement}
    """
    span_us = int(bench.run(importing(source) + "print(span_us(bundled.loop))"))
    assert span_us == pytest.approx(1000 * instructions / INSTRUCTIONS_PER_US, rel=0.15)


def busy(importing, turns):
    """A turn of the loop takes 2.3 us."""
    return importing(f"def work(timer=None):\n    for i in range({turns}): pass")


def test_ticks_take_their_share_from_the_main_loop(bench, importing):
    program = """
def long():
    for _ in range(100): bundled.work()
alone = span_us(long); tick(bundled.work); print(span_us(long) / alone, alone / 100)
"""
    slowdown, tick_us = map(float, bench.run(busy(importing, 200) + program).split())
    assert slowdown == pytest.approx(1000 / (1000 - tick_us), rel=0.03)
    assert bench.outputs[at.TICK_US] == pytest.approx(tick_us, abs=15)
    assert bench.board.violations == []


def test_an_overlong_tick_is_a_violation_and_starves_the_main_loop(bench, importing):
    program = "WDT(timeout=50); tick(bundled.work); time.sleep_ms(2); print('main loop')"
    bench.start(busy(importing, 600) + program)
    assert bench.steps_until(lambda: bench.board.boots[-1] == "watchdog", 2000)
    assert bench.board.violations == [
        "the callback of timer 7 took longer than its period",
        "timer 7 lost a tick",
    ]
    assert "main loop" not in bench.board.printed


def test_masking_interrupts_for_two_periods_loses_a_tick(bench):
    bench.run("tick(id); s = pyb.disable_irq(); time.sleep_us(2100); pyb.enable_irq(s)")
    assert bench.board.violations == ["timer 7 lost a tick"]


def test_on_a_lenient_board_code_is_free_and_may_allocate(tmp_path, importing):
    with InstrumentedBoard(tmp_path, is_lenient=True) as board:
        program = "tick(lambda timer: [bundled.work()]); time.sleep_ms(5); print('done')"
        assert Bench(board).run(busy(importing, 600) + program) == "done"
        assert board.violations == []


@pytest.mark.parametrize(
    "setup, call, least_us, most_us",
    [
        # Two conversions of 25 clocks at 170 / 16 MHz.
        ("a = ADC('C0'); a.read_u16()", "[a.read_u16() for _ in range(100)]", 470, 600),
        ("", "print('.' * 98)", 8680, 8800),  # 100 bytes of 10 bits at 115200 baud
        ("u = UART(1, 921600)", "u.write(bytes(100))", 1085, 1110),
        # Nine bytes of nine bits at no more than 400 kHz, and the IMU's 0.5 ms.
        ("i = SoftI2C('B4', 'B5'); time.sleep_ms(650)", "i.readfrom_mem(0x28, 8, 6)", 702, 800),
        ("c = CAN(1, 1000000); pyb.wfi(); c.send(1, b'')", "c.cancel_send(0)", 111, 160),
    ],
)
def test_a_blocking_call_takes_its_time(bench, setup, call, least_us, most_us):
    bench.wire("B4", 0x28, "B5")
    bench.inputs[at.CAN_IN + at.ON_WIRE] = bench.inputs[at.CAN_IN + at.BUSY] = 1
    printed = bench.run(f"{setup}\nprint(span_us(lambda: {call}))")
    assert least_us <= int(printed.split()[-1]) <= most_us
