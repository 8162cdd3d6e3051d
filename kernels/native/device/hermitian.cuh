// The scalar steps of the Hermitian eigensolvers: scaling, the reflectors that make a matrix tridiagonal and
// real, and the QL iteration on the result.
#pragma once

#include <cmath>

#include "kernels/native/device/householder.cuh"
#include "kernels/native/device/quick.cuh"

namespace assay::native {

/// 1 / sqrt(x) within an ulp, for a normal x. A rotation that it normalises keeps lengths to that accuracy.
template <class R>
__device__ __forceinline__ R normaliser(R x) {
  const R root = quick_reciprocal_root(x);
  return is_single<R> ? fma(root / 2, fma(-x * root, root, R{1}), root) : root;
}

/// The larger of `size` and the sizes of x's parts. A NaN counts as infinite.
template <class E>
__device__ Real<E> larger_size(Real<E> size, E x) {
  if constexpr (is_complex<E>) {
    return larger_size(larger_size(size, x.re), x.im);
  } else {
    return fmax(size, fmin(fabs(x), static_cast<E>(INFINITY)));
  }
}

/// Brings a matrix whose largest element has `size` near 1. One that is not finite becomes 0, so that no
/// later step meets a NaN, and `unit` makes its eigenvalues NaN in the end.
template <class R>
struct Scaling {
  bool finite;
  R unit;
  R inverse;

  __device__ explicit Scaling(R size)
      : finite(size < static_cast<R>(INFINITY)),
        unit(finite ? binade(size) : static_cast<R>(NAN)),
        inverse(reciprocal_power(binade(size))) {}

  template <class E>
  __device__ E operator()(E x) const {
    return finite ? x * inverse : E{};
  }
};

/// The real part of conj(a) b.
template <class E>
__device__ Real<E> real_product(E a, E b) {
  return real_part(conjugate(a) * b);
}

/// For H = I - tau u u^H, H^H takes a column to (0, ..., 0, beta) with a real beta. u is `scale` times the
/// column, but ends in 1.
template <class E>
struct RealReflector {
  Real<E> beta;
  E tau;
  E scale;

  /// `last` ends the column, and `squares` sums the other elements.
  __device__ static RealReflector of(E last, Real<E> squares) {
    if constexpr (is_complex<E>) {
      const auto real = Reflector<Real<E>>::of(last.re, squares + last.im * last.im);
      if (real.tau == 0) return {real.beta, {}, {}};
      return {real.beta, {real.tau, -last.im / real.beta}, reciprocal(last - from_real<E>(real.beta))};
    } else {
      const auto real = Reflector<E>::of(last, squares);
      return {real.beta, real.tau, real.scale};
    }
  }

  /// Element `row` of u, for a column of `length` elements that has x there.
  [[nodiscard]] __device__ E vector(E x, int row, int length) const {
    return row < length - 1 ? x * scale : from_real<E>(row == length - 1 ? 1 : 0);
  }

  /// An element of the w for which H^H A H = A - u w^H - w u^H. `y` is that of A u, and `form` is u^H A u.
  [[nodiscard]] __device__ E partner(E u, E y, Real<E> form) const {
    return tau * y - u * (real_product(tau, tau) * form / 2);
  }
};

/// Element (i, j) of A - u w^H - w u^H.
template <class E>
__device__ __forceinline__ E reflected(E a, E u_i, E w_i, E u_j, E w_j) {
  return multiply_add(-u_i, conjugate(w_j), multiply_add(-w_i, conjugate(u_j), a));
}

/// A diagonal element of a tridiagonal matrix, and the element that couples it to the next.
template <class R>
struct alignas(2 * sizeof(R)) TridiagonalRow {
  R d;
  R e;

  /// Whether e is too large to drop from a matrix that has an element of `size`.
  [[nodiscard]] __device__ bool is_coupled(R next_d, R size) const {
    return fabs(e) > unit_roundoff<R> * fmax(size, fabs(d) + fabs(next_d));
  }
};

/// The first run of coupled rows, from a mask whose bit i couples the rows i and i + 1.
struct CoupledRows {
  int first;
  int last;

  __device__ static CoupledRows of(unsigned mask) {
    const int first = __ffs(static_cast<int>(mask)) - 1;
    return {first, __ffs(static_cast<int>(~mask & (~0U << first))) - 1};
  }
};

/// A QL sweep with Wilkinson's shift, from the last row of a block of coupled rows up to its first. The shift
/// is explicit, which leaves only a reciprocal root and two products between one rotation and the next.
template <class R>
class QlSweep {
 public:
  __device__ __forceinline__ QlSweep(TridiagonalRow<R> first, R second_d, R last_d) {
    const R half_gap = (second_d - first.d) / 2;
    const R squares = half_gap * half_gap + first.e * first.e;
    const R radius = copysign(squares * quick_reciprocal_root(squares), half_gap);
    shift_ = first.d - first.e * first.e * quick_reciprocal(half_gap + radius);
    pivot_ = last_d - shift_;
    pending_ = pivot_;
  }

  /// Rotates the next row up with the one below it, and returns the lower one, which is then final.
  __device__ __forceinline__ TridiagonalRow<R> step(TridiagonalRow<R> row) {
    const R squares = pivot_ * pivot_ + row.e * row.e;
    const R inverse = normaliser(squares);
    const R next = (pivot_ * (row.d - shift_) - cosine_ * row.e * row.e) * inverse;
    const R e = sine_ * squares * inverse;
    const R before = pending_;
    cosine_ = pivot_ * inverse;
    sine_ = row.e * inverse;
    pivot_ = next;
    pending_ = cosine_ * next;
    return {row.d + (before - pending_), e};
  }

  /// Applies the last step to a row's elements in two neighbouring vectors.
  template <class E>
  __device__ __forceinline__ void rotate(E& left, E& right) const {
    const E old = left;
    left = old * cosine_ - right * sine_;
    right = old * sine_ + right * cosine_;
  }

  /// The block's first row, after the last step.
  [[nodiscard]] __device__ TridiagonalRow<R> first_row() const { return {shift_ + pending_, sine_ * pivot_}; }

 private:
  R shift_ = 0;
  R pivot_ = 0;
  R pending_ = 0;  ///< the shifted diagonal element of the row that is rotated only once so far
  R cosine_ = 1;
  R sine_ = 0;
};

/// Whether element i goes before element j in a stable ascending sort.
template <class R>
__device__ bool precedes(R value_i, int i, R value_j, int j) {
  return i < j ? value_i <= value_j : value_i < value_j;
}

}  // namespace assay::native
