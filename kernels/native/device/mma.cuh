// One step of a warp's matrix product: sum(8 R x 8 C) += a(8 R x 4) b(8 C x 4)^T.
//
// With g = lane / 4 and t = lane % 4, a lane holds a(8 i + g, t) and b(8 j + g, t), and the sums
// (8 i + g, 8 j + 2 t) and (8 i + g, 8 j + 2 t + 1). That is the layout of the FP64 tensor cores. Where a
// card has fast ones, single precision uses them too: they match its FP32 rate, need no staging in shared
// memory, and round less. Other cards keep the layout and the working precision, and shuffle the operands.
//
// The architecture does not say whether FP64 is fast: an A10 runs code for 8.0, and an H20 code for 9.0. So
// a kernel takes the type of its sums as the parameter Sum, which with_sums() chooses by the card.
#pragma once

#include "kernels/native/device/warp.cuh"

#if defined(__CUDA_ARCH__) && (__CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000)
#define ASSAY_FP64_TENSOR_CORES 1
#else
#define ASSAY_FP64_TENSOR_CORES 0
#endif

namespace assay::native {

#if ASSAY_FP64_TENSOR_CORES

template <class R, class Sum>
using Accumulator = Sum;

/// The product on the tensor cores. It may leave out the blocks of 8 from `rows` and `cols` on.
template <int R, int C>
__device__ __forceinline__ void mma(double (&sum)[R][C][2], const double (&a)[R], const double (&b)[C],
                                    int rows, int cols) {
  constexpr int step = __CUDA_ARCH__ >= 900 && R % 2 == 0 ? 2 : 1;  // Hopper needs 16 rows for its full rate
#pragma unroll
  for (int i = 0; i < R; i += step) {
#pragma unroll
    for (int j = 0; j < C; ++j) {
      if ((i > 0 && 8 * i >= rows) || (j > 0 && 8 * j >= cols)) continue;
      if constexpr (step == 2) {
        asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
            : "+d"(sum[i][j][0]), "+d"(sum[i][j][1]), "+d"(sum[i + 1][j][0]), "+d"(sum[i + 1][j][1])
            : "d"(a[i]), "d"(a[i + 1]), "d"(b[j]));
      } else {
        asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
            : "+d"(sum[i][j][0]), "+d"(sum[i][j][1])
            : "d"(a[i]), "d"(b[j]));
      }
    }
  }
}

#else

template <class R, class Sum>
using Accumulator = R;

#endif

template <class A, int R, int C>
__device__ __forceinline__ void mma(A (&sum)[R][C][2], const A (&a)[R], const A (&b)[C], int /*rows*/,
                                    int /*cols*/) {
  const int lane = lane_index();
#pragma unroll 1
  for (int k = 0; k < 4; ++k) {
    A left[R];
#pragma unroll
    for (int i = 0; i < R; ++i) left[i] = from_lane(a[i], k, 4);
#pragma unroll
    for (int col = 0; col < 2 * C; ++col) {
      const A right = from_lane(b[col / 2], 4 * (2 * (lane % 4) + col % 2) + k);
#pragma unroll
      for (int i = 0; i < R; ++i) sum[i][col / 2][col % 2] += left[i] * right;
    }
  }
}

}  // namespace assay::native
