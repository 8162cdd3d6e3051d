"""PyTorch's own functions as the kernels of the ready operations, with their gradients. It gates a PyTorch stack."""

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

def add_attention(name: str, backend: SDPBackend, **contract: object) -> None:
    @attention.kernel(name=name, memory=MEMORY, **contract)
    def kernel(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, mask: str) -> torch.Tensor:
        with sdpa_kernel(backend):
            return attention.baseline(q, k, v, mask)

add_attention("math", SDPBackend.MATH)
if MEMORY == "host":
    add_attention("flash", SDPBackend.FLASH_ATTENTION)
else:
    tiles = {"multiples": {"dim": 8}, "largest": {"dim": 128}}
    # PyTorch's flash attention has no causal mask for unequal lengths.
    add_attention("flash", SDPBackend.FLASH_ATTENTION, formats="f16 bf16", options={"mask": "none"}, **tiles)
    add_attention("cudnn", SDPBackend.CUDNN_ATTENTION, formats="f16 bf16", multiples={"dim": 8, "keys": 2}, largest={"dim": 128})
    add_attention("efficient", SDPBackend.EFFICIENT_ATTENTION, multiples={"dim": 8}, largest={"dim": 128, "group": 1})
