"""A run rebuilt from its frames alone. docs/report.md has the methods. None of it needs numba."""

from .rebuild import Analysis, analyse

__all__ = ["Analysis", "analyse"]
