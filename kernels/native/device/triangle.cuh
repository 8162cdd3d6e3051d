// Factoring a small lower triangle L, and applying it to vectors.
//
// Each lane holds one vector in registers; L lies in shared memory, and every lane reads the same column at
// the same time, four floats per instruction. All loops are unrolled, so that the registers can be indexed.
#pragma once

#include <algorithm>

#include "kernels/native/device/mma.cuh"
#include "kernels/native/device/tile.cuh"

namespace assay::native {

template <class E, int N>
struct Triangle {
  TriangleTile<E, N> tile;
  /// Padded so that the next group's tile still starts in another bank.
  E inverse_diagonal[std::max(N, TriangleTile<E, N>::per_bank_row)];

  /// Calls `visit(row, L(row, col))` for the rows from `top` on, last row first.
  template <class Visit>
  __device__ __forceinline__ void column(int col, int top, const Visit& visit) const {
#pragma unroll
    for (int first = N - Pack<E>::size; first >= 0; first -= Pack<E>::size) {
      if (first + Pack<E>::size <= top) continue;
      const Pack<E> pack = *reinterpret_cast<const Pack<E>*>(&tile(first, col));
#pragma unroll
      for (int i = Pack<E>::size - 1; i >= 0; --i) {
        if (first + i >= top) visit(first + i, pack.element[i]);
      }
    }
  }

  /// Each of N lanes replaces its column, once all have stopped reading.
  __device__ __forceinline__ void write_column(int lane, const E (&x)[N]) {
    __syncwarp();
#pragma unroll
    for (int first = 0; first < N; first += Pack<E>::size) {
      Pack<E> pack;
#pragma unroll
      for (int i = 0; i < Pack<E>::size; ++i) pack.element[i] = x[first + i];
      *reinterpret_cast<Pack<E>*>(&tile(first, lane)) = pack;
    }
    __syncwarp();
  }

  /// Makes a triangle that was loaded ready for use. Its diagonal becomes 1 if `unit`, and from `order` on.
  /// Returns 0, or the 1-based index of the first zero on it.
  template <int Lanes>
  __device__ __forceinline__ int prepare(int order, bool unit, int lane) {
    bool singular = false;
    if (lane < N) {
      if (unit || lane >= order) tile(lane, lane) = from_real<E>(1);
      singular = is_zero(tile(lane, lane));
      inverse_diagonal[lane] = reciprocal(tile(lane, lane));
    }
    const int first_zero = first_vote<Lanes>(singular);
    __syncwarp();
    return first_zero;
  }

  /// Between prepare() and solve(): lifts each equation of L y = x that has a subnormal pivot.
  __device__ __forceinline__ void lift_subnormal_rows(int lane, E (&x)[N]) {
    const bool is_lifted = lane < N && is_subnormal(tile(lane, lane));
    const unsigned votes = __ballot_sync(all_lanes, static_cast<int>(is_lifted));
    if (votes == 0) return;
    if (is_lifted) {
      for (int col = 0; col <= lane; ++col) tile(lane, col) = tile(lane, col) * lift<Real<E>>;
      inverse_diagonal[lane] = reciprocal(tile(lane, lane));
    }
    __syncwarp();
#pragma unroll
    for (int k = 0; k < N; ++k) {
      if ((votes >> (lane_index() - lane + k) & 1) != 0) x[k] = x[k] * lift<Real<E>>;
    }
  }
};

/// Cholesky, right-looking. Each of Lanes lanes holds a row of a panel whose top N rows are the Hermitian
/// block; it ends with its row of the factor, and `l` with the top block's. Rows from `order` on count as the
/// identity. Returns 0, or the 1-based index of the first pivot that is not positive.
template <int Lanes, class E, int N>
__device__ __forceinline__ int factor(E (&row)[N], Triangle<E, N>& l, int order, int lane) {
  int info = 0;
#pragma unroll
  for (int k = 0; k < N; ++k) {
    const Real<E> diagonal = k < order ? real_part(row[k]) : 1;
    const Real<E> pivot = __shfl_sync(all_lanes, diagonal, k, Lanes);
    if (info == 0 && !(pivot > 0)) info = k + 1;
    const Real<E> scale = reciprocal_root(pivot);
    row[k] = (lane == k ? from_real<E>(diagonal) : row[k]) * scale;
    if (lane < N) l.tile(lane, k) = row[k];
    if (lane == k) l.inverse_diagonal[k] = from_real<E>(scale);
    __syncwarp();
    const E multiplier = -row[k];
    l.column(k, k + 1, [&](int j, E l_jk) { row[j] = multiply_add(multiplier, conjugate(l_jk), row[j]); });
  }
  return info;
}

/// factor() and solve() on the identity in one pass, which reads L once. A lane starts with its row of the
/// matrix. That is finished at the lane's own step, where its column of L^-1 begins and takes over the
/// registers. `l` is left with nothing of use.
template <class E, int N>
__device__ __forceinline__ int invert_factor(E (&x)[N], Triangle<E, N>& l, int order, int lane) {
  int info = 0;
#pragma unroll
  for (int k = 0; k < N; ++k) {
    const Real<E> pivot = __shfl_sync(all_lanes, k < order ? real_part(x[k]) : 1, k, N);
    if (info == 0 && !(pivot > 0)) info = k + 1;
    const E element = (lane == k ? from_real<E>(1) : x[k]) * reciprocal_root(pivot);
    l.tile(lane, k) = element;
    x[k] = lane <= k ? element : E{};
    __syncwarp();
    l.column(k, k + 1,
             [&](int j, E l_jk) { x[j] = multiply_add(-element, conjugate(l_jk), lane == k ? E{} : x[j]); });
  }
#pragma unroll
  for (E& element : x) element = conjugate(element);
  return info;
}

/// x = L^-1 x, by substitution. Multiplying by an inverse would be faster and is not backward stable.
template <class E, int N>
__device__ __forceinline__ void solve(const Triangle<E, N>& l, E (&x)[N]) {
#pragma unroll
  for (int k = 0; k < N; ++k) {
    x[k] = x[k] * l.inverse_diagonal[k];
    const E multiplier = -x[k];
    l.column(k, k + 1, [&](int j, E l_jk) { x[j] = multiply_add(multiplier, l_jk, x[j]); });
  }
}

/// x = L^-H x. The element that was finished last is used last, so the rows overlap.
template <class E, int N>
__device__ __forceinline__ void solve_adjoint(const Triangle<E, N>& l, E (&x)[N]) {
#pragma unroll
  for (int k = N - 1; k >= 0; --k) {
    l.column(k, k + 1, [&](int j, E l_jk) { x[k] = multiply_add(-conjugate(l_jk), x[j], x[k]); });
    x[k] = x[k] * conjugate(l.inverse_diagonal[k]);
  }
}

/// x = L^H x.
template <class E, int N>
__device__ __forceinline__ void multiply_adjoint(const Triangle<E, N>& l, E (&x)[N]) {
#pragma unroll
  for (int k = 0; k < N; ++k) {
    E sum{};
    l.column(k, k, [&](int j, E l_jk) { sum = multiply_add(conjugate(l_jk), x[j], sum); });
    x[k] = sum;
  }
}

/// L = L^T L on the tensor cores, which read each element once where multiply_adjoint() has every lane read
/// it. The tile must hold zeros above its diagonal.
template <class R>
__device__ __forceinline__ void gram(Triangle<R, warp_size>& l, int lane) {
  constexpr int blocks = warp_size / 8;
  const int g = lane / 4;
  const int t = lane % 4;
  Accumulator<R, double> sum[blocks][blocks][2]{};
#pragma unroll
  for (int k = 0; k < warp_size; k += 4) {
    Accumulator<R, double> columns[blocks];
#pragma unroll
    for (int i = 0; i < blocks; ++i) columns[i] = 8 * i <= k ? l.tile(k + t, 8 * i + g) : 0;
    mma(sum, columns, columns, k + 4, k + 4);
  }
  __syncwarp();
#pragma unroll
  for (int i = 0; i < blocks; ++i) {
#pragma unroll
    for (int col = 0; col < 2 * (i + 1); ++col)
      l.tile(8 * i + g, col / 2 * 8 + 2 * t + col % 2) = static_cast<R>(sum[i][col / 2][col % 2]);
  }
}

/// x = e_position, which is 0 for a position outside x.
template <class E, int N>
__device__ __forceinline__ void set_unit_vector(E (&x)[N], int position) {
#pragma unroll
  for (int k = 0; k < N; ++k) x[k] = from_real<E>(k == position ? 1 : 0);
}

/// Conjugating x before and after an operation applies the conjugate of L.
template <class E, int N>
__device__ __forceinline__ void conjugate_if(bool wanted, E (&x)[N]) {
#pragma unroll
  for (int k = 0; k < N; ++k) x[k] = conjugate_if(wanted, x[k]);
}

}  // namespace assay::native
