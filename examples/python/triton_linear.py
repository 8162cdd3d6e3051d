"""A linear layer in Triton, x @ W.T in BF16, as an implementation of gemmex."""

import torch
import triton
import triton.language as tl

import assay


@triton.jit
def linear(x, w, y, m, n, k, ldx, ldw, ldy, TILE: tl.constexpr, DEPTH: tl.constexpr):
    tiles_across = tl.cdiv(n, TILE)
    tile = tl.program_id(0).to(tl.int64)
    rows = (tile // tiles_across * TILE + tl.arange(0, TILE))[:, None]
    cols = (tile % tiles_across * TILE + tl.arange(0, TILE))[None, :]
    total = tl.zeros((TILE, TILE), tl.float32)
    for step in range(tl.cdiv(k, DEPTH)):
        inner = step * DEPTH + tl.arange(0, DEPTH)
        left = tl.load(x + rows * ldx + inner[None, :], mask=(rows < m) & (inner[None, :] < k), other=0.0)
        right = tl.load(w + cols * ldw + inner[:, None], mask=(cols < n) & (inner[:, None] < k), other=0.0)
        total = tl.dot(left, right, total)
    tl.store(y + rows * ldy + cols, total.to(tl.bfloat16), mask=(rows < m) & (cols < n))


@assay.implement(
    "gemmex",
    name="linear",
    memory="device",
    precisions=["bf16_bf16"],
    row_major=True,
    options={"op_a": "none", "op_b": "transpose"},
    scalars={"alpha": 1, "beta": 0},
    largest={"batch": 1},
)
def prepare(args: assay.Arguments, context: assay.Context) -> assay.Launch:
    assay.support_only(args.d.shape[0] == 1, "one matrix")
    x, w, y = (torch.from_dlpack(view)[0] for view in (args.a, args.b, args.d))
    (m, n), k = y.shape, x.shape[1]
    kernel = linear[(triton.cdiv(m, 128) * triton.cdiv(n, 128),)]
    sizes = (m, n, k, x.stride(0), w.stride(0), y.stride(0))
    return lambda: kernel(x, w, y, *sizes, TILE=128, DEPTH=64, num_warps=8)
