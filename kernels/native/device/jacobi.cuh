// The rotation that makes two columns orthogonal, and when to leave them be.
#pragma once

#include "kernels/api/routines.hpp"
#include "kernels/native/device/basis.cuh"
#include "kernels/native/device/quick.cuh"
#include "kernels/native/device/team.cuh"

namespace assay::native {

/// W is scaled so that its largest element is about this: then fourth powers stay in range, down to its
/// rounding errors.
inline constexpr int jacobi_headroom = 256;

/// A pair is orthogonal at a cosine of sqrt(rows) u, as in LAPACK. Below 4 u, rounding could keep rotations
/// going. A column below the matrix's rounding errors is noise.
template <class R>
__device__ bool needs_rotation(R xx, R yy, R xy, int rows) {
  constexpr R u = unit_roundoff<R>;
  constexpr R negligible = jacobi_headroom * u * jacobi_headroom * u;
  const bool oblique = xy * xy > u * u * static_cast<R>(max(rows, 16)) * xx * yy;
  return oblique && xx > negligible && yy > negligible;
}

/// Whether a column of this norm may have been left out of the rotations. It then gives no singular vector.
template <class R>
__device__ bool is_noise(R norm) {
  return norm <= static_cast<R>(1.01) * jacobi_headroom * unit_roundoff<R>;
}

template <class R, int N>
__device__ __forceinline__ R dot(const R (&x)[N], const R (&y)[N]) {
  R sums[2] = {};
#pragma unroll
  for (int i = 0; i < N; ++i) sums[i % 2] = fma(x[i], y[i], sums[i % 2]);
  return sums[0] + sums[1];
}

/// x - s (y + tau x) is c x - s y without the rounding of c, which is near 1 and would make the norms drift.
template <class R>
struct Rotation {
  R sine = 0;
  R tau = 0;

  /// The smaller of the two angles, from the cosine and sine of twice it. The longer column stays the longer.
  __device__ static Rotation of(R xx, R yy, R xy) {
    const R difference = yy - xx;
    const R radius_squared = difference * difference + 4 * xy * xy;  // only a float can be subnormal here
    const R inverse_radius =
        is_single<R> ? reciprocal_root(radius_squared) : quick_reciprocal_root(radius_squared);
    const R cosine_squared = (1 + fabs(difference) * inverse_radius) / 2;
    const R inverse_cosine = quick_reciprocal_root(cosine_squared);
    const R sine = (difference < 0 ? -xy : xy) * inverse_radius * inverse_cosine;
    return {sine, sine * quick_reciprocal(1 + cosine_squared * inverse_cosine)};
  }

  /// of() or the identity, without a branch.
  __device__ static Rotation of_if(bool wanted, R xx, R yy, R xy) {
    const Rotation rotation = of(xx, yy, xy);
    return {wanted ? rotation.sine : 0, wanted ? rotation.tau : 0};
  }

  /// An element of the new x. With reversed() and the arguments exchanged, of the new y.
  [[nodiscard]] __device__ R operator()(R x, R y) const { return fma(-sine, fma(tau, x, y), x); }
  [[nodiscard]] __device__ Rotation reversed() const { return {-sine, -tau}; }
};

/// A sweep over `count` columns takes the sums of their indices, modulo `count`, from 1 to `count`. The up to
/// count / 2 pairs with one sum are disjoint, and this order is as good as going row by row.
struct ColumnPair {
  int p;
  int q;
  bool exists;

  __device__ static ColumnPair with_sum(int sum, int i, int count) {
    const int p = (sum - 1) / 2 - i;
    const int q = sum / 2 + 1 + i;
    return {p < 0 ? p + count : p, q >= count ? q - count : q, i < (count - 1 + sum % 2) / 2};
  }
};

/// The order of the columns: by descending norm, and then as they stand.
template <class R>
__device__ bool goes_before(R norm, int col, R other_norm, int other_col) {
  return norm > other_norm || (norm == other_norm && col < other_col);
}

/// Where the columns of W and of the rotations' product go: a wide matrix was transposed.
template <class R>
struct SingularVectors {
  Matrix<R> left;
  Matrix<R> right;

  __device__ SingularVectors(const GesvjArgs<R>& args, Index matrix) {
    const Matrix<R> v = args.want_v ? args.v[matrix] : Matrix<R>{};
    const bool wide = args.a.rows < args.a.cols;
    left = wide ? v : args.u[matrix];
    right = wide ? args.u[matrix] : v;
  }
};

/// Up to tuning::small_order_real rows and columns.
template <class R>
void run_small_svd(const GesvjArgs<R>& args, Stream stream);

/// For a batch that is not empty.
template <class R>
Index blocked_svd_workspace(const GesvjArgs<R>& args);
template <class R>
void run_blocked_svd(const GesvjArgs<R>& args, R* workspace, Stream stream);

}  // namespace assay::native
