"""A softmax in Triton, beside PyTorch's. With TRITON_INTERPRET=1 it runs on the CPU."""

import os

import torch
import triton
import triton.language as tl

import assay

MEMORY = "host" if os.environ.get("TRITON_INTERPRET") == "1" else "device"


@triton.jit
def softmax_rows(x, y, cols, BLOCK: tl.constexpr):
    col = tl.arange(0, BLOCK)
    at = tl.program_id(0).to(tl.int64) * cols + col
    row = tl.load(x + at, mask=col < cols, other=-float("inf")).to(tl.float32)
    powers = tl.exp(row - tl.max(row))
    tl.store(y + at, powers / tl.sum(powers), mask=col < cols)


softmax = assay.operations.softmax(formats=["f32", "f16"], sizes=[{"rows": 1024, "cols": 4096}])


@softmax.kernel(name="triton", memory=MEMORY, largest={"cols": 16384})
def mine(x):
    y = torch.empty_like(x)
    softmax_rows[(x.shape[0],)](x, y, x.shape[1], BLOCK=triton.next_power_of_2(x.shape[1]))
    return y
