// Factoring a small lower triangle L, and applying it to vectors.
//
// Each lane holds one vector in registers; L lies in shared memory, and every lane reads the same column at
// the same time, four floats per instruction. All loops are unrolled, so that the registers can be indexed.
#pragma once

#include <algorithm>

#include "kernels/native/device/tile.cuh"

namespace assay::native {

template <class E, int N>
struct Triangle {
  TriangleTile<E, N> tile;
  E inverse_diagonal[std::max(N,
                              TriangleTile<E, N>::per_bank_row)];  ///< long enough to keep the tile's banks

  /// Calls `visit(row, L(row, col))` for the rows below the diagonal.
  template <class Visit>
  __device__ __forceinline__ void below_diagonal(int col, const Visit& visit) const {
#pragma unroll
    for (int first = 0; first < N; first += Pack<E>::size) {
      if (first + Pack<E>::size - 1 <= col) continue;
      const Pack<E> pack = *reinterpret_cast<const Pack<E>*>(&tile(first, col));
#pragma unroll
      for (int i = 0; i < Pack<E>::size; ++i) {
        if (first + i > col) visit(first + i, pack.element[i]);
      }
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
    l.below_diagonal(k, [&](int j, E l_jk) { row[j] = multiply_add(multiplier, conjugate(l_jk), row[j]); });
  }
  return info;
}

/// x = L^-1 x, by substitution. Multiplying by an inverse would be faster and is not backward stable.
template <class E, int N>
__device__ __forceinline__ void solve(const Triangle<E, N>& l, E (&x)[N]) {
#pragma unroll
  for (int k = 0; k < N; ++k) {
    x[k] = x[k] * l.inverse_diagonal[k];
    const E multiplier = -x[k];
    l.below_diagonal(k, [&](int j, E l_jk) { x[j] = multiply_add(multiplier, l_jk, x[j]); });
  }
}

/// Conjugating x before and after an operation applies the conjugate of L.
template <class E, int N>
__device__ __forceinline__ void conjugate_if(bool wanted, E (&x)[N]) {
#pragma unroll
  for (int k = 0; k < N; ++k) x[k] = conjugate_if(wanted, x[k]);
}

}  // namespace assay::native
