"""An operation, which is defined by its reference. docs/operations.md is the manual."""

import dataclasses
import inspect
import operator
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Literal, TypeVar

from ._framework import FRAMEWORKS, Array, FrameworkName, Function, framework_called
from ._kernels import Call, preparer_of
from ._registry import declared, implement

_Kernel = TypeVar("_Kernel", bound=Function)

_WHOLE_FORMATS = re.compile(r"bool|[iu]\d+")
_YARDSTICK = "reference"


def _words(what: str, given: str | Iterable[str]) -> tuple[str, ...]:
    words = given.replace(",", " ").split() if isinstance(given, str) else given
    listed = tuple(words) if isinstance(words, Iterable) else (words,)
    if not all(isinstance(word, str) and re.fullmatch("[a-z0-9_]+", word) for word in listed):
        raise ValueError(f"`{what}` takes strings of lower-case letters and digits, and not {given!r}")
    return listed


@dataclasses.dataclass(frozen=True, init=False)
class Tensor:
    """An input of an operation. Each axis is a name, a number or a product such as "2*half".

    It is in the case's format unless it has its own. `range` is (low, high) without `high`, which may name an axis.
    `make(case, random)` returns its values instead: it gets the sizes, the options, `format` and a `seed` that all inputs
    share as attributes, and a `numpy.random.Generator` of its own.
    """

    axes: tuple[str, ...]
    format: str
    range: tuple[float, float | str] | None
    make: Callable[..., Array] | None
    gradient: bool

    def __init__(
        self,
        *axes: str | int,
        format: str = "",
        range: tuple[float, float | str] | None = None,
        make: Callable[..., Array] | None = None,
        gradient: bool = True,
    ) -> None:
        if not all(axis.strip() if isinstance(axis, str) else hasattr(axis, "__index__") for axis in axes):
            raise ValueError(f'each axis is a name or a number, as in Tensor("rows", 64), and not as in {axes!r}')
        if not isinstance(format, str):
            raise TypeError(f'a format is a name such as "bf16", and not {format!r}')
        if range is not None and not (isinstance(range, tuple | list) and len(range) == 2 and not isinstance(range[0], str)):
            raise ValueError(f'`range` is a pair such as (0, 1) or (0, "classes"), and not {range!r}')
        vars(self).update(
            axes=tuple(str(axis).strip() for axis in axes), format=format.lower(), range=range, make=make, gradient=gradient
        )


@dataclasses.dataclass(frozen=True, eq=False)
class Operation:
    """`assay.operation` makes one. Calling it calls the reference."""

    name: str
    reference: Function
    inputs: tuple[tuple[str, Tensor], ...]
    formats: tuple[str, ...]
    sizes: tuple[str, ...]
    options: tuple[tuple[str, tuple[str, ...]], ...]
    returns: tuple[str | None, ...]
    flops: str
    framework: FrameworkName
    gradients: bool
    baseline: Function

    def __call__(self, *inputs: Array, **options: str) -> Array | Sequence[Array]:
        return self.reference(*inputs, **options)

    def gradient_of(self, function: Function, format: str) -> Function:
        """It takes the inputs and then the gradients of the real results, and gives those of the inputs."""
        from ._torch import gradient_of

        return gradient_of(
            function, [one.gradient and not _WHOLE_FORMATS.fullmatch(one.format or format) for _, one in self.inputs]
        )

    def kernel(
        self,
        *,
        name: str,
        memory: Literal["device", "host"],
        formats: str | Iterable[str] | None = None,
        multiples: Mapping[str, int] | None = None,
        largest: Mapping[str, int] | None = None,
        options: Mapping[str, str | Iterable[str]] | None = None,
        arithmetic: Literal["full", "tf32", "bf16"] = "full",
        contiguous: bool = True,
        declines: str | Iterable[str] = (),
    ) -> Callable[[_Kernel], _Kernel]:
        """Registers a function that takes and returns what the reference does. The other arguments are its contract."""
        if name == _YARDSTICK:
            raise ValueError(f"the name {name!r} belongs to the reference, which is timed beside the kernels")
        if "chained" in _words("declines", declines):
            raise ValueError('a kernel that returns its results cannot decline "chained": it must use the current stream')
        if memory == "device" and self.framework == "numpy":
            raise ValueError(f'{self.name} is in NumPy, which has no memory="device"; use framework="cupy" or "torch"')

        def by_axis(sizes: Mapping[str, int] | None) -> Mapping[str, int] | None:
            if not isinstance(sizes, Mapping):
                return sizes
            return {str(axis).replace("_", "").lower(): size for axis, size in sizes.items()}

        register = implement(
            self.name,
            name=name,
            memory=memory,
            precisions=formats,
            multiples=by_axis(multiples),
            largest=by_axis(largest),
            options=options,
            arithmetic=arithmetic,
            contiguous=contiguous,
            declines=[*_words("declines", declines), "graph"],  # a framework's allocator cannot serve a graph that is not its own
        )

        def add(function: _Kernel) -> _Kernel:
            register(preparer_of(self._call(function)))
            self._add_yardstick(memory)
            return function

        return add

    def _call(self, function: Function, *, is_yardstick: bool = False) -> Call:
        return Call(
            function,
            (lambda format: self.gradient_of(function, format)) if self.gradients else None,
            framework_called(self.framework),
            len(self.inputs),
            tuple(name for name, _ in self.options),
            is_yardstick,
        )

    def _add_yardstick(self, memory: Literal["device", "host"]) -> None:
        if (self.name, _YARDSTICK, memory == "device") in ((one.routine, one.name, one.on_device) for one in declared):
            return
        implement(self.name, name=_YARDSTICK, memory=memory)(preparer_of(self._call(self.baseline, is_yardstick=True)))
        declared[-1] = dataclasses.replace(declared[-1], is_yardstick=True)


defined: list[Operation] = []


def _in_order_of(reference: Function, inputs: Mapping[str, Tensor]) -> tuple[tuple[str, Tensor], ...]:
    """That of the reference's parameters, if those have the inputs' names."""
    names = list(inspect.signature(reference).parameters) if inspect.isfunction(reference) else []
    return tuple((name, inputs[name]) for name in (names if set(inputs) <= set(names) else inputs) if name in inputs)


def _size_texts(sizes: Iterable[Mapping[str, int]] | Mapping[str, int]) -> tuple[str, ...]:
    listed = [sizes] if isinstance(sizes, Mapping) else list(sizes)
    if not all(isinstance(one, Mapping) and one for one in listed):
        raise ValueError(f"`sizes` names the axes, as in [dict(rows=4096, cols=8192)], and not as in {sizes!r}")
    return tuple(",".join(f"{axis}={operator.index(size)}" for axis, size in one.items()) for one in listed)


def _formats_of_results(returns: str | Sequence[str | None]) -> tuple[str | None, ...]:
    if not isinstance(returns, list | tuple):
        return _words("returns", returns if isinstance(returns, str) else [repr(returns)])
    _words("returns", [one for one in returns if one is not None])
    return tuple(returns)


def operation(
    *,
    name: str | None = None,
    formats: str | Iterable[str] = "f32",
    sizes: Iterable[Mapping[str, int]] | Mapping[str, int] = (),
    options: Mapping[str, str | Iterable[str]] | None = None,
    returns: str | Sequence[str | None] = (),
    flops: str = "",
    framework: FrameworkName = "torch",
    gradients: bool = False,
    baseline: Function | None = None,
    **inputs: Tensor,
) -> Callable[[Function], Operation]:
    """Makes an operation of its reference, which assay calls in FP64 on the CPU.

    Each other keyword is an input. The reference gets them in order, and each of `options` as a keyword with one of its
    words. `sizes` are judged in every tier. `returns` has the formats of the results, with None for a default.
    `baseline` is timed beside the kernels, in place of the reference.
    """
    if framework not in FRAMEWORKS:
        raise ValueError(f"`framework` is one of {', '.join(FRAMEWORKS)}, and not {framework!r}")
    if gradients and framework != "torch":
        raise ValueError('`gradients` needs framework="torch"')
    if not isinstance(flops, str):
        raise TypeError(f'`flops` is a product of axes such as "2*m*n*k", and not {flops!r}')
    for key, value in inputs.items():
        if not isinstance(value, Tensor):
            raise TypeError(f"`{key}` is no argument of assay.operation, so it must be an input: an assay.Tensor")

    def define(reference: Function) -> Operation:
        own_name = str(name or getattr(reference, "__name__", "")).lower()
        if not re.fullmatch("[a-z][a-z0-9_]*", own_name):
            raise ValueError(f"the name {own_name!r} must be letters, digits and underscores; give the operation a `name`")
        defined.append(
            Operation(
                own_name,
                reference,
                _in_order_of(reference, inputs),
                _words("formats", formats),
                _size_texts(sizes),
                tuple((key, _words("options", words)) for key, words in (options or {}).items()),
                _formats_of_results(returns),
                flops,
                framework,
                gradients,
                baseline or reference,
            )
        )
        return defined[-1]

    return define
