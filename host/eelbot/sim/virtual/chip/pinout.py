"""What each pin of the STM32G474RE can do, and the names that the NUCLEO's firmware gives them."""

# Alternate function = timer.channel; N marks the inverted output.
_TIMER_FUNCTIONS = """
A0 1=2.1 2=5.1; A1 1=2.2 2=5.2 9=15.1N; A2 1=2.3 2=5.3 9=15.1; A3 1=2.4 2=5.4 9=15.2; A4 2=3.2;
A5 1=2.1; A6 1=16.1 2=3.1; A7 1=17.1 2=3.2 4=8.1N 6=1.1N; A8 6=1.1; A9 6=1.2 10=2.3;
A10 6=1.3 10=2.4; A11 6=1.1N 10=4.1 11=1.4; A12 1=16.1 6=1.2N 10=4.2; A13 1=16.1N 10=4.3;
A14 5=8.2; A15 1=2.1 2=8.1; B0 2=3.3 4=8.2N 6=1.2N; B1 2=3.4 4=8.3N 6=1.3N; B2 2=5.1 3=20.1;
B3 1=2.2 4=8.1N; B4 1=16.1 2=3.1 4=8.2N; B5 2=3.2 3=8.3N 10=17.1; B6 1=16.1N 2=4.1 5=8.1;
B7 1=17.1N 2=4.2 10=3.4; B8 1=16.1 2=4.3 10=8.2; B9 1=17.1 2=4.4 10=8.3 12=1.3N; B10 1=2.3;
B11 1=2.4; B12; B13 6=1.1N; B14 1=15.1 6=1.2N; B15 1=15.2 2=15.1N 4=1.3N; C0 2=1.1; C1 2=1.2;
C2 2=1.3 6=20.2; C3 2=1.4; C4; C5 6=1.4N; C6 2=3.1 4=8.1; C7 2=3.2 4=8.2; C8 2=3.3 4=8.3 6=20.3;
C9 2=3.4 4=8.4; C10 4=8.1N; C11 4=8.2N; C12 1=5.2 4=8.3N; C13 4=1.1N 6=8.4N; C14; C15; D2
"""
# By converter, the pins that the port reads with it: it takes the first that a pin's row in
# stm32g474_af.csv names, and knows no converter beyond the third.
_ANALOG = {1: "A0 A1 A2 A3 B11 B12 B14 C0 C1 C2 C3", 2: "A4 A5 A6 A7 B2 B15 C4 C5", 3: "B0 B1 B13"}
_HEADERS = """
A0=A0 A1=A1 A2=A4 A3=B0 A4=C1 A5=C0 D0=C5 D1=C4 D2=A10 D3=B3 D4=B5 D5=B4 D6=B10 D7=A8 D8=A9 D9=C7
D10=B6 D11=A7 D12=A6 D13=A5 D14=B9 D15=B8 SW=C13 LED1=A5
"""

ADC_UNITS = {name: unit for unit, names in _ANALOG.items() for name in names.split()}
FIRST_ADC_PINS = {1: "A0", 2: "A1", 3: "A2", 4: "A3", 5: "B14", 6: "C0", 7: "C1", 8: "C2", 9: "C3"}
FIRST_ADC_PINS |= {11: "B12", 12: "B1", 14: "B11", 15: "B0"}  # by channel
RESERVED = {"A2": "the REPL", "A3": "the REPL", "A13": "the debugger", "A14": "the debugger"}
BOARD_NAMES = dict(pair.split("=") for pair in _HEADERS.split())


def timer_functions() -> "dict[str, dict[int, tuple[int, int, bool]]]":
    """By pin and alternate function: the timer, its channel, and whether it is inverted."""
    table: dict[str, dict[int, tuple[int, int, bool]]] = {}
    for row in _TIMER_FUNCTIONS.split(";"):
        name, *entries = row.split()
        table[name] = {}
        for entry in entries:
            alt, timer, channel = entry.replace("=", ".").split(".")
            table[name][int(alt)] = int(timer), int(channel[0]), channel.endswith("N")
    return table
