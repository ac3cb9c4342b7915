"""Each rule of the real port catches a small program that breaks it.

Expected values come from MicroPython's documents and source, and from the data sheets.
"""

import pytest

from eelbot.sim.virtual.chip import layout as at

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    "program, error",
    [
        ("Pin('E5')", "ValueError: Pin(E5) doesn't exist"),
        ("Pin('A8', Pin.ALT)", "ValueError: invalid pin af: -1"),
        ("ADC(Pin('C6'))", "ValueError: Pin(C6) does not have ADC capabilities"),
        ("Pin('C6', Pin.IN, 1).irq(print); Pin('B6', Pin.IN, 1).irq(print)", "OSError: IRQ"),
        ("Timer(9)", "ValueError: Timer(9) doesn't exist"),
        ("Timer(15, prescaler=0, period=9).channel(1, Timer.ENC_AB)", "ValueError: encoder not"),
        ("Timer(16, prescaler=0, period=9).channel(1, 0, pin=Pin('A7'))", "ValueError: Pin(A7)"),
        ("WDT(timeout=40000)", "ValueError: WDT timeout too long"),
        ("WDT(timeout=1000).deinit()", "AttributeError"),
        ("CAN(3, 1000000)", "ValueError: CAN(3) doesn't exist"),
        ("CAN(1, 1000000).send(0x800, b'')", "ValueError: invalid id"),
        ("CAN(1, 1000000).send(1, bytes(9))", "OverflowError: data too long"),
        ("CAN(1, 1000000).recv([0, bytearray(8), 0, 0])", "TypeError"),
        ("CAN(1, 1000000).cancel_send(3)", "IndexError"),
        ("CAN(1, 1000000).set_filters([(0, 0, 0)] * 29)", "ValueError: too many filters"),
        ("c = CAN(1, 1000000); c.deinit(); c.send(1, b'')", "OSError: [Errno 22]"),
        ("SoftI2C('B6', 'B7').writeto(0x76, b'x')", "OSError: [Errno 19]"),
        ("Flash(start=100)", "ValueError"),
        ("time.ticks_add(0, 1 << 29)", "OverflowError"),
        ("[micropython.schedule(id, 0) for _ in range(9)]", "RuntimeError: schedule queue full"),
    ],
)
def test_it_raises_as_the_port_does(bench, program, error):
    assert bench.run(program).startswith(error)


@pytest.mark.parametrize(
    "program, violation",
    [
        ("Pin('A4', Pin.IN).value()", "floats"),
        ("mem32[0x40007008] = 0; Pin('B6', Pin.IN)", "dead-battery"),
        ("Pin('A4').value()", "analogue mode"),
        ("Pin(Pin.cpu.A2, Pin.OUT)", "taken from the REPL"),
        ("a = ADC('C0'); Pin('C0', Pin.OUT); a.read_u16()", "C0 has two uses"),
        ("c = CAN(1, 1000000); Pin('A12', Pin.OUT); c.send(1, b'')", "A12 has two uses"),
        ("Timer(15, freq=20000)", "twice the frequency"),
        ("Timer(3, prescaler=0, period=169999)", "too few bits"),
        ("Timer(15, prescaler=0, period=9).channel(2, 0, pin=Pin('B14'))", "another channel"),
        ("Timer(15, prescaler=0, period=9).channel(1, 0).pulse_width(5)", "reaches no pin"),
        (
            "Timer(15, prescaler=0, period=9).channel(1, 0, pin=Pin('B14')).pulse_width(-1)",
            "wraps round",
        ),
        (
            "Pin('A8', Pin.ALT, alt=6); Pin('A9', Pin.ALT, alt=1)\n"
            "t = Timer(1, prescaler=0, period=65535); t.channel(1, Timer.ENC_AB); t.counter()",
            "without both pins",
        ),
        ("tick(lambda timer: [timer]); time.sleep_ms(2)", "MemoryError"),
        ("Flash().writeblocks(5, bytes(512))", "drops a write"),
        ("Flash(start=0).writeblocks(320, bytes(512))", "EIO"),
    ],
)
def test_it_records_what_a_board_gets_wrong_silently(bench, program, violation):
    bench.run(program)
    assert len(bench.board.violations) == 1
    assert violation in bench.board.violations[0]


@pytest.mark.parametrize(
    "program, printed",
    [
        ("print(Pin('D2').name(), Pin.cpu.D2.name())", "A10 D2"),
        ("a = time.ticks_us(); time.sleep(1.6); print(time.ticks_us() < a < 1 << 30)", "True"),
        # TIM7 counts at 85 MHz, not at the core's 170.
        (
            "n = []; Timer(7, prescaler=169, period=999, callback=n.append, hard=False)\n"
            "time.sleep_ms(20); print(len(n))",
            "10",
        ),
        (
            "c = CAN(1, 1000000); time.sleep_ms(1); pyb.wfi()\n"
            "print([c.send(i, b'') for i in (1, 1, 2, 3, 4)],\n"
            "c.cancel_send(1), c.cancel_send(1), c.send(4, b''), c.get_counters()[5])",
            "[0, None, 1, 2, None] True False 1 3",
        ),
        ("print(UART(1, 9600).readinto(bytearray(4)))", "None"),
        # 115 bytes of 10 bits take 10 ms, and ticks go on. A page takes 43 ms, and they do not.
        (
            "n = [0]\ndef count(timer): n[0] += 1\ntick(count); u = UART(1, 115000)\n"
            "print(span_us(lambda: u.write(bytes(115))) // 1000, n)",
            "10 [10]",
        ),
        (
            "n = [0]\ndef count(timer): n[0] += 1\ntick(count); f = Flash(start=0)\n"
            "f.writeblocks(300, bytes(512)); print(span_us(lambda: f.ioctl(3, 0)) // 1000, n)",
            "43 [1]",
        ),
        (
            "b = bytearray(512); Flash().readblocks(0, b); print(b[454:462].hex())",
            "0001000040010000",
        ),
    ],
)
def test_it_behaves_as_the_port_does(bench, program, printed):
    assert bench.run(program) == printed
    assert bench.board.violations == []


def test_an_exception_ends_the_ticks_but_not_the_pwm(bench):
    printed = bench.run("""
        pwm = Timer(15, prescaler=0, period=99).channel(1, Timer.PWM, pin=Pin("B14"))
        def faster(timer):
            pwm.pulse_width(pwm.pulse_width() + 25)
            assert pwm.pulse_width() < 50
        tick(faster)
        time.sleep_ms(5)
    """)
    assert printed.startswith("Uncaught exception in IRQ callback handler")
    assert bench.drive("B14") == 0.5


def test_a_soft_reset_stops_pwm_but_only_a_hard_one_frees_an_output(bench):
    bench.run("""
        Timer(15, prescaler=0, period=99).channel(1, Timer.PWM, pin=Pin("B14"), pulse_width=50)
        Pin("B10", Pin.OUT, value=1)
    """)
    for keys, cause, enable in ((b"\x04", "soft", 1), (b"machine.reset()\x04", "hard", None)):
        bench.board.write(keys)
        for _ in range(20):
            bench.board.step(bench.inputs, bench.outputs)
        assert (bench.board.boots[-1], bench.drive("B14"), bench.drive("B10")) == (
            cause,
            None,
            enable,
        )


@pytest.mark.parametrize("a, b, count", [("A8", "A9", "10"), ("A9", "A8", "65526")])
def test_an_encoder_counts_up_when_channel_1_has_its_a(bench, a, b, count):
    bench.wire(a, 65530, b)
    program = """
        Pin("A8", Pin.ALT, alt=6); Pin("A9", Pin.ALT, alt=6)
        timer = Timer(1, prescaler=0, period=65535); timer.channel(1, Timer.ENC_AB)
        cue(); time.sleep_ms(3); print(timer.counter())
    """
    assert bench.run(program, lambda: bench.wire(a, 4, b)) == count


def test_the_timers_registers_are_where_the_reference_manual_has_them(bench):
    """RM0440: TIM1_CNT is at 0x40012C24, and TIM15_CCR2 at 0x40014038."""
    bench.wire("A8", 0, "A9")
    program = """
        from uctypes import bytearray_at
        Pin("A8", Pin.ALT, alt=6); Pin("A9", Pin.ALT, alt=6)
        Timer(1, prescaler=0, period=65535).channel(1, Timer.ENC_AB)
        pwm = Timer(15, prescaler=0, period=99).channel(2, Timer.PWM, pin=Pin("B15"))
        count = bytearray_at(0x40012C24, 4)
        bytearray_at(0x40014038, 4)[0] = 25
        cue(); time.sleep_ms(3); print(count[0], pwm.pulse_width())
    """
    assert bench.run(program, lambda: bench.wire("A8", 7, "A9")) == "7 25"
    assert bench.drive("B15") == 0.25


@pytest.mark.parametrize(
    "filters, printed",
    [
        ("[]", "[] 0"),
        ("None", "[1, 2, 3] 1"),
        ("[(0, 1, 0), (1, 1, 0)]", "[2, 4, 1, 3, 5] 0"),
    ],
)
def test_filters_take_turns_to_fill_two_fifos_of_three(bench, filters, printed):
    program = f"""
        can = CAN(1, 1000000); can.set_filters({filters}); cue(); time.sleep_ms(3)
        print(heard(can), can.get_counters()[7])
    """
    assert bench.run(program, lambda: bench.deliver(1, 2, 3, 4, 5)) == printed


@pytest.mark.parametrize("body, printed", [("pass", "[1] 0 64"), ("can.recv(frame)", "[5] 5 3")])
def test_the_receive_interrupt_stays_masked_until_a_frame_is_taken(bench, body, printed):
    program = f"""
        can, calls, frame = CAN(1, 1000000), [0], [0, memoryview(bytearray(64)), 0, 0]
        def take(can):
            calls[0] += 1
            {body}
        can.set_filters(None); can.irq(take, CAN.IRQ_RX, True); cue(); time.sleep_ms(3)
        print(calls, frame[0], len(frame[1]))
        assert bytes(frame[1]) in (b"ABC", bytes(64))
    """
    assert bench.run(program, lambda: bench.deliver(1, 2, 3, 4, 5)) == printed
    assert bench.board.violations == []


@pytest.mark.parametrize(
    "view, violation", [("bytearray(4))", "past the end"), ("bytearray(64))[8:]", "start of")]
)
def test_recv_trusts_its_buffer(bench, view, violation):
    program = f"""
        can = CAN(1, 1000000); can.set_filters(None); cue(); time.sleep_ms(3)
        can.recv([0, memoryview({view}, 0, 0])
    """
    bench.run(program, lambda: bench.deliver(1))
    assert violation in bench.board.violations[0]


@pytest.mark.parametrize(
    "wait, printed", [("time.sleep_ms(9)", "[0, 1, 2]"), ("write()", "[0, 2]")]
)
def test_two_frames_that_leave_while_interrupts_are_masked_cost_a_mailbox(bench, wait, printed):
    program = f"""
        def write(): flash = Flash(start=0); flash.writeblocks(300, bytes(512)); flash.ioctl(3, 0)
        can = CAN(1, 1000000); can.send(1, b""); can.send(2, b""); {wait}
        print([box for box in [can.send(i, b"") for i in (3, 4, 5)] if box is not None])
    """
    assert bench.run(program) == printed


def test_bus_off_lasts_until_a_restart(bench):
    def go_off_for_a_step():
        bench.inputs[at.CAN_IN + at.IS_OFF] = 1
        bench.board.step(bench.inputs, bench.outputs)
        bench.inputs[at.CAN_IN + at.IS_OFF] = 0

    program = """
        can = CAN(1, 1000000); cue(); time.sleep_ms(9); can.send(1, b""); time.sleep_ms(9)
        print(can.state(), can.get_counters()[4:6]); can.restart()
        print(can.state(), can.get_counters()[4:6])
    """
    assert bench.run(program, go_off_for_a_step) == "4 [1, 1]\n1 [0, 0]"


def test_a_uart_loses_what_its_buffer_cannot_hold_and_waits_for_more(bench):
    program = """
        uart, text = UART(1, 921600, rxbuf=4), bytearray(6); cue(); time.sleep_ms(3)
        print(span_us(lambda: uart.readinto(text)) // 1000, bytes(text))
    """
    assert bench.run(program, lambda: bench.say(b"abcdef")) == r"2 b'abcd\x00\x00'"
    assert "overflowed" in bench.board.violations[0]


def test_the_imu_answers_late_and_measures_only_once_told_to(bench):
    bench.wire("B4", 0x28, "B5")
    bench.inputs[at.FORCE_MM_S2 + 2] = -9810
    program = """
        import struct
        bus = SoftI2C("B4", "B5"); print(bus.scan()); time.sleep_ms(650)
        def force(): return struct.unpack("<3h", bus.readfrom_mem(0x28, 8, 6))
        print(bus.readfrom_mem(0x28, 0, 1).hex(), force())
        bus.writeto_mem(0x28, 0x3D, b"\\x0c"); time.sleep_ms(7); print(force())
    """
    assert bench.run(program) == "[]\na0 (0, 0, 0)\n(0, 0, -981)"


def test_the_depth_sensor_follows_its_data_sheet(bench):
    bench.wire("B6", 0x76, "B7")
    bench.inputs[at.PRESSURE_PA] = 150_000
    program = """
        bus = SoftI2C("B6", "B7"); bus.writeto(0x76, b"\\x1e"); time.sleep_ms(3)
        def read(at, count): print(int.from_bytes(bus.readfrom_mem(0x76, at, count), "big"))
        for word in range(7): read(0xA0 + 2 * word, 2)
        for command, wait_ms in ((b"\\x48", 10), (b"\\x58", 10), (b"\\x48", 8)):
            bus.writeto(0x76, command); time.sleep_ms(wait_ms); read(0, 3)
    """
    *c, d1, d2, too_soon = map(int, bench.run(program).split())
    dt = d2 - c[5] * 2**8
    below_20 = dt * c[6] / 2**23
    offset = c[2] * 2**16 + c[4] * dt / 2**7 - 3 * below_20**2 / 2
    sensitivity = c[1] * 2**15 + c[3] * dt / 2**8 - 5 * below_20**2 / 2**3
    assert 10 * (d1 * sensitivity / 2**21 - offset) / 2**13 == pytest.approx(150_000, abs=10)
    assert too_soon == 0
    assert bench.board.violations == ["the MS5837 was read while it was converting"]
