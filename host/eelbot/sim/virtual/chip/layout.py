"""The layout of the input and output words that a board and its host swap every millisecond.

Both MicroPython and the host import this file. All zeros is a board with nothing connected.
"""

STEP_US = 1000
PINS = 64
MAILBOXES = 3
MOST_FRAMES = 24  # more than a bus carries in a step
COARSE_FILTERS = 5
UART_BYTES = 320
FULL_DRIVE = 1 << 16
SUPPLY_MV = 3300
FULL_LEVEL = 0xFFFF
BACKUP_WORDS = 32

# To the board.
# Two wires that belong together are an encoder's A and B, or an I2C device's clock and data.
# The first of them has the count or the address as its level, and I2C's data its rise time in ns.
LEVEL = 0  # per pin: 0 to FULL_LEVEL, of the supply
WIRE = LEVEL + PINS  # per pin: 0 if open, DRIVEN, or on the first of two, MATE plus the second
DRIVEN, MATE = 1, 2
CAN_IN = WIRE + PINS  # per controller:
BUSY, ON_WIRE, ERRORS, IS_OFF, ARRIVALS, FRAMES = range(6)  # The first two have a bit per mailbox.
# A frame's time counts from the step's start if it arrives, and from its end if it is sent.
IDENT, LENGTH, DATA, AT_US, FRAME_WORDS = 0, 1, 2, 4, 5
CAN_IN_WORDS = FRAMES + MOST_FRAMES * FRAME_WORDS
UART_IN = CAN_IN + 2 * CAN_IN_WORDS  # a count, then the bytes
REFERENCE_MV = UART_IN + 1 + UART_BYTES // 4  # the ADC's; 0 if it is the supply
I2C_REFUSING = REFERENCE_MV + 1  # a device that acknowledges its address, but no byte after it
IRON = I2C_REFUSING + 1  # the robot's own field at the IMU, in sixteenths of a microtesla
IS_TUMBLED = IRON + 1  # Somebody turns the head every way, as the IMU needs to calibrate itself.
SENSED = IS_TUMBLED + 1  # in the IMU's own axes
PRESSURE_PA, FORCE_MM_S2, SPIN_MDEG_S, TURN_Q14 = SENSED, SENSED + 1, SENSED + 4, SENSED + 7
IN_WORDS = TURN_Q14 + 4

# From the board.
DRIVE = 0  # per pin: 0 if it floats, else 1 plus its share of FULL_DRIVE
CAN_OUT = DRIVE + PINS  # per controller:
RESTARTED, CANCELLED, LOADED, BITRATE, FILTER_COUNT, FILTERS = range(6)
BOXES = FILTERS + 2 * COARSE_FILTERS
CAN_OUT_WORDS = BOXES + MAILBOXES * FRAME_WORDS
UART_BAUD = CAN_OUT + 2 * CAN_OUT_WORDS
UART_OUT = UART_BAUD + 1
TICKS = UART_OUT + 1 + UART_BYTES // 4  # timer callbacks so far
TICK_US = TICKS + 1  # the longest that ended in this step
OUT_WORDS = TICK_US + 1


def pin_number(name: str) -> int:
    """Of a name such as B10."""
    return 16 * (ord(name[0]) - ord("A")) + int(name[1:])
