#!/usr/bin/env python3
"""Times CuPy on the headline pow and fft2 workloads, for docs/performance.md."""

import statistics
from collections.abc import Callable

import cupy
from cupyx.profiler import benchmark


def median_us(work: Callable[[], object], runs: int) -> float:
    return 1e6 * float(statistics.median(benchmark(work, n_repeat=runs, n_warmup=2).gpu_times[0]))


def pow_loop(b: cupy.ndarray, inverse: cupy.ndarray, c: cupy.ndarray) -> None:
    """CuPy at its best: 1/b is computed beforehand, and no step allocates."""
    cupy.power(b, b, out=c)
    for step in range(50):
        cupy.power(c, b if step % 2 else inverse, out=c)


def main() -> None:
    b = cupy.random.random(105**4)
    inverse, c = 1 / b, cupy.empty_like(b)
    print(f"CuPy {cupy.__version__} pow d 105^4: {median_us(lambda: pow_loop(b, inverse, c), 7):.0f} us")
    image = cupy.random.uniform(-1, 1, (10000, 10000))
    print(f"CuPy {cupy.__version__} fft2 d 10000^2: {median_us(lambda: cupy.fft.fft2(image), 25):.0f} us")


if __name__ == "__main__":
    main()
