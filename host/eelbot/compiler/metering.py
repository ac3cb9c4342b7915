"""Make compiled code count its own time, for the virtual board, which runs it on this computer.

Each basic block adds to a counter the time that its instructions would take on the chip.
"""

import re

# The virtual board maps this address, and empties the counter whenever the code calls a driver.
COUNTER_ADDRESS = 0x2000_0000_0000
# One counted instruction of IR becomes about 1.45 of Thumb, of two cycles each (assumed).
NS_PER_INSTRUCTION = 17
_COUNTER = f"ptr inttoptr (i64 {COUNTER_ADDRESS} to ptr)"
_INSTRUCTION = re.compile(r"  (?:%\S+ = )?([a-z]+)\b")
# On the chip these are nothing, or part of another instruction.
_CASTS = ("sext", "zext", "trunc", "ptrtoint", "inttoptr")
_FREE = ("phi", "alloca", "getelementptr", "extractvalue", "insertvalue", *_CASTS)
_LAST = ("br", "ret", "switch")


def meter(optimised_ir: str) -> str:
    """The same module, with the counting added. It must not be optimised again."""
    lines: list[str] = []
    count = 0
    for line in optimised_ir.splitlines():
        if found := _INSTRUCTION.match(line):
            count += found[1] not in _FREE
            if found[1] in _LAST:
                at = len(lines) - (" musttail " in lines[-1])  # Nothing may follow such a call.
                lines[at:at] = _count(f"%meter.{len(lines)}", count * NS_PER_INSTRUCTION)
            if found[1] in (*_LAST, "unreachable"):  # The block of a trap goes uncounted.
                count = 0
        lines.append(line)
    return "\n".join(lines)


def _count(name: str, span_ns: int) -> list[str]:
    return [
        f"  {name}.old = load volatile i32, {_COUNTER}",
        f"  {name}.new = add i32 {name}.old, {span_ns}",
        f"  store volatile i32 {name}.new, {_COUNTER}",
    ]
