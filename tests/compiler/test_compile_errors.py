"""What cannot be compiled is refused with its file, its line, and what to write instead."""

import pytest

from compiler.programs import PREAMBLE, load
from eelbot import InputError
from eelbot.compiler import State, freeze
from eelbot.compiler.host import Program, compile_for_host
from eelbot.compiler.module import Module
from support.targets import Trap, call

FIRST_LINE = PREAMBLE.count("\n") + 2  # of the body


@pytest.mark.parametrize(
    "body, line, advice",
    [
        ("return a * 0.5", 0, "finer unit"),
        ("return a / 2", 0, "use //"),
        ("return a ** 2", 0, "multiply"),
        ("return a + (1 << 70)", 0, "coarser unit"),
        ("return 1 // 0", 0, "division"),
        ("b = [a, 1]\nreturn a", 0, "make it in __init__"),
        ("b = {}\nreturn a", 0, "object with attributes"),
        ("b = 'text'\nreturn a", 0, "use an integer"),
        ("return self.items[1:2]", 0, "range of indices"),
        ("return self.items[-1]", 0, r"count back from len\(\)"),
        ("return TABLE[a][a]", 0, "use a constant"),
        ("return TABLE[a][0]", 0, "use an integer"),
        ("return getattr(self, 'x')", 0, "a name from a constant tuple"),
        ("return getattr(self.shared, TABLE[a][0])", 0, "in __init__ first"),
        ("return self.x[0]", 0, "use a list"),
        ("self.items.append(a)\nreturn a", 0, "fixed length"),
        ("return Part(a).value", 0, "make objects in __init__"),
        ("return sum(self.items)", 0, "the built-ins are"),
        ("self.shared = self.parts[0]\nreturn a", 0, "only numbers"),
        ("self.z = a\nreturn a", 0, "in __init__ first"),
        ("return self.z", 0, "set it in __init__"),
        ("return unknown", 0, "define or import"),
        ("if a:\n    b = 1\nreturn b", 2, "every path"),
        ("for i in range(a):\n    pass\nreturn i", 2, "every path"),
        ("b = a\nb = self.shared\nreturn a", 1, "its own name"),
        ("if a:\n    return 1", -1, "return a value on every path"),
        ("return self.shared", 0, "annotated type"),
        ("return self.shared + 1", 0, "use a number"),
        ("return self.run(a)", 0, "write a loop"),
        ("return twice(a, 1, 2)", 0, "check its arguments"),
        ("for i in range(0, 9, a):\n    pass\nreturn a", 0, "constant step"),
        ("while a:\n    pass\nelse:\n    pass\nreturn a", 0, "use a flag"),
        ("try:\n    pass\nfinally:\n    pass\nreturn a", 0, "interpreted caller"),
        ("raise ValueError", 0, "return a code"),
        ("global SCALE\nreturn a", 0, "in an attribute"),
        ("return a in self.items", 0, "list the choices"),
        ("return a is None", 0, "use =="),
        ("return any(a > 0 for a in self.items)", 0, "a name of its own"),
        ("return (b := a)", 0, "a line of its own"),
        ("del a\nreturn 1", 0, "use integers, if, while and for"),
    ],
)
def test_a_refusal_names_the_place_and_the_remedy(body, line, advice):
    method = "    def run(self, a: int) -> int:\n" + "".join(
        f"        {one}\n" for one in body.splitlines()
    )
    struct = freeze(load(PREAMBLE + method, "refused").Subject()).struct
    place = rf"^<refused>\.py, line {FIRST_LINE + line}: cannot compile .*; "
    with pytest.raises(InputError, match=f"{place}.*{advice}"):
        Module().export(struct, "run")


def _subject(construction, body):
    source = f"""\
from array import array
class Subject:
    limit = 100
    def __init__(self):
        {construction}
    def run(self) -> int:
        {body}
    def step(self) -> int:
        return 1000
    def rest(self) -> None:
        return None
    @staticmethod
    def thrice(value: int) -> int:
        return 3 * value
"""
    return load(source, "subject").Subject()


@pytest.mark.parametrize(
    "construction, body, message",
    [
        ("self.step = self.rest", "return self.step()", "which is a function"),
        ("self.limit = 20 / 2", "return min(50, self.limit)", "which is of type float"),
        ("self.x = []", "return len(self.x)", "which is an empty list"),
        ("self.x = [1, self.step]", "return self.x[0]", "which is a list of unlike items"),
        ("self.x = array('H', [1])", "return self.x[0]", "of type H, not i, h or B"),
        ("self.x = b'a'", "return self.x[0]", "which is of type bytes"),
        ("self.__x = 1", "return self.__x", "one underscore"),
        ("self.x = None", "return self.x is None", "start it as a number"),
        ("self.x = (0, 0)", "self.x[0] = 5", "make it a list"),
    ],
)
def test_an_attribute_that_compiled_code_cannot_hold_is_refused(construction, body, message):
    struct = freeze(_subject(construction, body)).struct
    with pytest.raises(InputError, match=rf"^<subject>\.py, line 7: cannot compile .*{message}"):
        Module().export(struct, "run")


def _run_compiled(subject):
    state = State(subject)
    return call(Program(compile_for_host(state.struct, "run")), "run", state.address)


def test_a_static_method_and_a_bare_none_mean_what_they_do_in_python():
    subject = _subject("self.x = 4, 5", "self.rest(); return self.thrice(self.x[1])")
    assert subject.run() == _run_compiled(subject) == 15


def test_an_endless_loop_is_a_trap():
    subject = _subject("self.x = 1", "while self.x: self.x = 2\n        return 0")
    with pytest.raises(Trap, match=r"^subject\.py:7: endless loop"):
        _run_compiled(subject)


def test_a_function_must_say_what_it_returns():
    source = PREAMBLE + "    def run(self):\n        pass\n"
    with pytest.raises(InputError, match=rf"line {FIRST_LINE - 1}: .*annotate it"):
        Module().export(freeze(load(source, "bare").Subject()).struct, "run")


def test_a_state_that_cannot_be_laid_out_names_the_attribute_or_the_classes():
    subject = load(PREAMBLE, "layouts").Subject()
    subject.x = 2**31
    with pytest.raises(InputError, match=r"^<layouts>\.py, line 23: Subject starts x with a value"):
        freeze(subject)
    subject.x, subject.shared.owner = 0, subject
    with pytest.raises(
        InputError, match=r"^<layouts>\.py, line 14: Part refers back to its Subject"
    ):
        freeze(subject)


def test_views_of_a_state_share_what_the_objects_shared():
    module = load(PREAMBLE, "views")
    viewed, plain = module.Subject(), module.Subject()
    state = State(viewed)
    for subject in (viewed, plain):
        subject.shared.add(40)
        subject.items[1] = subject.shorts[0] = subject.y = -subject.parts[2].value
    assert (viewed.y, state.memory.tobytes()) == (-41, freeze(plain).data)
