"""Explains why pyserial could not open a port, and normalises Windows' port names."""

import errno
import os
import re

_IN_USE = "another program is using this port"
_CAUSES = {
    errno.ENOENT: "no such port",
    errno.EACCES: "permission denied; on Linux, join the group dialout",
    errno.EAGAIN: _IN_USE,
    errno.EBUSY: _IN_USE,
}
# Where pyserial gives no number: Windows, which denies access to a port that is open, and termios.
_CAUSES_BY_TEXT = {
    "FileNotFoundError(": _CAUSES[errno.ENOENT],
    "PermissionError(": _IN_USE,
    "Could not configure": "it is not a serial port",
}


def why_not_open(error: Exception) -> str:
    if number := getattr(error, "errno", None):
        return _CAUSES.get(number) or os.strerror(number)
    text = " ".join(str(error).split())
    return next((cause for sign, cause in _CAUSES_BY_TEXT.items() if sign in text), text)


def plain_name(port: str) -> str:
    r"""COM12 for \\.\COM12. pyserial adds that prefix, and mpremote takes it for a bad pattern."""
    return re.sub(r"(?i)^\\\\\.\\(?=COM\d+$)", "", port)
