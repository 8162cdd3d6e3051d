"""What an operation needs of the library in which its reference and its kernels are written."""

import dataclasses
import importlib
from collections.abc import Callable, Sequence
from typing import Any, Literal, Protocol, cast

from ._view import View

Array = Any
"""A framework's own type. The frameworks are imported only when an operation names one."""

Function = Callable[..., Array | Sequence[Array]]
FrameworkName = Literal["torch", "numpy", "cupy"]
FRAMEWORKS = {"torch": "._torch", "numpy": "._numpy", "cupy": "._numpy"}


@dataclasses.dataclass
class Disturbance:
    """As in fixtures/operation/operation.hpp. One seed gives the same errors, whatever the sign of `roundoff`."""

    roundoff: float
    quantum: float
    seed: int
    format: str
    # What the run shows of the reference's steps.
    largest_step: int = 0
    longest_sum: int = 0
    rounds: bool = True

    def are_merged(self, one: Array, other: Array) -> Array:
        """Whether a comparison takes them for equal. Rounding merges numbers, which noise never does.

        The two runs of a pair merge over a short and a long distance.
        """
        reach = 2 if self.roundoff < 0 else 0.25
        return abs(one - other) < reach * (abs(self.roundoff) * abs(one) + self.quantum)

    def note_step(self, operands: Sequence[int], results: Sequence[int]) -> None:
        """Each by its count of elements."""
        self.largest_step = max([self.largest_step, *results])
        if operands and results:
            self.note_sums(max(operands), max(results))

    def note_sums(self, terms: int, sums: int = 1) -> None:
        self.longest_sum = max(self.longest_sum, terms // max(1, sums))


def parted(keys: Array, noise: Array) -> Array:
    """What a step puts in order, without its ties. Infinities tie too, and so does what a kernel may flush to zero."""
    return keys.clip(-1e300, 1e300) * (1 + 2.0**-48 * noise) + 2.0**-126 * noise


class Framework(Protocol):
    """A module of this package."""

    def evaluate(self, function: Function, inputs: Sequence[Array], disturbance: Disturbance) -> list[Array]:
        """Calls a reference on the CPU, with each of its steps disturbed. NumPy's arrays go in and come out."""

    def take(self, view: View) -> Array:
        """The operand, without a copy."""

    def settled(self, result: Array, inputs: Sequence[Array]) -> Array:
        """The result in row-major memory of its own. A view would leave its work to the copy that is not timed."""

    def move(self, results: Sequence[Array], outputs: Sequence[Array]) -> None:
        """Copies each result into its output, and then spoils it, since the next launch may be given its memory."""


def framework_called(name: FrameworkName) -> Framework:
    if name == "cupy":
        importlib.import_module(name)  # so that its stream is set, and its version recorded
    return cast("Framework", importlib.import_module(FRAMEWORKS[name], __package__))


def results_of(returned: Array | Sequence[Array]) -> list[Array]:
    results = list(returned) if isinstance(returned, tuple | list) else [returned]
    for result in results:
        if not hasattr(result, "dtype"):
            raise TypeError(f"the function must return an array, or a tuple of them, and not {type(result)}")
    return results
