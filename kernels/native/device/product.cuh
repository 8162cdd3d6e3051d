// A Rows x Cols block of A B^T, summed in the registers of one warp.
//
// Lanes load their operands straight from global memory, Depth columns at a time, and L1 serves the warps
// that share them. With no staging there is no barrier, and any strides will do.
#pragma once

#include "kernels/native/device/mma.cuh"
#include "kernels/native/device/view.cuh"

namespace assay::native {

/// One factor of A B^T: its rows are the result's rows or columns, and its columns are summed over.
template <class E>
struct Factor {
  static constexpr int full = -(1 << 20);

  View<E> view;
  bool conjugated = false;
  int diagonal = full;  ///< if upper triangular: the column of row 0's diagonal element
  bool unit = false;
};

/// A lane's share of 8 Blocks rows of a factor.
template <class E, int Blocks, int Depth>
class Fragment {
 public:
  /// Rows past the end repeat the last one. Their sums are never used, and the loads need no condition.
  __device__ __forceinline__ explicit Fragment(const Factor<E>& factor) : factor_(factor) {
#pragma unroll
    for (int i = 0; i < Blocks; ++i) start_[i] = &factor.view(row(i), lane_index() % 4);
  }

  __device__ __forceinline__ void load(int first, int end) {
    const Index stride = factor_.view.col_stride;
    if (first + Depth <= end && first >= factor_.diagonal + 8 * Blocks) {
#pragma unroll
      for (int step = 0; step < Depth / 4; ++step) {
#pragma unroll
        for (int i = 0; i < Blocks; ++i) value_[step][i] = start_[i][(first + 4 * step) * stride];
      }
      return;
    }
#pragma unroll
    for (int step = 0; step < Depth / 4; ++step) {
      const int col = first + 4 * step + lane_index() % 4;
#pragma unroll
      for (int i = 0; i < Blocks; ++i) {
        const int past_diagonal = col - factor_.diagonal - row(i);
        E value = from_real<E>(factor_.unit && past_diagonal == 0 ? 1 : 0);
        if (col < end && past_diagonal >= (factor_.unit ? 1 : 0))
          value = start_[i][(first + 4 * step) * stride];
        value_[step][i] = value;
      }
    }
  }

  /// Four of the loaded columns, as the operands of mma.
  template <class A>
  __device__ __forceinline__ void split(int step, A (&re)[Blocks], A (&im)[Blocks]) const {
#pragma unroll
    for (int i = 0; i < Blocks; ++i) {
      re[i] = real_part(value_[step][i]);
      if constexpr (is_complex<E>) im[i] = conjugate_if(factor_.conjugated, value_[step][i]).im;
    }
  }

 private:
  [[nodiscard]] __device__ int row(int block) const {
    return min(8 * block + lane_index() / 4, factor_.view.rows - 1);
  }

  Factor<E> factor_;
  const E* start_[Blocks]{};
  E value_[Depth / 4][Blocks]{};
};

template <class E, int Rows, int Cols, int Depth>
class WarpProduct {
 public:
  /// Sums over the columns [begin, end). Both factors have at least one row.
  __device__ __forceinline__ WarpProduct(const Factor<E>& a, const Factor<E>& b, int begin, int end) {
    Fragment<E, row_blocks, Depth> left(a);
    Fragment<E, col_blocks, Depth> right(b);
#pragma unroll 1
    for (int first = begin; first < end; first += Depth) {
      left.load(first, end);
      right.load(first, end);
#pragma unroll
      for (int step = 0; step < Depth / 4; ++step) {
        A a_re[row_blocks];
        A a_im[row_blocks];
        A b_re[col_blocks];
        A b_im[col_blocks];
        left.split(step, a_re, a_im);
        right.split(step, b_re, b_im);
        mma(re_, a_re, b_re, a.view.rows, b.view.rows);
        if constexpr (is_complex<E>) {
          mma(im_, a_re, b_im, a.view.rows, b.view.rows);
#pragma unroll
          for (A& value : b_im) value = -value;
          mma(re_, a_im, b_im, a.view.rows, b.view.rows);
          mma(im_, a_im, b_re, a.view.rows, b.view.rows);
        }
      }
    }
  }

  static constexpr int per_lane = Rows * Cols / warp_size;

  /// Calls `visit(index, row, col, sum)` for each of this lane's per_lane elements.
  template <class Visit>
  __device__ __forceinline__ void for_each(const Visit& visit) const {
#pragma unroll
    for (int index = 0; index < per_lane; ++index) {
      const int i = index % row_blocks;
      const int half = index / row_blocks % 2;
      const int j = index / row_blocks / 2;
      E sum = from_real<E>(static_cast<Real<E>>(re_[i][j][half]));
      if constexpr (is_complex<E>) sum.im = static_cast<Real<E>>(im_[i][j][half]);
      visit(index, 8 * i + lane_index() / 4, 8 * j + 2 * (lane_index() % 4) + half, sum);
    }
  }

 private:
  using A = Accumulator<Real<E>>;
  static constexpr int row_blocks = Rows / 8;
  static constexpr int col_blocks = Cols / 8;

  A re_[row_blocks][col_blocks][2]{};
  A im_[row_blocks][col_blocks][2]{};
};

}  // namespace assay::native
