"""Write output safely: one writer at a time, and old files stay until the new ones are whole."""

from .claim import Claim, is_claimed
from .file import OutputFile, replace_whole, whole_file, whole_files, writing
from .folder import OutputFolder

__all__ = [
    "Claim",
    "OutputFile",
    "OutputFolder",
    "is_claimed",
    "replace_whole",
    "whole_file",
    "whole_files",
    "writing",
]
