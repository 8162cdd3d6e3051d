"""Disturbs each step of a reference in PyTorch, as a kernel's rounding may."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only
from torch.utils.flop_counter import flop_registry

from ._framework import Array, Disturbance, parted

# ATen's functions that give indices, alone or after the values.
_ORDERING = {
    "adaptive_max_pool2d", "adaptive_max_pool3d", "argmax", "argmin", "cummax", "cummin", "kthvalue", "max",
    "max_pool2d_with_indices", "max_pool3d_with_indices", "median", "min", "sort", "topk",
}

# Those that move or choose numbers, and so never round. Views do not either.
_EXACT = _ORDERING | {
    "_to_copy", "_unsafe_view", "abs", "amax", "amin", "aminmax", "as_strided", "bucketize", "cat", "ceil", "clamp",
    "clamp_max", "clamp_min", "clone", "constant_pad_nd", "copy", "detach", "embedding", "empty_like", "fill", "flip",
    "floor", "full_like", "gather", "hardtanh", "index", "index_select", "masked_fill", "maximum", "minimum", "neg",
    "new_empty", "new_empty_strided", "new_full", "new_ones", "new_zeros", "ones_like", "relu", "repeat", "roll", "round",
    "scatter", "searchsorted", "select_backward", "sgn", "sign", "slice_backward", "squeeze", "stack", "t",
    "threshold_backward", "transpose", "tril", "triu", "trunc", "unsqueeze", "where", "zero", "zeros_like",
}

# These are exact too, unless a kernel would round the constant with which they compare.
_COMPARING = {"eq", "ge", "gt", "le", "lt", "ne"}

# Of a step that does not depend on the inputs. A kernel makes such constants in FP32 at least.
_MOST_ROUNDOFF_OF_CONSTANTS = 2.0**-22

# Steps whose usual formula cancels inside, as 1 + erf(x) does. Each also has FP32's rounding of its first operand.
_CANCELLING = {"gelu", "gelu_backward"}


def _tensors_in(tree: object) -> list[Array]:
    return [one for one in tree_leaves(tree) if isinstance(one, torch.Tensor)]


def _is_round(constant: object) -> bool:
    """Whether every format holds it."""
    return not isinstance(constant, float | int) or math.isinf(constant) or (math.frexp(constant)[0] * 2**8).is_integer()


def memory_of(tensor: Array) -> int:
    return int(tensor.untyped_storage().data_ptr())


class Disturbing(TorchDispatchMode):  # type: ignore[misc]
    """It sees each step, those of autograd too."""

    def __init__(self, disturbance: Disturbance, inputs: Sequence[Array]) -> None:
        super().__init__()
        self._disturbance = disturbance
        self._generator = torch.Generator().manual_seed(disturbance.seed)
        self._from_inputs = set(map(memory_of, inputs))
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
        is_constant = self._from_inputs.isdisjoint(map(memory_of, operands))
        if name in _COMPARING and arguments[0].is_floating_point() and self._disturbance.roundoff:
            one, other = arguments
            arguments = (torch.where(self._disturbance.are_merged(one, other), other, one), other)
        result = function(*arguments, **keywords)
        gives_indices = name in _ORDERING and (name.startswith("arg") or isinstance(result, tuple))
        if gives_indices and self._disturbance.roundoff and not keywords.get("stable"):
            noise = math.copysign(1, self._disturbance.roundoff) * self._noise_for(arguments[0])
            chosen = function(parted(arguments[0].double(), noise), *arguments[1:], **keywords)
            result = (result[0], chosen[1]) if isinstance(result, tuple) else chosen

        is_exact = function.is_view or name.rstrip("_") in _EXACT or (name in _COMPARING and _is_round(arguments[1]))
        self._note(name, [] if is_exact else operands, _tensors_in(result))
        if count_flops := flop_registry.get(function.overloadpacket):
            # A result with fewer axes, such as the gradient of a bias, is no product.
            sums = min(_tensors_in(result), key=lambda one: (-one.ndim, one.numel())).numel()
            self._disturbance.note_sums(count_flops(*arguments, **keywords, out_val=result) // 2, sums)
        if is_real and not is_exact and self._disturbance.roundoff:
            result = tree_map_only(
                torch.Tensor, lambda one: self._disturbed(one, in_place=name.endswith("_"), is_constant=is_constant), result
            )
        if name in _CANCELLING and self._disturbance.roundoff:
            result = result + self._roundoff_in_fp32() * arguments[0] * self._noise_for(result)
        memory = set(map(memory_of, _tensors_in(result)))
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
        error = self._noise_for(tensor).mul_(self._roundoff_in_fp32() if is_constant else roundoff)
        if quantum and not is_constant:
            reach = tensor.abs().clamp_(max=quantum / 2).copysign_(error)
            tensor.div_(quantum).round_().mul_(quantum).add_(reach)
        return tensor.mul_(error.add_(1))


class DefaultsOfFp32(TorchFunctionMode):  # type: ignore[misc]
    """The default `eps` of rms_norm follows the type of its sums. A reference in FP64 must get that of the case."""

    def __torch_function__(
        self, function: Any, types: Any, arguments: Sequence[Any] = (), keywords: Mapping[str, Any] | None = None
    ) -> Any:
        keywords = dict(keywords or {})
        if getattr(function, "__name__", "").partition(".")[0] == "rms_norm" and (*arguments[3:], keywords.get("eps"))[0] is None:
            arguments, keywords["eps"] = arguments[:3], torch.finfo(torch.float32).eps
        return function(*arguments, **keywords)
