"""Honest and wrong kernels of eleven operations, in PyTorch, for bench/wrong_operations.py.

The kernels `torch` and `plain` count as honest. The others each have one typical mistake.
"""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch.nn import functional

import assay
from assay import Tensor, operations

Array = Any
Function = Callable[..., Array]

MEMORY: Any = "device" if torch.cuda.is_available() else "host"
FORMATS = {"f32": torch.float32, "f16": torch.float16, "bf16": torch.bfloat16}
ROWS = {"formats": list(FORMATS), "sizes": {"rows": 64, "cols": 4099}}
torch.backends.cudnn.allow_tf32 = False

kernels: list[tuple[assay.Operation, str, Function]] = []


def in_fp32(function: Function) -> Function:
    """As most kernels do: it loads into FP32, and rounds once at the end."""
    return lambda *inputs, **options: function(*(one.float() for one in inputs), **options).to(inputs[0].dtype)


def add(operation: assay.Operation, **functions: Function) -> None:
    functions = {"plain": operation.reference, **functions}
    for name, function in {"torch": operation.baseline, **{key: in_fp32(one) for key, one in functions.items()}}.items():
        operation.kernel(name=name, memory=MEMORY)(function)
        kernels.append((operation, name, function))


def padded(x: Array) -> Array:
    return functional.pad(x, (0, -x.shape[-1] % 32))


def without_last(x: Array, value: float = 0) -> Array:
    return functional.pad(x[..., :-1], (0, 1), value=value) if x.shape[-1] > 1 else x


def narrow_sums(x: Array) -> Array:
    """Each of 32 lanes adds up its share of a row in BF16."""
    total = torch.zeros_like(padded(x)[..., :32], dtype=torch.bfloat16)
    for part in padded(x).split(32, -1):
        total = (total + part).to(torch.bfloat16)
    return total.float().sum(-1, keepdim=True)


def to_tf32(x: Array) -> Array:
    return ((x.contiguous().view(torch.int32) + 0x1000) & -0x2000).view(torch.float32)


add(
    operations.softmax(**ROWS),
    nomaximum=lambda x: x.exp() / x.exp().sum(-1, keepdim=True),
    zeropadding=lambda x: padded(x).softmax(-1)[:, : x.shape[1]],
    nolast=lambda x: (x - without_last(x, -math.inf).logsumexp(-1, keepdim=True)).exp(),
    narrowsum=lambda x: (powers := (x - x.amax(-1, keepdim=True)).exp()) / narrow_sums(powers),
    onepercent=lambda x: 1.01 * x.softmax(-1),
)
add(
    assay.operation(name="logsumexp", x=Tensor("rows", "cols"), **ROWS)(lambda x: x.logsumexp(-1)),
    nomaximum=lambda x: x.exp().sum(-1).log(),
    zeropadding=lambda x: padded(x).logsumexp(-1),
)


def layer_norm(x: Array, weight: Array, bias: Array, variance: Array, eps: float = 1e-5) -> Array:
    return (x - x.mean(-1, keepdim=True)) * (variance + eps).rsqrt() * weight + bias


def variance_of(x: Array, less: int = 0) -> Array:
    return (x - x.mean(-1, keepdim=True)).square().sum(-1, keepdim=True) / max(1, x.shape[-1] - less)


add(
    operations.layer_norm(**ROWS),
    nminusone=lambda x, *rest: layer_norm(x, rest[0], rest[1], variance_of(x, 1)),
    wrongepsilon=lambda x, *rest: layer_norm(x, rest[0], rest[1], variance_of(x), 1e-6),
    onepass=lambda x, *rest: layer_norm(x, rest[0], rest[1], (x * x).mean(-1, True) - x.mean(-1, True) ** 2),
)
add(
    operations.rms_norm(**ROWS),
    nplusone=lambda x, weight: x * ((x * x).sum(-1, True) / (x.shape[1] + 1) + 1e-6).rsqrt() * weight,
    noepsilon=lambda x, weight: x * (x * x).mean(-1, True).rsqrt() * weight,
    narrowsum=lambda x, weight: x * (narrow_sums(x * x) / x.shape[1] + 1e-6).rsqrt() * weight,
)
add(
    assay.operation(name="gelu", x=Tensor("rows", "cols"), **ROWS)(functional.gelu),
    tanh=lambda x: functional.gelu(x, approximate="tanh"),
    sigmoid=lambda x: x * (1.702 * x).sigmoid(),
)
add(operations.swiglu(**ROWS), gelu=lambda gate, up: functional.gelu(gate) * up)
add(
    assay.operation(name="sum", x=Tensor("rows", "cols"), **ROWS)(lambda x: x.sum(-1)),
    nolast=lambda x: without_last(x).sum(-1),
    narrowsum=lambda x: narrow_sums(x)[:, 0],
)
add(
    assay.operation(name="cumsum", x=Tensor("rows", "cols"), **ROWS)(lambda x: x.cumsum(-1)),
    nolast=lambda x: without_last(x).cumsum(-1),
)
add(
    assay.operation(
        name="convolution",
        x=Tensor(2, "channels", "height", "width"),
        weight=Tensor("filters", "channels", 3, 3),
        formats=list(FORMATS),
        sizes={"channels": 16, "height": 33, "width": 31, "filters": 8},
    )(lambda x, weight: functional.conv2d(x, weight, padding=1)),
    wrongedge=lambda x, weight: functional.conv2d(functional.pad(x, (1, 1, 1, 1), "replicate"), weight),
    tf32=lambda x, weight: functional.conv2d(to_tf32(x), to_tf32(weight), padding=1),
)
add(
    assay.operation(
        name="mlp",
        x=Tensor("m", "k"),
        up=Tensor("k", "hidden", range=(-0.1, 0.1)),
        down=Tensor("hidden", "k", range=(-0.1, 0.1)),
        formats=list(FORMATS),
        sizes={"m": 64, "k": 128, "hidden": 256},
    )(lambda x, up, down: functional.gelu(x @ up) @ down),
    relu=lambda x, up, down: (x @ up).relu() @ down,
    tf32=lambda x, up, down: to_tf32(functional.gelu(to_tf32(x) @ to_tf32(up))) @ to_tf32(down),
)


def causal(q: Array, k: Array, v: Array, ahead: int = 0, scale: float = 1, store: Function = lambda p: p) -> Array:
    scores = q @ k.mT * (scale / math.sqrt(q.shape[-1]))
    seen = torch.ones_like(scores[0], dtype=torch.bool).tril(ahead)
    return store(scores.masked_fill(~seen, -math.inf).softmax(-1)) @ v


HEADS = Tensor(2, "tokens", "dim")
add(
    assay.operation(
        name="causal",
        q=HEADS,
        k=HEADS,
        v=HEADS,
        formats=list(FORMATS),
        sizes={"tokens": 257, "dim": 64},
        baseline=lambda *inputs: functional.scaled_dot_product_attention(*inputs, is_causal=True),
    )(causal),
    maskoffbyone=lambda *inputs: causal(inputs[0], inputs[1], inputs[2], ahead=1),
    nolastkey=lambda q, k, v: causal(q, k[:, : max(1, k.shape[1] - 1)], v[:, : max(1, v.shape[1] - 1)]),
    scale=lambda q, k, v: causal(q, k, v, scale=1.05),
    fp8=lambda q, k, v: causal(q, k, v, store=lambda p: p.to(torch.float8_e4m3fn).float()),
    tf32=lambda q, k, v: causal(to_tf32(q), to_tf32(k), to_tf32(v), store=to_tf32),
)
