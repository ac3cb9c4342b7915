"""Errors that a user can act on. Each message is one line that names the place and the cause."""


class EelError(Exception):
    """A check or a device failed."""


class InputError(EelError, ValueError):
    """A file, an option or an argument is wrong."""
