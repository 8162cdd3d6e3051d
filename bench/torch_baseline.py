#!/usr/bin/env python3
"""Times gemmex's largest BF16 and E4M3 products through PyTorch, in the way that assay times its own.

Each sample has a flushed L2 cache, and the stream is held until the whole call is queued.
"""

import statistics
from collections.abc import Callable

import torch

ORDER = 8192
SAMPLES = 40
HOLD_CYCLES = 1_000_000


def median_us(launch: Callable[[], object]) -> float:
    cache = torch.zeros(2 * torch.cuda.get_device_properties(0).L2_cache_size // 4, device="cuda")
    start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    launch()
    times: list[float] = []
    for _ in range(SAMPLES):
        cache.sum()
        torch.cuda._sleep(HOLD_CYCLES)
        start.record()
        launch()
        stop.record()
        torch.cuda.synchronize()
        times.append(1000 * start.elapsed_time(stop))
    return statistics.median(times)


def main() -> None:
    # A row-major x times the transpose of a row-major w is cuBLASLt's variant TN.
    x, w = (torch.randn(ORDER, ORDER, device="cuda") for _ in range(2))
    x16, w16 = x.bfloat16(), w.bfloat16()
    x8, w8 = x.to(torch.float8_e4m3fn), w.to(torch.float8_e4m3fn)
    scale_x, scale_w = (torch.tensor(scale, device="cuda") for scale in (1.9, 0.37))
    out = torch.empty_like(x16)

    def in_fp8(fast: bool) -> Callable[[], object]:
        return lambda: torch._scaled_mm(x8, w8.t(), scale_x, scale_w, out_dtype=out.dtype, use_fast_accum=fast, out=out)

    launches: dict[str, Callable[[], object]] = {
        "bf16_bf16": lambda: torch.mm(x16, w16.t(), out=out),
        "e4m3_bf16": in_fp8(False),
        "e4m3_bf16 fast": in_fp8(True),
    }
    print(f"PyTorch {torch.__version__} on {torch.cuda.get_device_name()}")
    for name, launch in launches.items():
        time = median_us(launch)
        print(f"{name:16} {time:8.1f} us {2 * ORDER**3 / time / 1e6:7.1f} TFLOP/s")


if __name__ == "__main__":
    main()
