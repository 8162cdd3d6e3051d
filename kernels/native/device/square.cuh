// A 32 x 32 matrix in shared memory, which the warps of a block sum from their shares of a long product.
// They add in a fixed order, so the result is the same each time.
#pragma once

#include "kernels/native/device/warp.cuh"

namespace assay::native {

template <class A>
struct Square {
  static constexpr int order = warp_size;
  static constexpr int blocks = order / 8;
  static constexpr int pitch = order + 4;  ///< at which an operand of mma() meets no bank twice

  A data[order * pitch];

  __device__ A& operator()(int row, int col) { return data[row + col * pitch]; }
  __device__ const A& operator()(int row, int col) const { return data[row + col * pitch]; }

  /// A lane's part of the rows from 4 `step` on, as the right operand of mma().
  __device__ __forceinline__ void read_operand(int step, A (&b)[blocks]) const {
#pragma unroll
    for (int j = 0; j < blocks; ++j) b[j] = (*this)(4 * step + lane_index() % 4, 8 * j + lane_index() / 4);
  }

  /// Becomes the sum of every warp's `share`, for the whole block. The warps take turns on each strip of 8
  /// columns, always in the same order. Nobody may still be reading it.
  __device__ __forceinline__ void set_to_sum(const A (&share)[blocks][blocks][2]) {
    for (int turn = 0; turn < warps_in_block(); ++turn) {
#pragma unroll
      for (int j = 0; j < blocks; ++j) {
        if ((j + turn) % warps_in_block() != warp_index()) continue;
#pragma unroll
        for (int i = 0; i < 2 * blocks; ++i) {
          A& sum = (*this)(8 * (i / 2) + lane_index() / 4, 8 * j + 2 * (lane_index() % 4) + i % 2);
          sum = share[i / 2][j][i % 2] + (turn == 0 ? 0 : sum);
        }
      }
      __syncthreads();
    }
  }
};

}  // namespace assay::native
