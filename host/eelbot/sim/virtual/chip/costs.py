"""How long the chip takes for its work, in nanoseconds.

Times of MicroPython's benchmarks on a real NUCLEO-G474RE give about 99,000 of its Thumb
instructions a millisecond. The counts for bytecodes are fitted to whole statements counted under
emulation. Those for the drivers are assumed from the length of their source.
"""

INSTRUCTIONS_PER_MS = 99_000
CORE_HZ = 170_000_000


def _ns(instructions: int) -> int:
    return instructions * 1_000_000 // INSTRUCTIONS_PER_MS


# Bytecodes.
PLAIN_NS = _ns(16)  # a constant, a local variable or a jump
OPERATOR_NS = _ns(65)
LOOKUP_NS = _ns(85)  # a global or an attribute
ITEM_NS = _ns(190)  # an index, a method's look-up, the next of an iterator, or a new object
CALL_NS = _ns(200)
RETURN_NS = _ns(170)  # with the frame that the call set up

# The port's C.
DRIVER_NS = _ns(100)  # a call that reads or sets a register or two
INTERRUPT_NS = _ns(250)  # from the request to the handler, and back
CAN_FRAME_NS = _ns(400)  # to copy a frame to or from the controller
UART_BYTE_NS = _ns(80)  # for a byte's interrupt, and again to read it
I2C_STEP_NS = _ns(35)  # the work on the pins between two delays
