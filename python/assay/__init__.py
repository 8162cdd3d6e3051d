"""Judges and times kernels that are written in Python. docs/kernels.md is the manual."""

from . import operations
from ._case import Arguments, Context, Unsupported, support_only
from ._operation import Operation, Tensor, operation
from ._programs import judge
from ._registry import Launch, implement
from ._view import View

__all__ = [
    "Arguments",
    "Context",
    "Launch",
    "Operation",
    "Tensor",
    "Unsupported",
    "View",
    "implement",
    "judge",
    "operation",
    "operations",
    "support_only",
]
