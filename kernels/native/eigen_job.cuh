// What the kernels of syev take. syev.cu reduces both triangles to it.
#pragma once

#include <cstdint>

#include "kernels/native/device/view.cuh"
#include "kernels/native/eigen_tuning.hpp"

namespace assay::native {

template <class E>
struct EigenJob {
  Views<E> a;  ///< its upper triangle is stored
  Views<Real<E>> w;
  Views<E> v;
  bool want_v;
  int* info;

  /// An element of the Hermitian matrix of which `upper` is a triangle. Past the end it is 0.
  __device__ static E element(const View<E>& upper, int row, int col) {
    if (max(row, col) >= upper.rows) return {};
    const E stored = upper(min(row, col), max(row, col));
    return row == col ? from_real<E>(real_part(stored)) : conjugate_if(row > col, stored);
  }
};

/// A batch of real tridiagonal matrices in the workspace, each with room for its vectors.
template <class R>
struct Tridiagonals {
  /// The old vectors of a merge, the new ones, and the matrix that takes the old to the new.
  static constexpr int squares = 3;

  R* data;
  Index stride;
  int order;
  int ld;

  /// The eigenvectors end in square 0.
  [[nodiscard]] __device__ View<R> square(Index matrix, int which) const {
    return {diagonal(matrix) + (2 + which * order) * ld, 1, ld, order, order};
  }
  [[nodiscard]] __device__ R* diagonal(Index matrix) const { return data + matrix * stride; }
  /// Element i couples the rows i - 1 and i. Element 0 is the factor that the eigenvalues still lack.
  [[nodiscard]] __device__ R* off_diagonal(Index matrix) const { return diagonal(matrix) + ld; }
};

/// For each matrix, the workspace holds its Tridiagonals and then its reflectors. The reduction keeps
/// its triangle in place of the squares, which from order 9 on are larger.
template <class E>
struct EigenWorkspace {
  using R = Real<E>;
  static constexpr int alignment = 128;  ///< bytes

  Tridiagonals<R> tridiagonals{};
  Index reflectors_at = 0;

  EigenWorkspace(int order, void* memory) {
    const auto whole = [](Index count) {
      return ceil_div(count * Index{sizeof(R)}, alignment) * reals_per_line;
    };
    const Index ld = ceil_div(order, 8) * 8;
    reflectors_at = whole(2 * ld + Tridiagonals<R>::squares * ld * order);
    const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(memory) % alignment;
    tridiagonals = {reinterpret_cast<R*>(static_cast<char*>(memory) + skipped),
                    reflectors_at + whole(Index{order} * (order + 1) / 2 * reals_per_element), order,
                    narrow(ld)};
  }

  [[nodiscard]] Index elements(Index count) const {
    return (count * tridiagonals.stride + reals_per_line) / reals_per_element;
  }

  /// The reflector of `length` elements, followed by its tau.
  [[nodiscard]] __device__ E* reflector(Index matrix, int length) const {
    return reinterpret_cast<E*>(tridiagonals.diagonal(matrix) + reflectors_at) + length * (length + 1) / 2;
  }

 private:
  static constexpr Index reals_per_line = alignment / sizeof(R);
  static constexpr Index reals_per_element = is_complex<E> ? 2 : 1;
};

/// Solves real matrices of up to tuning::tiny_syev_order.
template <class R>
void run_tiny_syev(const EigenJob<R>& job, Stream stream);

/// Solves matrices of up to tuning::most_syev_in_lanes, with no workspace.
template <class E>
void run_small_syev(const EigenJob<E>& job, Stream stream);

/// Fills the workspace's diagonals and reflectors. `info` becomes 0, or 1 for a matrix that is not finite.
template <class E>
void run_reduction(const EigenJob<E>& job, const EigenWorkspace<E>& workspace, Stream stream);

/// Writes the eigenvalues to `w`, and sets `info` to 1 where they do not converge.
template <class R>
void run_divide_and_conquer(const Tridiagonals<R>& batch, const Views<R>& w, bool want_v, int* info,
                            Stream stream);

}  // namespace assay::native
