"""Operations in NumPy, and in CuPy. A reference always gets NumPy's arrays; NumPy's functions take CuPy's too."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from ._framework import Array, Disturbance, Function, parted, results_of
from ._view import View

# The names in the package ml_dtypes.
_NARROW_TYPES = {"bf16": "bfloat16", "e4m3": "float8_e4m3fn", "e5m2": "float8_e5m2"}

_EXACT_UFUNCS = {
    "absolute", "ceil", "clip", "conjugate", "copysign", "fabs", "floor", "fmax", "fmin", "maximum", "minimum",
    "negative", "positive", "rint", "sign", "trunc",
}
_COMPARING_UFUNCS = {"equal", "greater", "greater_equal", "less", "less_equal", "not_equal"}
# These compute without calling a ufunc.
_ROUNDING_FUNCTIONS = {"convolve", "correlate", "dot", "einsum", "inner", "tensordot", "vdot"}


def _disturbed_type(disturbance: Disturbance) -> type:
    random = np.random.default_rng(disturbance.seed)

    def bare(value: Any) -> Any:
        return value.view(np.ndarray) if isinstance(value, Disturbed) else value

    def marked(value: Any, *, rounds: bool) -> Any:
        if isinstance(value, tuple):
            return tuple(marked(one, rounds=rounds) for one in value)
        if not isinstance(value, np.ndarray | np.generic):
            return value
        array = np.asarray(value)
        if rounds and disturbance.roundoff and array.dtype.kind == "f":
            error = disturbance.roundoff * random.standard_normal(array.shape)
            if quantum := disturbance.quantum:
                array[...] = np.rint(array / quantum) * quantum + np.copysign(np.minimum(abs(array), quantum / 2), error)
            array *= 1 + error
        return array.view(Disturbed) if array.dtype.kind == "f" or isinstance(value, np.ndarray) else value

    def ordering(method: Callable[..., Any]) -> Callable[..., Any]:
        def order(array: Any, *arguments: Any, **keywords: Any) -> Any:
            is_stable = keywords.get("stable") or keywords.get("kind") in ("stable", "mergesort")
            if disturbance.roundoff and not is_stable:
                noise = np.sign(disturbance.roundoff) * random.standard_normal(array.shape)
                array = parted(bare(array).astype(np.float64), noise)
            return method(np.asarray(array), *arguments, **keywords)

        return order

    class Disturbed(np.ndarray):  # type: ignore[misc]
        """It sees each step that is taken with it."""

        argmax = ordering(np.ndarray.argmax)
        argmin = ordering(np.ndarray.argmin)
        argpartition = ordering(np.ndarray.argpartition)
        argsort = ordering(np.ndarray.argsort)

        def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **keywords: Any) -> Any:
            keywords = {name: tuple(map(bare, one)) if name == "out" else bare(one) for name, one in keywords.items()}
            if keywords.get("dtype") == np.float32:
                keywords["dtype"] = np.float64
            inputs = tuple(map(bare, inputs))
            if ufunc.__name__ in _COMPARING_UFUNCS and method == "__call__" and np.result_type(*inputs).kind == "f":
                inputs = (np.where(disturbance.are_merged(*inputs), inputs[1], inputs[0]), inputs[1])
            result = getattr(ufunc, method)(*inputs, **keywords)
            rounds = ufunc.__name__ not in _EXACT_UFUNCS
            disturbance.note_step([np.size(one) for one in inputs if rounds], [np.size(result)])
            if ufunc is np.matmul:
                disturbance.note_sums(np.shape(inputs[0])[-1])
            return marked(result, rounds=rounds)

        def __array_function__(
            self, function: Callable[..., Any], types: Any, arguments: Any, keywords: Mapping[str, Any]
        ) -> Any:
            result = super().__array_function__(function, types, arguments, keywords)
            if function.__name__ not in _ROUNDING_FUNCTIONS:
                return marked(result, rounds=False) if type(result) is np.ndarray else result
            operands = [one for one in arguments if isinstance(one, np.ndarray)]
            disturbance.note_step([one.size for one in operands], [np.size(result)])
            # The terms of a sum in a product of matrices, however their axes are split.
            disturbance.note_sums(math.isqrt(math.prod(one.size for one in operands[:2]) // max(1, np.size(result))))
            return marked(np.array(result), rounds=True)  # einsum may return a view

        def astype(self, dtype: Any, *arguments: Any, **keywords: Any) -> Any:
            return super().astype(np.float64 if np.dtype(dtype) == np.float32 else dtype, *arguments, **keywords)

    return Disturbed


def evaluate(function: Function, inputs: Sequence[Array], disturbance: Disturbance) -> list[Array]:
    disturbed = _disturbed_type(disturbance)
    with np.errstate(all="ignore"):
        return [np.asarray(result) for result in results_of(function(*(one.view(disturbed) for one in inputs)))]


def take(view: View) -> Array:
    if view.format in _NARROW_TYPES:
        import ml_dtypes

        return take(view.bits).view(getattr(ml_dtypes, _NARROW_TYPES[view.format]))
    if view.gpu is None:
        return np.asarray(view)
    import cupy

    return cupy.from_dlpack(view)


def settled(result: Array, inputs: Sequence[Array]) -> Array:
    if isinstance(result, np.generic):
        return np.array(result)
    is_own = result.flags.c_contiguous and getattr(result.flags, "writeable", True)
    return result if is_own and not any(np.may_share_memory(result, one) for one in inputs) else result.copy(order="C")


def move(results: Sequence[Array], outputs: Sequence[Array]) -> None:
    for result, output in zip(results, outputs, strict=True):
        output[...] = result
    for result in results:
        result[...] = ~result if result.dtype.kind in "biu" else np.nan
