"""The converters, I2C's failures, a torn page and the backup registers.

Expected values come from MicroPython's stm32 port, ST's header and the I2C specification.
"""

import pytest

from eelbot.sim.virtual.chip import layout as at
from eelbot.sim.virtual.chip.layout import pin_number
from support.bench import Bench
from support.virtual import InstrumentedBoard

pytestmark = pytest.mark.slow
HALF = 0x8008  # of the scale: 12 bits, widened to 16
ENABLE_ADC345 = "mem32[0x4002104C] |= 1 << 14\n"
SLOW_ADC345 = "mem32[0x50000708] = 7 << 18\n"
TEAR = "f = Flash(start=0); f.writeblocks(300, bytes(2048)); f.ioctl(3, 0)"
HANG = "a torn page of flash was read, and the board hangs in its NMI"


@pytest.mark.parametrize(
    "program, is_right",
    [
        ("adc = ADC('C0')", True),
        ("adc = ADC('B0')", False),
        ("adc = ADC(15)", True),
        (ENABLE_ADC345 + SLOW_ADC345 + "adc = ADC('B0')", True),
        (SLOW_ADC345 + ENABLE_ADC345 + "adc = ADC('B0')", False),
        ("adc = ADC('B0')\n" + SLOW_ADC345, False),  # It has calibrated itself already.
        (ENABLE_ADC345 + "mem32[0x50000708] = 1 << 18; adc = ADC('B0')", False),  # 85 MHz
    ],
)
def test_the_third_adc_is_overclocked_unless_its_prescaler_is_set(bench, program, is_right):
    for pin in ("C0", "B0"):
        bench.wire(pin, 0x8000)
    assert (int(bench.run(program + "\nprint(adc.read_u16())")) == HALF) is is_right
    assert any("over 60 MHz" in text for text in bench.board.violations) is not is_right


def test_channels_15_and_12_are_pins_b0_and_b1(bench):
    bench.wire("B0", 0x1000)
    bench.wire("B1", 0x2000)
    assert bench.run("print(ADC(15).read_u16() >> 12, ADC(12).read_u16() >> 12)") == "1 2"


def test_a_low_reference_raises_every_reading(bench):
    bench.wire("C0", 0x8000)
    bench.inputs[at.REFERENCE_MV] = 3250
    assert int(bench.run("print(ADC('C0').read_u16())")) == pytest.approx(
        1.65 / 3.25 * 65536, abs=16
    )


@pytest.mark.parametrize("other, violations", [("C1", 1), ("C4", 0)])
def test_a_tick_must_not_use_the_converter_that_the_main_loop_waits_for(bench, other, violations):
    bench.run(f"""
        ours, theirs = ADC("C0"), ADC("{other}"); tick(lambda timer: theirs.read_u16())
        for _ in range(1000): ours.read_u16()
    """)
    assert len(bench.board.violations) == violations


def test_a_register_byte_that_is_not_acknowledged_leaves_the_old_bytes(bench):
    bench.wire("B4", 0x28, "B5")
    bench.inputs[at.I2C_REFUSING] = 0x28
    program = """
        bus, chip_id = SoftI2C("B4", "B5"), bytearray(b"?"); time.sleep_ms(650)
        bus.readfrom_mem_into(0x28, 0, chip_id); print(chip_id.decode(), bus.writeto(0x28, b"a"))
    """
    assert bench.run(program) == "? 0"


@pytest.mark.parametrize(
    "hertz, rise_ns, violations",
    [(400_000, 300, 0), (400_000, 301, 1), (100_000, 1000, 0), (100_000, 1001, 1)],
)
def test_i2c_must_rise_in_time_for_its_clock(bench, hertz, rise_ns, violations):
    bench.wire("B6", 0x76, "B7")
    bench.inputs[at.LEVEL + pin_number("B7")] = rise_ns
    bench.run(f"SoftI2C('B6', 'B7', freq={hertz}).writeto(0x76, b'\\x1e')")
    assert len(bench.board.violations) == violations


def test_the_backup_registers_outlast_a_reset_but_not_the_power(bench):
    bench.run("machine.mem_backup()[31] = 0xFEEDF00D")
    read = "print(len(machine.mem_backup()), hex(machine.mem_backup()[31]))"
    assert bench.run(read, cause="watchdog") == "32 0xfeedf00d"
    assert bench.run(read) == "32 0x0"


@pytest.fixture
def torn(tmp_path):
    with InstrumentedBoard(tmp_path) as board:
        board.wait_for(">>> ")
        bench = Bench(board)
        board.cut_power_at_write(1)
        bench.start(TEAR)
        assert bench.steps_until(lambda: not board.is_powered, 500)
        yield bench


@pytest.mark.parametrize(
    "touch",
    [
        "Flash(start=0).readblocks(302, bytearray(512))",
        TEAR,  # The port reads a page into its cache before it writes any of it.
        # A handler that only returns: bx lr.
        "mem32[0x2000001C] = 0x4770; mem32[0x20000008] = 0x2000001D; " + TEAR,
    ],
)
def test_a_torn_page_hangs_the_board_that_reads_it(torn, touch):
    torn.start(touch + "; print('went on')")
    assert not torn.steps_until(lambda: "went on" in torn.board.printed, 300)
    assert torn.board.violations == [HANG]


def test_the_blocks_before_the_tear_read_as_written(torn):
    program = "b = bytearray(b'?' * 1024); Flash(start=0).readblocks(300, b); print(any(b))"
    assert torn.run(program) == "False"
