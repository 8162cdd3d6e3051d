"""A tiled matmul in Triton, the finished kernel of docs/kernels.md. TRITON_INTERPRET=1 runs it on the CPU."""

import functools
import os

import torch
import triton
import triton.language as tl

import assay


@triton.jit
def matmul(a, b, c, m, n, k, lda, ldb, ldc, TILE: tl.constexpr, DEPTH: tl.constexpr, DOT: tl.constexpr):
    tiles_across = tl.cdiv(n, TILE)
    tile = tl.program_id(0).to(tl.int64)
    rows = (tile // tiles_across * TILE + tl.arange(0, TILE))[:, None]
    cols = (tile % tiles_across * TILE + tl.arange(0, TILE))[None, :]
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, k, DEPTH):
        inner = (start + tl.arange(0, DEPTH)).to(tl.int64)
        x = tl.load(a + rows * lda + inner[None, :], mask=(rows < m) & (inner[None, :] < k), other=0.0)
        y = tl.load(b + inner[:, None] * ldb + cols, mask=(inner[:, None] < k) & (cols < n), other=0.0)
        total = tl.dot(x, y, total, input_precision=DOT)
    tl.store(c + rows * ldc + cols, total, mask=(rows < m) & (cols < n))


MEMORY = "host" if os.environ.get("TRITON_INTERPRET") == "1" else "device"
implement = functools.partial(assay.implement, "matmul", memory=MEMORY, precisions="s", row_major=True)


@implement(name="triton", parameters={"64": {"tile": 64}, "128": {"tile": 128}})
@implement(name="triton", arithmetic="tf32", parameters={"tf32": {"tile": 128, "dot": "tf32"}})
def prepare(args: assay.Arguments, context: assay.Context, tile: int, dot: str = "ieee") -> assay.Launch:
    a, b, c = map(torch.from_dlpack, (args.a, args.b, args.c))
    (m, n), k = c.shape, a.shape[1]
    kernel = matmul[(triton.cdiv(m, tile) * triton.cdiv(n, tile),)]
    sizes = (m, n, k, a.stride(0), b.stride(0), c.stride(0))
    return lambda: kernel(a, b, c, *sizes, TILE=tile, DEPTH=32, DOT=dot, num_warps=tile // 16)
