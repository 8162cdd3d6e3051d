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
  View<E> view;
  bool conjugated = false;
};

/// One that is upper triangular. What lies left of its diagonal is not read.
template <class E>
struct UpperFactor : Factor<E> {
  static constexpr int no_diagonal = -warp_size - 1;  ///< left of every row of a tile

  int diagonal = 0;  ///< the column of row 0's diagonal element
  bool unit = false;
};

/// A lane's share of Depth columns of 8 Blocks rows of a factor.
template <class E, int Blocks, int Depth>
class Fragment {
 public:
  /// Rows past the end repeat the last one: their sums are never used, and the loads need no condition.
  __device__ __forceinline__ Fragment(const Factor<E>& factor, int first) : conjugated_(factor.conjugated) {
#pragma unroll
    for (int i = 0; i < Blocks; ++i) {
      next_[i] = &factor.view(min(8 * i + lane_index() / 4, factor.view.rows - 1), first + lane_index() % 4);
    }
  }

  /// Loads the next columns, which start at `first`. Those from `end` on are 0.
  template <class Kind>
  __device__ __forceinline__ void load(const Kind& factor, int first, int end) {
    const int col = first + lane_index() % 4;
#pragma unroll
    for (int step = 0; step < Depth / 4; ++step) {
#pragma unroll
      for (int i = 0; i < Blocks; ++i) {
        bool stored = 4 * step < end - col;  // NOLINT(misc-const-correctness): a triangle narrows it
        E value{};
        if constexpr (std::is_same_v<Kind, UpperFactor<E>>) {
          const int past_diagonal = col - factor.diagonal - lane_index() / 4 - (factor.unit ? 1 : 0);
          stored = stored && past_diagonal >= 8 * i - 4 * step;
          if (factor.unit && past_diagonal + 1 == 8 * i - 4 * step) value = from_real<E>(1);
        }
        const E* const address = advance(next_[i], 4 * step, factor.view.col_stride);
        if (stored) value = *address;
        value_[step][i] = value;
      }
    }
#pragma unroll
    for (const E*& pointer : next_) pointer = advance(pointer, Depth, factor.view.col_stride);
  }

  /// Four of the loaded columns, as the operands of mma.
  template <class A>
  __device__ __forceinline__ void split(int step, A (&re)[Blocks], A (&im)[Blocks]) const {
#pragma unroll
    for (int i = 0; i < Blocks; ++i) {
      re[i] = real_part(value_[step][i]);
      if constexpr (is_complex<E>) im[i] = conjugate_if(conjugated_, value_[step][i]).im;
    }
  }

 private:
  bool conjugated_;
  const E* next_[Blocks]{};
  E value_[Depth / 4][Blocks]{};
};

template <class E, class Sum, int Rows, int Cols, int Depth>
class WarpProduct {
 public:
  /// Adds the columns [begin, end). Both factors have at least one row.
  template <class Left, class Right>
  __device__ __forceinline__ void accumulate(const Left& a, const Right& b, int begin, int end) {
    Fragment<E, row_blocks, Depth> left(a, begin);
    Fragment<E, col_blocks, Depth> right(b, begin);
#pragma unroll 1
    for (int first = begin; first < end; first += Depth) {
      left.load(a, first, end);
      right.load(b, first, end);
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

  /// A lane's element i lies at (lane_row() + row(i), lane_col() + col(i)).
  static constexpr int per_lane = Rows * Cols / warp_size;

  __device__ static int lane_row() { return lane_index() / 4; }
  __device__ static int lane_col() { return 2 * (lane_index() % 4); }
  __device__ static int row(int i) { return 8 * (i % row_blocks); }
  __device__ static int col(int i) { return 8 * (i / row_blocks / 2) + i / row_blocks % 2; }

  __device__ __forceinline__ E operator[](int i) const {
    const auto element = [i](const auto& sums) {
      return static_cast<Real<E>>(sums[i % row_blocks][i / row_blocks / 2][i / row_blocks % 2]);
    };
    E sum = from_real<E>(element(re_));
    if constexpr (is_complex<E>) sum.im = element(im_);
    return sum;
  }

 private:
  using A = Accumulator<Real<E>, Sum>;
  static constexpr int row_blocks = Rows / 8;
  static constexpr int col_blocks = Cols / 8;

  A re_[row_blocks][col_blocks][2]{};
  A im_[row_blocks][col_blocks][2]{};
};

}  // namespace assay::native
