// Views of column-major matrices. They own nothing, and can be passed to a kernel by value.
#pragma once

#include <concepts>

#include "kernels/api/types.hpp"

namespace assay {

template <class T>
struct Matrix {
  T* data = nullptr;
  Index rows = 0;
  Index cols = 0;
  Index ld = 1;  ///< elements from one column to the next

  ASSAY_HOST_DEVICE T& operator()(Index row, Index col) const { return data[row + col * ld]; }

  [[nodiscard]] ASSAY_HOST_DEVICE Matrix corner(Index height, Index width) const {
    return {data, height, width, ld};
  }

  template <std::same_as<const T> Const>
  ASSAY_HOST_DEVICE operator Matrix<Const>() const {
    return {data, rows, cols, ld};
  }
};

/// `count` matrices of one size: at `pointers[i]` if there are pointers, else at `base + i * stride`.
/// The pointer array lies in the same memory as the matrices.
template <class T>
struct Batch {
  Index rows = 0;
  Index cols = 0;
  Index ld = 1;
  Index count = 0;
  T* base = nullptr;
  Index stride = 0;
  T* const* pointers = nullptr;

  [[nodiscard]] ASSAY_HOST_DEVICE bool strided() const { return pointers == nullptr; }
  [[nodiscard]] ASSAY_HOST_DEVICE bool empty() const { return rows == 0 || cols == 0 || count == 0; }

  ASSAY_HOST_DEVICE Matrix<T> operator[](Index i) const {
    return {strided() ? base + i * stride : pointers[i], rows, cols, ld};
  }

  template <std::same_as<const T> Const>
  ASSAY_HOST_DEVICE operator Batch<Const>() const {
    return {rows, cols, ld, count, base, stride, pointers};
  }
};

/// The size of op(x), for a Matrix or a Batch.
template <class View>
constexpr Index rows_of(Op op, const View& x) {
  return op == Op::none ? x.rows : x.cols;
}
template <class View>
constexpr Index cols_of(Op op, const View& x) {
  return op == Op::none ? x.cols : x.rows;
}

}  // namespace assay
