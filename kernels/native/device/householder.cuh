// Householder reflections on columns that groups of lanes share.
//
// A column is left as it was when its turn came, and stands for the reflector v = (1, scale * x below the
// diagonal). Every group derives the reflector for itself, in the pass that takes its own column's product
// with x. So a step is two passes over the columns and one barrier.
#pragma once

#include "kernels/native/device/quick.cuh"
#include "kernels/native/device/team.cuh"

namespace assay::native {

/// H = I - tau v v^T takes the column to (beta, 0, ...), as in LAPACK's larfg.
template <class R>
struct Reflector {
  R beta;
  R tau;
  R scale;

  /// `alpha` is on the diagonal and `squares` sums what lies below, in a column that was scaled to about 1. A
  /// sum so small that its terms may have underflowed is far below that column's rounding errors, and counts
  /// as 0.
  __device__ static Reflector of(R alpha, R squares) {
    constexpr R negligible = static_cast<R>(sizeof(R) == 4 ? 0x1p-90 : 0x1p-900);
    const R sum = fma(alpha, alpha, squares);
    const R inverse = quick_reciprocal_root(sum);
    R norm = sum * inverse;
    norm = fma(fma(-norm, norm, sum), inverse / 2, norm);
    const R distance = fabs(alpha) + norm;
    R tau = distance * inverse;
    tau = fma(fma(-tau, norm, distance), inverse, tau);
    const Reflector reflector{-copysign(norm, alpha), tau, quick_reciprocal(copysign(distance, alpha))};
    return squares < negligible ? Reflector{alpha, 0, 0} : reflector;
  }
};

/// What is known of each column of a panel.
template <class R>
struct Column {
  Reflector<R> reflector;
  R unit;  ///< the column was divided by this
};

/// Divides each column by a power of two near its largest element. QR commutes with that exactly.
template <class R>
__device__ __forceinline__ void equilibrate(const Team& team, const Matrix<R>& panel, Column<R>* columns,
                                            int all_cols) {
  const auto rows = static_cast<int>(panel.rows);
  for (int first = 0; first < all_cols; first += team.groups) {
    const int col = first + team.group;
    const int end = col < panel.cols ? rows : 0;
    R* const a = &panel(0, col);
    R size = 0;
    for (int row = team.lane; row < end; row += team.lanes) size = fmax(size, fabs(a[row]));
    const R unit = binade(team.largest(size));
    const R inverse = 1 / unit;
    for (int row = team.lane; row < end; row += team.lanes) a[row] *= inverse;
    if (col < panel.cols && team.lane == 0) columns[col].unit = unit;
  }
}

/// Applies the reflector of `x`, whose diagonal is in row k, to the rows from k to `rows` of column `a`. A
/// group that has no column passes rows = 0. `reflector_of(squares of x)` gives it. Returns this lane's share
/// of the squares that are left below row k.
template <class R, class Make>
__device__ __forceinline__ R reflect(const Team& team, const R* x, R* a, int k, int rows,
                                     const Make& reflector_of) {
  const int first =
      k + 1 + ((team.lane - k - 1) & (team.lanes - 1));  // a lane keeps its rows from step to step
  const bool owns_top = rows > 0 && (k & (team.lanes - 1)) == team.lane;
  R top = owns_top ? a[k] : 0;
  R product = 0;
  R squares = 0;
#pragma unroll 4
  for (int row = first; row < rows; row += team.lanes) {
    const R element = x[row];
    product += element * a[row];
    squares += element * element;
  }
  team.sum(top, product, squares);
  const Reflector<R> reflector = reflector_of(squares);
  const R weight = reflector.tau * (top + reflector.scale * product);
  if (owns_top) a[k] = top - weight;
  const R factor = weight * reflector.scale;
  R left = 0;
#pragma unroll 4
  for (int row = first; row < rows; row += team.lanes) {
    const R element = a[row] - factor * x[row];
    a[row] = element;
    left += element * element;
  }
  return left;
}

/// One step of the factorisation: column `col` of the panel, with its diagonal in row k, is applied to those
/// after it. `note(column, lane's squares below row k)` is called by whole warps, also for columns outside
/// the panel.
template <class R, class Note>
__device__ __forceinline__ void eliminate(const Team& team, const Matrix<R>& panel, Column<R>* columns,
                                          int col, int k, const Note& note) {
  const R* const x = &panel(0, col);
  const auto cols = static_cast<int>(panel.cols);
  const int warp_group = team.group - lane_index() % min(team.threads, warp_size) / team.lanes;
  // The last column has nobody to apply it, so one group goes through the motions on no rows of its own.
  for (int first = col + 1; first + warp_group < max(cols, col + 2); first += team.groups) {
    const int target = first + team.group;
    const auto rows = static_cast<int>(panel.rows);
    R own_squares = 0;
    if (col + 1 == cols) {
      for (int row = k + 1 + team.lane; row < rows; row += team.lanes) own_squares += x[row] * x[row];
      team.sum(own_squares);
    }
    const R left = reflect(team, x, &panel(0, target), k, target < cols ? rows : 0, [&](R squares) {
      const auto reflector = Reflector<R>::of(x[k], squares + own_squares);
      if (target == col + 1 && team.lane == 0) columns[col].reflector = reflector;
      return reflector;
    });
    note(target, left);
  }
  __syncthreads();
}

/// Element (row, col) of LAPACK's layout, from the panel's. `diagonal` is the row of the column's reflector;
/// for a column that has none, any row past the end.
template <class R>
__device__ R finished(R element, const Column<R>& column, int row, int diagonal) {
  if (row > diagonal) return element * column.reflector.scale;
  return (row == diagonal ? column.reflector.beta : element) * column.unit;
}

}  // namespace assay::native
