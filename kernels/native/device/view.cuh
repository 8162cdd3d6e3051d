// Matrices with a signed stride in each direction. Transposing one swaps its strides and reversing one
// negates them, which reduces every side, triangle and transpose of a routine to a single kernel.
#pragma once

#include <utility>

#include "kernels/api/batch.hpp"
#include "kernels/native/device/scalar.cuh"
#include "kernels/native/launch.cuh"

namespace assay::native {

/// `pointer + steps * stride` in global memory, for a small constant `steps`. It is one instruction; left to
/// itself the compiler takes four, and address arithmetic then outweighs the work on a small matrix.
template <class E>
__device__ __forceinline__ E* advance(E* pointer, int steps, int stride) {
#ifdef __CUDA_ARCH__
  if (steps != 0) {
    asm("mad.wide.s32 %0, %1, %2, %0;"
        : "+l"(pointer)
        : "r"(stride), "r"(steps * static_cast<int>(sizeof(E))));
  }
  __builtin_assume(__isGlobal(pointer));
  return pointer;
#else
  return pointer + Index{steps} * stride;
#endif
}

template <class E>
struct View {
  E* data;
  int row_stride;
  int col_stride;
  int rows;
  int cols;

  __device__ E& operator()(int row, int col) const {
    return data[Index{row} * row_stride + Index{col} * col_stride];
  }

  /// The part of the view from (row, col) down and to the right.
  [[nodiscard]] __device__ View from(int row, int col) const {
    return {&(*this)(row, col), row_stride, col_stride, rows - row, cols - col};
  }

  [[nodiscard]] __device__ View transposed() const { return {data, col_stride, row_stride, cols, rows}; }

  [[nodiscard]] __device__ bool column_major() const { return row_stride == 1 || row_stride == -1; }
};

/// A batch of views. The host reshapes it, and the kernel indexes it.
template <class E>
struct Views {
  E* base = nullptr;
  E* const* pointers = nullptr;
  Index stride = 0;
  Index count = 0;
  Index origin = 0;  ///< of element (0, 0), from the matrix's address
  int row_stride = 1;
  int col_stride = 0;
  int rows = 0;
  int cols = 0;

  __device__ View<E> operator[](Index i) const {
    return {(pointers != nullptr ? pointers[i] : base + i * stride) + origin, row_stride, col_stride, rows,
            cols};
  }

  [[nodiscard]] bool empty() const { return count == 0 || rows == 0 || cols == 0; }

  [[nodiscard]] Views transposed_if(bool wanted) const {
    Views result = *this;
    if (wanted) {
      std::swap(result.row_stride, result.col_stride);
      std::swap(result.rows, result.cols);
    }
    return result;
  }

  [[nodiscard]] Views rows_reversed_if(bool wanted) const {
    Views result = *this;
    if (wanted) {
      result.origin += Index{rows - 1} * row_stride;
      result.row_stride = -row_stride;
    }
    return result;
  }

  [[nodiscard]] Views cols_reversed_if(bool wanted) const {
    return transposed_if(true).rows_reversed_if(wanted).transposed_if(true);
  }

  /// Reverses rows and columns: an upper triangle becomes a lower one, and its inverse the inverse of that.
  [[nodiscard]] Views reversed_if(bool wanted) const {
    return rows_reversed_if(wanted).cols_reversed_if(wanted);
  }
};

/// Whether a kernel writes through the view is the kernel's business: constness is dropped here.
template <class T, class E = Element<std::remove_const_t<T>>>
Views<E> views_of(const Batch<T>& batch) {
  using Mutable = std::remove_const_t<T>;
  return {.base = reinterpret_cast<E*>(const_cast<Mutable*>(batch.base)),
          .pointers = reinterpret_cast<E* const*>(const_cast<Mutable* const*>(batch.pointers)),
          .stride = batch.stride,
          .count = batch.count,
          .col_stride = narrow(batch.ld),
          .rows = narrow(batch.rows),
          .cols = narrow(batch.cols)};
}

/// The stored triangle as a lower one. For the Cholesky routines no conjugate is needed: the transpose of
/// A = U^H U is U^T (U^T)^H.
template <class T>
auto lower_views(const Batch<T>& batch, Uplo uplo) {
  return views_of(batch).transposed_if(uplo == Uplo::upper);
}

}  // namespace assay::native
