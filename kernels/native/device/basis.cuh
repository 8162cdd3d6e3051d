#pragma once

#include "kernels/native/device/team.cuh"

namespace assay::native {

/// The row in which the first `cols` columns are shortest. Its unit vector lies furthest outside their span.
template <class R>
__device__ int emptiest_row(const Matrix<R>& q, int cols) {
  R least = 2;
  int best = 0;
  for (int row = lane_index(); row < q.rows; row += warp_size) {
    R squares = 0;
    for (int col = 0; col < cols; ++col) squares += q(row, col) * q(row, col);
    best = squares < least ? row : best;
    least = fmin(least, squares);
  }
  const R least_of_all = -Team({warp_size, warp_size}).largest(-least);
  return from_lane(best, __ffs(static_cast<int>(__ballot_sync(all_lanes, least == least_of_all))) - 1);
}

/// A whole warp replaces the columns of `q` from `first` on, so that all are orthonormal. Each lane keeps to
/// its own rows. The function is out of line, because few matrices need it.
template <class R>
__device__ __noinline__ void complete_basis(Matrix<R> q, int first) {
  const Team warp({warp_size, warp_size});
  const auto for_own_rows = [&](const auto& visit) {
    for (int row = warp.lane; row < q.rows; row += warp_size) visit(row);
  };
  const auto dot = [&](int a, int b) {
    R sum = 0;
    for_own_rows([&](int row) { sum += q(row, a) * q(row, b); });
    warp.sum(sum);
    return sum;
  };
  for (int col = first; col < q.cols; ++col) {
    const int start = emptiest_row(q, col);
    for_own_rows([&](int row) { q(row, col) = row == start ? 1 : 0; });
    for (int pass = 0; pass < 2; ++pass) {
      for (int other = 0; other < col; ++other) {
        const R weight = dot(other, col);
        for_own_rows([&](int row) { q(row, col) -= weight * q(row, other); });
      }
    }
    const R norm = sqrt(dot(col, col));
    for_own_rows([&](int row) { q(row, col) /= norm; });
  }
}

}  // namespace assay::native
