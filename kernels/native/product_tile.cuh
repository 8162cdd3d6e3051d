// A warp's tile of a ProductJob: where its operands start, and how it is written.
#pragma once

#include "kernels/native/device/product.cuh"
#include "kernels/native/jobs.cuh"

namespace assay::native {

/// A lane's elements of the tile of C whose corner is (row, col).
template <class E, class Product>
class OutputTile {
 public:
  __device__ __forceinline__ OutputTile(const ProductJob<E>& job, int matrix, int row, int col)
      : c_(job.c[matrix].from(row + Product::lane_row(), col + Product::lane_col())),
        diagonal_(job.lower ? row + Product::lane_row() - col - Product::lane_col() : warp_size) {}

  __device__ __forceinline__ void read() {
#pragma unroll
    for (int i = 0; i < Product::per_lane; ++i) {
      const E* const element = address(i);
      if (wanted(i)) old_[i] = *element;
    }
  }

  /// `sums[i]` is the lane's element i of A B^T.
  template <class Sums>
  __device__ __forceinline__ void write(const ProductJob<E>& job, const Sums& sums) const {
#pragma unroll
    for (int i = 0; i < Product::per_lane; ++i) {
      const E value = job.result(sums[i], old_[i], Product::col(i) - Product::row(i) == diagonal_);
      E* const element = address(i);
      if (wanted(i)) *element = value;
    }
  }

 private:
  [[nodiscard]] __device__ bool wanted(int i) const {
    return Product::row(i) < c_.rows && Product::col(i) < c_.cols &&
           Product::col(i) - Product::row(i) <= diagonal_;
  }
  [[nodiscard]] __device__ E* address(int i) const {
    return advance(advance(c_.data, Product::row(i), c_.row_stride), Product::col(i), c_.col_stride);
  }

  View<E> c_;     ///< from the lane's first element on
  int diagonal_;  ///< the largest col - row in c_ that is written
  E old_[Product::per_lane]{};
};

template <class E>
__device__ Factor<E> rows_from(const Factors<E>& factors, int matrix, int row) {
  return {factors.views[matrix].from(row, 0), factors.conjugated};
}

}  // namespace assay::native
