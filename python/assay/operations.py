"""Ready operations, for which an author writes only the kernel.

Each function here takes the settings of `assay.operation`, such as `formats`, `sizes` and `gradients`, and returns the
operation. In PyTorch its `baseline` is PyTorch's own function. The references spell out their steps, so that the limits
know where a kernel may round.
"""

import functools
import math
import sys
from types import ModuleType
from typing import Any

from ._framework import Array, Function
from ._operation import Operation, Tensor, operation


def _library_of(array: Array) -> ModuleType:
    return sys.modules["torch" if hasattr(array, "detach") else "numpy"]


def _functional() -> Any:
    return sys.modules["torch"].nn.functional


def _ready(reference: Function, in_torch: Function, settings: dict[str, Any], **definition: Any) -> Operation:
    baseline = in_torch if settings.get("framework", "torch") == "torch" else None
    return operation(**{"formats": "f32 f16 bf16", "baseline": baseline, **definition, **settings})(reference)


def _mean(x: Array) -> Array:
    return _library_of(x).mean(x, axis=-1, keepdims=True)


def _less_largest(x: Array) -> Array:
    """No gradient goes through the largest, since the callers' results do not depend on it."""
    return x - _library_of(x).amax(x.detach() if hasattr(x, "detach") else x, axis=-1, keepdims=True)


def _softmax(x: Array) -> Array:
    powers = _library_of(x).exp(_less_largest(x))
    return powers / _library_of(x).sum(powers, axis=-1, keepdims=True)


def linear(**settings: Any) -> Operation:
    """`(x, weight, bias)` gives x weight^T + bias. x is m x k, and the weight n x k."""

    def linear(x: Array, weight: Array, bias: Array) -> Array:
        return x @ weight.T + bias

    inputs = {"x": Tensor("m", "k"), "weight": Tensor("n", "k"), "bias": Tensor("n")}
    return _ready(linear, lambda *arrays: _functional().linear(*arrays), settings, flops="2*m*n*k", **inputs)


def softmax(**settings: Any) -> Operation:
    """`(x)` gives the softmax of each row."""
    return _ready(_softmax, lambda x: x.softmax(-1), settings, name="softmax", x=Tensor("rows", "cols"))


def layer_norm(*, eps: float = 1e-5, **settings: Any) -> Operation:
    """`(x, weight, bias)` gives each row the mean 0 and the variance 1, and then scales and shifts it."""

    def layer_norm(x: Array, weight: Array, bias: Array) -> Array:
        centred = x - _mean(x)
        return centred / _library_of(x).sqrt(_mean(centred * centred) + eps) * weight + bias

    def in_torch(x: Array, weight: Array, bias: Array) -> Array:
        return _functional().layer_norm(x, weight.shape, weight, bias, eps)

    return _ready(layer_norm, in_torch, settings, x=Tensor("rows", "cols"), weight=Tensor("cols"), bias=Tensor("cols"))


def rms_norm(*, eps: float = 1e-6, **settings: Any) -> Operation:
    """`(x, weight)` divides each row by its root mean square, and then scales it."""

    def rms_norm(x: Array, weight: Array) -> Array:
        return x / _library_of(x).sqrt(_mean(x * x) + eps) * weight

    def in_torch(x: Array, weight: Array) -> Array:
        return _functional().rms_norm(x, weight.shape, weight, eps)

    return _ready(rms_norm, in_torch, settings, x=Tensor("rows", "cols"), weight=Tensor("cols"))


def swiglu(**settings: Any) -> Operation:
    """`(gate, up)` gives gate sigmoid(gate) up."""

    def swiglu(gate: Array, up: Array) -> Array:
        sigmoid = gate.sigmoid() if hasattr(gate, "sigmoid") else 1 / (1 + _library_of(gate).exp(-gate))
        return gate * sigmoid * up

    inputs = {"gate": Tensor("rows", "cols"), "up": Tensor("rows", "cols")}
    return _ready(swiglu, lambda gate, up: _functional().silu(gate) * up, settings, **inputs)


def rotary_embedding(**settings: Any) -> Operation:
    """`(x, cos, sin)` turns element i of each head together with element half + i, by the angles of its token."""

    def rotary_embedding(x: Array, cos: Array, sin: Array) -> Array:
        first, second = x[..., : cos.shape[-1]], x[..., cos.shape[-1] :]
        return _library_of(x).concatenate([first * cos - second * sin, second * cos + first * sin], axis=-1)

    def table(function: str, case: Any, _random: Any) -> Array:
        import numpy as np

        return getattr(np, function)(np.outer(np.arange(case.tokens), 10000 ** (-np.arange(case.half) / case.half)))

    tables = {
        name: Tensor("tokens", "half", make=functools.partial(table, name), gradient=False) for name in ("cos", "sin")
    }
    return _ready(rotary_embedding, rotary_embedding, settings, x=Tensor("batch", "heads", "tokens", "2*half"), **tables)


def cross_entropy(**settings: Any) -> Operation:
    """`(logits, target)` gives the loss of each row."""

    def cross_entropy(logits: Array, target: Array) -> Array:
        library, shifted = _library_of(logits), _less_largest(logits)
        rows = library.cumsum(library.ones_like(target), axis=0) - 1
        return library.log(library.sum(library.exp(shifted), axis=-1)) - shifted[rows, target]

    def in_torch(logits: Array, target: Array) -> Array:
        return _functional().cross_entropy(logits, target, reduction="none")

    target = Tensor("rows", format="i64", range=(0, "classes"))
    return _ready(cross_entropy, in_torch, settings, logits=Tensor("rows", "classes"), target=target)


def attention(**settings: Any) -> Operation:
    """`(q, k, v, mask)` gives softmax(q k^T / sqrt(dim)) v. `group` heads of q in a row share a head of k and v.

    With the mask "causal", query i sees the keys up to i, as in PyTorch.
    """

    def attention(q: Array, k: Array, v: Array, mask: str) -> Array:
        library = _library_of(q)
        grouped = q.reshape(*k.shape[:2], -1, *q.shape[2:])
        scores = grouped @ k[:, :, None].swapaxes(-1, -2) * (1 / math.sqrt(q.shape[-1]))
        if mask == "causal":
            scores = library.where(library.tril(library.ones_like(scores[0, 0, 0], dtype=bool)), scores, -math.inf)
        return (_softmax(scores) @ v[:, :, None]).reshape(q.shape)

    def in_torch(q: Array, k: Array, v: Array, mask: str) -> Array:
        is_grouped = q.shape[1] != k.shape[1]
        return _functional().scaled_dot_product_attention(q, k, v, is_causal=mask == "causal", enable_gqa=is_grouped)

    shared = Tensor("batch", "heads", "keys", "dim")
    inputs = {"q": Tensor("batch", "heads*group", "queries", "dim"), "k": shared, "v": shared}
    return _ready(attention, in_torch, settings, options={"mask": "none causal"}, **inputs)
