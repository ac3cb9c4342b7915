"""The public surface as lines of text. Run this file to print them."""

import inspect

import pydantic
import typer

import eelbot
from eelbot import cli


def surface():
    commands = _of_command("eel", typer.main.get_command(cli.app))
    names = (line for name in eelbot.__all__ for line in _of_name(name, getattr(eelbot, name)))
    return [*commands, *names]


def _of_command(path, command):
    yield path
    arguments = [one for one in command.params if one.param_type_name == "argument"]
    yield from (f"{path}: argument {number}" for number, _ in enumerate(arguments, 1))
    yield from (f"{path} {flag}" for one in command.params for flag in one.opts if flag[0] == "-")
    for name, inner in getattr(command, "commands", {}).items():
        yield from _of_command(f"{path} {name}", inner)


def _of_name(name, thing):
    yield name
    if not inspect.isclass(thing):
        yield from _of_signature(name, thing)
    elif issubclass(thing, pydantic.BaseModel):
        yield from (f"{name}.{field}" for field in thing.model_fields)
    elif not issubclass(thing, Exception):
        if name == "Fractal":  # the only class that users make
            yield from _of_signature(name, thing.__init__)
            yield from (f"{name}.{key}" for key in vars(thing("ball", 0)) if key[0] != "_")
        fields = getattr(thing, "__dataclass_fields__", ())
        for member in sorted({*vars(thing), *fields}):
            if not member.startswith("_"):
                yield f"{name}.{member}"
                yield from _of_signature(f"{name}.{member}", vars(thing).get(member))


def _of_signature(name, function):
    parameters = inspect.signature(function).parameters if inspect.isfunction(function) else {}
    for place, parameter in enumerate(parameters.values(), 1):
        is_placed = parameter.kind is parameter.POSITIONAL_OR_KEYWORD
        yield f"{name}({parameter.name})" + f" at {place}" * is_placed


if __name__ == "__main__":
    print("\n".join(surface()))
