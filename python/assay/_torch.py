"""Operations in PyTorch."""

import contextlib
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

from ._framework import TIE_BREAK, Array, Disturbance, Function, results_of
from ._view import View

_BYTE_TYPES = {"bool": "bool", "e4m3": "float8_e4m3fn", "e5m2": "float8_e5m2"}

# ATen's functions that move or choose numbers, and so never round. Views do not either.
_EXACT = {
    "_to_copy", "_unsafe_view", "abs", "amax", "amin", "aminmax", "as_strided", "cat", "ceil", "clamp", "clamp_max",
    "clamp_min", "clone", "constant_pad_nd", "copy", "cummax", "cummin", "detach", "embedding", "empty_like", "fill",
    "flip", "floor", "full_like", "gather", "hardtanh", "index", "index_select", "kthvalue", "masked_fill", "max",
    "max_pool2d_with_indices", "max_pool3d_with_indices", "maximum", "median", "min", "minimum", "neg", "new_empty",
    "new_empty_strided", "new_full", "new_ones", "new_zeros", "ones_like", "relu", "repeat", "roll", "round", "scatter",
    "select_backward", "sgn", "sign", "slice_backward", "sort", "squeeze", "stack", "t", "threshold_backward", "topk",
    "transpose", "tril", "triu", "trunc", "unsqueeze", "where", "zero", "zeros_like",
}

_ORDERING = {"argmax", "argmin", "kthvalue", "max", "median", "min", "sort", "topk"}

# Of a step that does not depend on the inputs. A kernel makes such constants in FP32 at least.
_MOST_ROUNDOFF_OF_CONSTANTS = 2.0**-22

# Steps whose usual formula cancels inside, as 1 + erf(x) does. Each also has FP32's rounding of its first operand.
_CANCELLING = {"gelu", "gelu_backward"}


def _tensors_in(tree: object) -> list[Array]:
    return [one for one in tree_leaves(tree) if isinstance(one, torch.Tensor)]


def _memory_of(tensor: Array) -> int:
    return int(tensor.untyped_storage().data_ptr())


class _Disturbing(TorchDispatchMode):  # type: ignore[misc]
    """It sees each step, those of autograd too."""

    def __init__(self, disturbance: Disturbance, inputs: Sequence[Array]) -> None:
        super().__init__()
        self._disturbance = disturbance
        self._generator = torch.Generator().manual_seed(disturbance.seed)
        self._from_inputs = set(map(_memory_of, inputs))
        disturbance.rounds = False

    def __torch_dispatch__(
        self, function: Any, types: Any, arguments: Sequence[Any] = (), keywords: Mapping[str, Any] | None = None
    ) -> Any:
        keywords = dict(keywords or {})
        if keywords.get("dtype") == torch.float32:  # a reference calls float() to gain digits, and here would lose them
            keywords["dtype"] = torch.float64
        name = function.overloadpacket.__name__
        operands = _tensors_in((arguments, keywords))
        is_real = any(one.is_floating_point() for one in operands)
        is_constant = self._from_inputs.isdisjoint(map(_memory_of, operands))
        if name in _ORDERING and self._disturbance.roundoff and arguments[0].is_floating_point():
            tie_break = math.copysign(TIE_BREAK, self._disturbance.roundoff)
            arguments = (arguments[0] + tie_break * self._noise_for(arguments[0]), *arguments[1:])
        result = function(*arguments, **keywords)

        is_exact = function.is_view or name in _ORDERING or name.rstrip("_") in _EXACT
        self._note(name, [] if is_exact else operands, _tensors_in(result))
        if is_real and not is_exact and self._disturbance.roundoff:
            result = tree_map_only(
                torch.Tensor, lambda one: self._disturbed(one, in_place=name.endswith("_"), is_constant=is_constant), result
            )
        if name in _CANCELLING and self._disturbance.roundoff:
            result = result + self._roundoff_in_fp32() * arguments[0] * self._noise_for(result)
        memory = set(map(_memory_of, _tensors_in(result)))
        self._from_inputs = self._from_inputs - memory if is_constant else self._from_inputs | memory
        return result

    def _note(self, name: str, rounded: Sequence[Array], results: Sequence[Array]) -> None:
        self._disturbance.note_step([one.numel() for one in rounded], [one.numel() for one in results])
        if name.startswith("_scaled_dot_product"):  # it computes all scores, and keeps none
            self._disturbance.note_step([], [rounded[0].shape[:-1].numel() * rounded[1].shape[-2]])
        # What lift_fresh brings was computed outside of PyTorch.
        if name == "lift_fresh" or (rounded and any(one.is_floating_point() for one in (*rounded, *results))):
            self._disturbance.rounds = True

    def _roundoff_in_fp32(self) -> float:
        roundoff = self._disturbance.roundoff
        return math.copysign(min(abs(roundoff), _MOST_ROUNDOFF_OF_CONSTANTS), roundoff)

    def _noise_for(self, tensor: Array) -> Array:
        return torch.randn(tensor.shape, generator=self._generator, dtype=torch.float32).double()

    def _disturbed(self, tensor: Array, *, in_place: bool, is_constant: bool) -> Array:
        if tensor.dtype != torch.float64:
            return tensor
        tensor = tensor if in_place else tensor.clone()
        roundoff, quantum = self._disturbance.roundoff, self._disturbance.quantum
        if is_constant:
            roundoff = self._roundoff_in_fp32()
        elif quantum:
            tensor.div_(quantum).round_().mul_(quantum)
        return tensor.mul_(self._noise_for(tensor).mul_(roundoff).add_(1))


class _DefaultsOfFp32(TorchFunctionMode):  # type: ignore[misc]
    """The default `eps` of rms_norm follows the type of its sums. A reference in FP64 must get that of the case."""

    def __torch_function__(
        self, function: Any, types: Any, arguments: Sequence[Any] = (), keywords: Mapping[str, Any] | None = None
    ) -> Any:
        keywords = dict(keywords or {})
        if function in (torch.rms_norm, torch.nn.functional.rms_norm) and (*arguments[3:], keywords.get("eps"))[0] is None:
            arguments, keywords["eps"] = arguments[:3], torch.finfo(torch.float32).eps
        return function(*arguments, **keywords)


@contextlib.contextmanager
def default_type(dtype: torch.dtype) -> Iterator[None]:
    before = torch.get_default_dtype()
    torch.set_default_dtype(dtype)
    try:
        yield
    finally:
        torch.set_default_dtype(before)


def evaluate(function: Function, inputs: Sequence[Array], disturbance: Disturbance) -> list[Array]:
    tensors = [torch.from_numpy(one) for one in inputs]
    defaults = contextlib.nullcontext() if disturbance.format == "f64" else _DefaultsOfFp32()
    with default_type(torch.float64), defaults, _Disturbing(disturbance, tensors):
        results = results_of(function(*tensors))
    return [(one.double() if one.is_floating_point() else one).numpy(force=True) for one in results]


def gradient_of(function: Function, differentiated: Sequence[bool]) -> Callable[..., list[Array]]:
    """The function that takes the inputs and then the gradients of the real results, and gives those of the inputs."""

    def gradient(*arrays: Array, **options: str) -> list[Array]:
        inputs = [one.detach().requires_grad_(has) for one, has in zip(arrays, differentiated, strict=False)]
        with torch.enable_grad():
            results = [one for one in results_of(function(*inputs, **options)) if one.is_floating_point()]
        pairs = [pair for pair in zip(results, arrays[len(inputs) :], strict=True) if pair[0].requires_grad]
        if not pairs:
            raise RuntimeError('autograd cannot follow the function; a kernel may declare options={"pass": "forward"}')
        leaves = [one for one in inputs if one.requires_grad]
        outputs, seeds = zip(*pairs, strict=True)
        return list(torch.autograd.grad(outputs, leaves, seeds, allow_unused=True, materialize_grads=True))

    return gradient


def take(view: View) -> Array:
    if view.format in _BYTE_TYPES:
        return torch.from_dlpack(view.bits).view(getattr(torch, _BYTE_TYPES[view.format]))
    return torch.from_dlpack(view)


def settled(result: Array, inputs: Sequence[Array]) -> Array:
    if result.is_contiguous() and not result.is_neg() and _memory_of(result) not in map(_memory_of, inputs):
        return result
    return result.detach().clone(memory_format=torch.contiguous_format)


def move(results: Sequence[Array], outputs: Sequence[Array]) -> None:
    with torch.inference_mode():  # the results may have been made in it
        for result, output in zip(results, outputs, strict=True):
            if result.device != output.device:
                raise TypeError(f"the result is on {result.device}, and not on {output.device}")
            output.copy_(result)
        for result in results:
            result.fill_(torch.nan) if result.is_floating_point() else result.bitwise_not_()
