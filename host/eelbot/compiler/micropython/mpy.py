"""Write a native module's `.mpy` file, as MicroPython's `py/persistentcode.c` reads it."""

# By their numbers in the file's header.
_ARCHES = ["bytecode", "x86", "x64", "armv6", "armv6m", "armv7m", "armv7em"]
_ARCHES += ["armv7emsp", "armv7emdp"]
_VERSION, _SUB_VERSION = 6, 3
_SMALL_INT_BITS = 31
_VIPER = 2  # the kind of function that is plain machine code
_HAS_RELOCATIONS, _HAS_BSS = 0x10, 0x40
_TO_BSS, _TO_NAMES, _TO_FUN_TABLE = 4, 6, 8  # what a relocated word points to
_END = b"\xff"
_BSS_BYTES = 64  # enough for the variables of `entry.ll` with 64-bit words


def arch_name(mpy_format: int) -> str:
    """From bytes 1 and 2 of a file, or from MicroPython's `sys.implementation._mpy`."""
    number = mpy_format >> 10 & 0x3F
    return _ARCHES[number] if number < len(_ARCHES) else f"architecture {number}"


def native_mpy(code: bytes, arch: str, pointers_index: int, name: str) -> bytes:
    """Importing the file calls the start of `code`.

    The loader first fills three words of it, from word `pointers_index` on: the addresses of
    `mp_fun_table`, of a table whose first entry is the interned `name`, and of some zeroed bytes.
    """
    features = _ARCHES.index(arch) << 2 | _SUB_VERSION
    header = bytes([ord("M"), _VERSION, features, _SMALL_INT_BITS])
    names = _number(1) + _number(0) + _number(len(name) << 1) + name.encode() + b"\0"
    function = _number(len(code) << 3 | _VIPER) + code
    sizes = _number(_HAS_RELOCATIONS | _HAS_BSS) + _number(_BSS_BYTES)
    # A relocation with its low bit set names its word. Any other takes the word after the last.
    first = bytes([_TO_FUN_TABLE << 1 | 1]) + _number(pointers_index << 1)
    return header + names + function + sizes + first + bytes([_TO_NAMES << 1, _TO_BSS << 1]) + _END


def _number(value: int) -> bytes:
    """Seven bits in each byte, highest first. The top bit says that another byte follows."""
    digits = [value & 0x7F]
    while value := value >> 7:
        digits.append(value & 0x7F | 0x80)
    return bytes(reversed(digits))
