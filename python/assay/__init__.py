"""Judges and times kernels that are written in Python. docs/kernels.md is the manual."""

from ._case import Arguments, Context, Unsupported, support_only
from ._programs import judge
from ._registry import Launch, implement
from ._view import View

__all__ = ["Arguments", "Context", "Launch", "Unsupported", "View", "implement", "judge", "support_only"]
