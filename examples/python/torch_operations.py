"""PyTorch's own functions as the kernels of the ready operations, with their gradients. It gates a PyTorch stack."""

from collections.abc import Callable

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from assay import operations

MEMORY = "device" if torch.cuda.is_available() else "host"

for ready in (
    operations.linear,
    operations.softmax,
    operations.layer_norm,
    operations.rms_norm,
    operations.swiglu,
    operations.rotary_embedding,
    operations.cross_entropy,
):
    operation = ready(gradients=True)
    operation.kernel(name="torch", memory=MEMORY)(operation.baseline)

attention = operations.attention(gradients=True)


def in_squares(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, mask: str) -> torch.Tensor:
    """PyTorch's flash attention takes a causal mask only for equal lengths. Any further queries see all keys."""
    side = min(q.shape[2], k.shape[2])
    if mask == "none":
        return attention.baseline(q, k, v, mask)
    square = attention.baseline(q[:, :, :side], k[:, :, :side], v[:, :, :side], mask)
    return square if side == q.shape[2] else torch.cat([square, attention.baseline(q[:, :, side:], k, v, "none")], 2)


def add_attention(name: str, backend: SDPBackend, function: Callable[..., torch.Tensor], **contract: object) -> None:
    attention.kernel(name=name, memory=MEMORY, **contract)(sdpa_kernel(backend)(function))


add_attention("math", SDPBackend.MATH, attention.baseline)
if MEMORY == "host":
    add_attention("flash", SDPBackend.FLASH_ATTENTION, attention.baseline)
else:
    narrow = {"formats": "f16 bf16", "largest": {"dim": 128}}
    add_attention("flash", SDPBackend.FLASH_ATTENTION, in_squares, multiples={"dim": 8}, **narrow)
    add_attention("cudnn", SDPBackend.CUDNN_ATTENTION, attention.baseline, multiples={"dim": 8, "keys": 2}, **narrow)
    add_attention(
        "efficient", SDPBackend.EFFICIENT_ATTENTION, attention.baseline, multiples={"dim": 8}, largest={"dim": 128, "group": 1}
    )
