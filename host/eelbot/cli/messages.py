"""What a command says beside its result. It goes to stderr, so that stdout can be parsed."""

import logging
import sys
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from eelbot.model.robot import Robot


def tell(text: str) -> None:
    """How the work is going."""
    with suppress(OSError):  # The terminal may have been closed, and the work must still end well.
        print(text, file=sys.stderr, flush=True)


def say(text: str) -> None:
    """Why the command failed."""
    tell(f"eel: {text}")


def warn(text: str) -> None:
    """A doubt that leaves the exit status alone."""
    say(f"warning: {text}")


class Relay(logging.Handler):
    """What the library says by `logging`, in the commands' own words."""

    def emit(self, record: logging.LogRecord) -> None:
        (warn if getattr(record, "is_doubt", True) else say)(record.getMessage())


def warn_of_protections_off(robot: "Robot") -> list[dict[str, str]]:
    """Returns them as `--json` gives them."""
    from eelbot.model.robot.protections import protections_off

    for one in (off := protections_off(robot)):
        warn(str(one))
    return [one._asdict() for one in off]
