"""Write output safely: one writer at a time, and old files stay until the new ones are whole."""

from .file import OutputFile, replace_whole, whole_file, whole_files, writing
from .folder import OutputFolder
from .lock import OutputLock, is_locked

__all__ = [
    "OutputFile",
    "OutputFolder",
    "OutputLock",
    "is_locked",
    "replace_whole",
    "whole_file",
    "whole_files",
    "writing",
]
