"""The NUCLEO-G474RE. Pins have the chip's names, as in `Pin.cpu`, not those of the headers."""

CHIP = "STM32G4"  # `eel flash` refuses a board whose `os.uname().machine` lacks this.
ARCH = "armv7emsp"  # for a Cortex-M4; a Cortex-M7 is "armv7emdp"
FLASH_PAGE_BYTES = 2048  # the most that one erase of the file system's flash clears

TIMER_HZ = 170_000_000  # what the PWM timers count
PWM_HZ = 20_000
TICK_TIMER = 7
TICK_TIMER_HZ = 85_000_000  # It is on the slower bus.
CAN = (1, 2)  # bus 1 on A12 (TX) and A11, bus 2 on B13 (TX) and B12
# Register bits that MicroPython leaves unset, by address. They are set in this order.
SET_BITS = (
    # UCPD1_DBDIS. Without it a high A9 pulls B6 down through 5.1 kilohms, and a high A10 pulls B4.
    (0x40007008, 1 << 14),
    # ADC3, which reads B0 and B1: start its clock, and divide 170 MHz by 16. Its limit is 60.
    (0x4002104C, 1 << 14),
    (0x50000708, 7 << 18),
    (0x40021058, 1 << 10),  # RTCAPBEN: the clock of the backup registers
)

# By channel; the head's fins use the first two.
# Encoder: timer, alternate function, A, B. PWM: timer, channel, pin. Then direction and current.
MOTORS = (
    ((1, 6, "A8", "A9"), (15, 1, "B14"), "C9", "C0"),
    ((2, 1, "A15", "B3"), (15, 2, "B15"), "C10", "C1"),
    ((3, 2, "B4", "B5"), (16, 1, "A6"), "C11", "C2"),
    ((4, 2, "B6", "B7"), (17, 1, "A7"), "C12", "C3"),
    ((5, 2, "A0", "A1"), (20, 1, "B2"), "D2", "B0"),
    ((8, 4, "C6", "C7"), (20, 3, "C8"), "A10", "B1"),
)
ENABLE = "B10"  # high enables every driver; needs a pull-down
DRIVER_FAULT = "B9"  # low is a fault
SUPPLY = "B11"
LEAK = "A4"  # high is wet

# The head's, on pins of the channels that it lacks.
LINK_UART = 1  # C4 (TX) and C5
IMU_I2C = ("B4", "B5")  # clock, data
DEPTH_I2C = ("B6", "B7")
BATTERY = "B0"
HULL = "B1"
SPEED = "C6"
