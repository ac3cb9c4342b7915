"""Make bytecode take time: as a bundle's module is imported, each basic block gains a call.

The call passes the block's cost to the core, which may run interrupts in it. The formats are those
of MicroPython's `py/persistentcode.c`, `py/bc.h` and `py/bc0.h`.
"""

from . import costs, host
from .hints import Any

HOOK = "<work>"  # a builtin's name that no source can spell
_LOAD_GLOBAL, _LOAD_INT, _CALL, _POP = 0x12, 0x22, 0x34, 0x59
_WITH_OPERAND, _JUMPS = range(0x10, 0x40), range(0x40, 0x50)
_LAST_SIGNED_JUMP, _SIGN_BIAS = 0x44, 0x4000
_WITH_EXTRA_BYTE = (0x20, 0x21, 0x40)
_LEAVING = range(0x63, 0x69)  # return, raise and yield
_HAS_CHILDREN, _KIND_MASK = 4, 3
_STRING, _BYTES, _TUPLE = 5, 6, 10  # kinds of constant; those before them have no data
_MOST_BYTE_STEP = 0x1F


def _cost_table() -> "list[int]":
    table = [costs.PLAIN_NS] * 256
    for cost_ns, opcodes in (
        (costs.OPERATOR_NS, range(0xD0, 0x100)),
        (costs.LOOKUP_NS, range(0x11, 0x1D)),
        (costs.ITEM_NS, (0x14, 0x4B, 0x55, 0x56, 0x5E, 0x5F, 0x62)),
        (costs.ITEM_NS, range(0x2A, 0x34)),
        (costs.CALL_NS, range(0x34, 0x38)),
        (costs.RETURN_NS, _LEAVING),
    ):
        for opcode in opcodes:
            table[opcode] = cost_ns
    return table


_COSTS_NS = _cost_table()


class _Reader:
    def __init__(self, data: bytes) -> None:
        self.data, self.at = data, 0

    def take(self, count: int) -> bytes:
        self.at += count
        return self.data[self.at - count : self.at]

    def byte(self) -> int:
        self.at += 1
        return self.data[self.at - 1]

    def run(self) -> bytes:
        """Bytes up to the first whose top bit is clear."""
        start = self.at
        while self.byte() & 0x80:
            pass
        return self.data[start : self.at]

    def number(self) -> int:
        value = 0
        for byte in self.run():
            value = value << 7 | byte & 0x7F
        return value

    def skip_constant(self) -> None:
        kind = self.byte()
        if kind == _TUPLE:
            for _ in range(self.number()):
                self.skip_constant()
        elif kind >= _STRING:
            self.take(self.number() + (kind <= _BYTES))


def _encoded(number: int, is_signed: bool = False) -> bytes:
    """Of a number that is not negative."""
    groups = [number & 0x7F]
    while number >> (6 if is_signed else 7):
        number >>= 7
        groups.insert(0, 0x80 | number & 0x7F)
    return bytes(groups)


def metered(module: bytes) -> bytes:
    """The .mpy file with its calls added. A native module counts for itself."""
    reader = _Reader(module)
    header, names, constants = reader.take(4), reader.number(), reader.number()
    start = reader.at
    for _ in range(names):
        length = reader.number()
        if not length & 1:  # Odd ones are the numbers of built-in names.
            reader.take(length // 2 + 1)
    middle = reader.at
    for _ in range(constants):
        reader.skip_constant()
    end = reader.at
    if reader.number() & _KIND_MASK:
        return module
    reader.at = end
    parts = [header, _encoded(names + 1), _encoded(constants), module[start:middle]]
    parts += [_encoded(2 * len(HOOK)), HOOK.encode(), b"\0", module[middle:end]]
    _add_function(reader, bytes([_LOAD_GLOBAL]) + _encoded(names), parts)
    return b"".join(parts)


def _add_function(reader: _Reader, load_hook: bytes, parts: "list[bytes]") -> None:
    kind = reader.number()
    body = reader.take(kind >> 3)
    if kind & _KIND_MASK:
        parts += [_encoded(kind), body, reader.run()]
    else:
        body = _metered_function(_Reader(body), load_hook)
        parts += [_encoded(len(body) << 3 | kind & 7), body]
    if kind & _HAS_CHILDREN:
        children = reader.number()
        parts.append(_encoded(children))
        for _ in range(children):
            _add_function(reader, load_hook, parts)


def _metered_function(reader: _Reader, load_hook: bytes) -> bytes:
    signature, info_bytes, cell_bytes = reader.run(), 0, 0
    for i, byte in enumerate(reader.run()):
        info_bytes |= (byte >> 1 & 0x3F) << 6 * i
        cell_bytes |= (byte & 1) << i
    info, cells = _Reader(reader.take(info_bytes)), reader.take(cell_bytes)
    arguments = signature[0] & 3
    for i, byte in enumerate(signature[1:]):
        arguments += ((byte & 4) << i) + ((byte >> 3 & 1) << i)
    names = b"".join([info.run() for _ in range(1 + arguments)])
    code, moved = _metered_code(_Reader(reader.data[reader.at :]), load_hook)
    new_info = names + _moved_lines(info, moved)
    sizes, info_bytes = bytearray(), len(new_info)
    while info_bytes or cell_bytes:
        sizes.append(0x80 | (info_bytes & 0x3F) << 1 | cell_bytes & 1)
        info_bytes, cell_bytes = info_bytes >> 6, cell_bytes >> 1
    sizes[-1] &= 0x7F
    return _with_deeper_stack(signature) + bytes(sizes) + new_info + cells + code


def _with_deeper_stack(signature: bytes) -> bytes:
    """The call needs two more places. Their count is spread over the signature's bytes."""
    new = bytearray(signature + b"\0")
    new[-2] |= 0x80
    carry = (new[0] >> 3 & 15) + 2
    new[0] = new[0] & 0x87 | (carry & 15) << 3
    carry >>= 4
    for i in range(1, len(new)):
        carry += new[i] >> 4 & 3
        new[i] = new[i] & 0xCF | (carry & 3) << 4
        carry >>= 2
    return bytes(new)


def _instructions(reader: _Reader) -> "list[tuple[int, bytes, int]]":
    """Each one's offset, its bytes, and where it jumps to or -1. A jump gets its long form."""
    found = []
    while reader.at < len(reader.data):
        start, opcode, target = reader.at, reader.byte(), -1
        operand = reader.run() if opcode in _WITH_OPERAND else b""
        if opcode in _JUMPS:
            first, bias = reader.byte(), _SIGN_BIAS * (opcode <= _LAST_SIGNED_JUMP)
            if first & 0x80:
                target = (first & 0x7F | reader.byte() << 7) - bias + reader.at
            else:
                target = first - (bias >> 8) + reader.at
            operand = b"\0\0"
        extra = reader.take(opcode in _WITH_EXTRA_BYTE)
        found.append((start, bytes([opcode]) + operand + extra, target))
    return found


def _metered_code(reader: _Reader, load_hook: bytes) -> "tuple[bytes, dict[int, int]]":
    """The new code, and where each old offset has moved to."""
    instructions = _instructions(reader)
    targets = {target for _, _, target in instructions}
    blocks_ns, block = {0: 0}, 0
    has_ended = False
    for start, instruction, target in instructions:
        if has_ended or start in targets:
            block, blocks_ns[start] = start, 0
        blocks_ns[block] += _COSTS_NS[instruction[0]]
        has_ended = target >= 0 or instruction[0] in _LEAVING
    code, moved, jumps = bytearray(), {}, []
    for start, instruction, target in instructions:
        moved[start] = len(code)
        if start in blocks_ns:
            code += load_hook + bytes([_LOAD_INT]) + _encoded(blocks_ns[start], True)
            code += bytes([_CALL, 1, _POP])
        if target >= 0:
            jumps.append((len(code), target))
        code += instruction
    moved[reader.at] = len(code)
    for at, target in jumps:
        offset = moved[target] - (at + 3) + _SIGN_BIAS * (code[at] <= _LAST_SIGNED_JUMP)
        code[at + 1], code[at + 2] = 0x80 | offset & 0x7F, offset >> 7
    return bytes(code), moved


def _moved_lines(reader: _Reader, moved: "dict[int, int]") -> bytes:
    """The table of line numbers for the new offsets, so that a traceback stays true."""
    table, old_at, new_at = bytearray(), 0, 0
    while reader.at < len(reader.data):
        first = reader.byte()
        if first & 0x80:
            old_at, lines = old_at + (first & 15), (first << 4 & 0x700) | reader.byte()
        else:
            old_at, lines = old_at + (first & _MOST_BYTE_STEP), first >> 5
        while lines and new_at < moved[old_at]:
            table.append(min(moved[old_at] - new_at, _MOST_BYTE_STEP))
            new_at += table[-1]
        if lines:
            table += bytes([0x80 | lines >> 4 & 0x70, lines & 0xFF])
    return bytes(table)


class MeteredFiles:
    """A mounted file system whose modules are metered as they are opened."""

    def __init__(self, files: Any) -> None:
        self._files = files

    def __getattr__(self, name: str) -> Any:
        return getattr(self._files, name)

    def open(self, path: str, mode: str) -> Any:
        file = self._files.open(path, mode)
        if not path.endswith(".mpy"):
            return file
        threshold = host.gc.threshold()
        host.gc.threshold(-1)  # The firmware's would have this work collect at every other step.
        try:
            return host.io.BytesIO(metered(file.read()))
        finally:
            host.gc.threshold(threshold)
