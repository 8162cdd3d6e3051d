// One-sided Jacobi SVD: pairs of columns of W = A are rotated until all are orthogonal. Their norms are then
// the singular values, and the same rotations have turned an identity, which lies below W, into V. A wide
// matrix is transposed first, which exchanges U and V.
//
// A block holds a matrix in shared memory, and a group of lanes a pair. Larger matrices go to blocked_svd.cu.
#include <algorithm>

#include "kernels/api/validate.hpp"
#include "kernels/native/device/jacobi.cuh"
#include "kernels/native/launch.cuh"
#include "kernels/native/native.hpp"

namespace assay::native {
namespace {

struct SvdPlan {
  int rows;  ///< of W
  int cols;
  int height;  ///< of W and what is below it
  int pitch;
  TeamShape team;
  std::size_t shared_bytes;
};

template <class R>
class Jacobi {
 public:
  __device__ Jacobi(const SvdPlan& plan, R* columns) : team_(plan.team), plan_(plan), columns_(columns) {}

  /// Every pair once. Returns whether any thread rotated.
  __device__ __forceinline__ bool sweep() {
    rotated_ = false;
    for (int sum = 1; sum <= plan_.cols && plan_.cols > 1; ++sum) {
      for (int i = team_.group; i - team_.group < plan_.cols / 2; i += team_.groups) {
        const ColumnPair pair = ColumnPair::with_sum(sum, i, plan_.cols);
        rotate(min(pair.p, pair.q), max(pair.p, pair.q), pair.exists);
      }
      __syncthreads();
    }
    return __syncthreads_or(rotated_ ? 1 : 0) != 0;
  }

 private:
  __device__ __forceinline__ void rotate(int p, int q, bool exists) {
    R* const x = columns_ + p * plan_.pitch;
    R* const y = columns_ + q * plan_.pitch;
    R xx = 0;
    R yy = 0;
    R xy = 0;
#pragma unroll 4
    for (int row = team_.lane; row < (exists ? plan_.rows : 0); row += team_.lanes) {
      xx += x[row] * x[row];
      yy += y[row] * y[row];
      xy += x[row] * y[row];
    }
    team_.sum(xx, yy, xy);
    if (!needs_rotation(xx, yy, xy, plan_.rows)) return;
    rotated_ = true;

    const auto rotation = Rotation<R>::of(xx, yy, xy);
    // The longer column goes first, which saves nearly a third of the sweeps on a graded spectrum.
    R* const x_to = yy < xx ? x : y;
    R* const y_to = yy < xx ? y : x;
#pragma unroll 4
    for (int row = team_.lane; row < plan_.height; row += team_.lanes) {
      const R old_x = x[row];
      const R old_y = y[row];
      x_to[row] = rotation(old_x, old_y);
      y_to[row] = rotation.reversed()(old_y, old_x);
    }
  }

  Team team_;
  SvdPlan plan_;
  R* columns_;
  bool rotated_ = false;
};

/// Sorts the columns by their norms, and writes S, U and V. Returns whether the norms are finite.
template <class R>
__device__ bool write_result(const GesvjArgs<R>& args, const Team& team, const SvdPlan& plan,
                             const Matrix<R>& all, R* norms, R unit) {
  for (int col = team.group; col - team.group < plan.cols; col += team.groups) {
    R squares = 0;
    for (int row = team.lane; row < plan.rows && col < plan.cols; row += team.lanes)
      squares += all(row, col) * all(row, col);
    team.sum(squares);
    if (col < plan.cols && team.lane == 0) norms[col] = sqrt(squares);
  }
  __syncthreads();
  const auto [left, right] = SingularVectors<R>(args, blockIdx.x);
  bool finite = true;
  for (int col = team.group; col < plan.cols; col += team.groups) {
    const R norm = norms[col];
    finite = finite && norm - norm == 0;
    int place = 0;
    for (int other = 0; other < plan.cols; ++other)
      place += goes_before(norms[other], other, norm, col) ? 1 : 0;
    if (team.lane == 0) args.s[blockIdx.x](place, 0) = norm / jacobi_headroom * unit;
    for (int row = team.lane; row < left.rows; row += team.lanes)
      left(row, place) = norm > 0 ? all(row, col) / norm : 0;
    for (int row = team.lane; row < right.rows; row += team.lanes)
      right(row, place) = all(plan.rows + row, col);
  }
  finite = __syncthreads_or(finite ? 0 : 1) == 0;
  if (warp_index() == 0) {
    int rank = 0;
    for (int col = lane_index(); col - lane_index() < plan.cols; col += warp_size)
      rank += __popc(__ballot_sync(all_lanes, col < plan.cols && !is_noise(norms[col])));
    if (rank < plan.cols) complete_basis(left, rank);
  }
  return finite;
}

template <class R>
__global__ void __launch_bounds__(tuning::most_team_threads) svd_kernel(GesvjArgs<R> args, SvdPlan plan) {
  const Team team(plan.team);
  R* const scratch = shared_array<R>();
  R* const norms = scratch + warp_size;
  const Matrix<R> all{norms + plan.cols, plan.height, plan.cols, plan.pitch};

  const Matrix<const R> a = args.a[blockIdx.x];
  const bool wide = a.rows < a.cols;
  R size = 0;
  team.for_each(plan.rows, plan.cols,
                [&](int row, int col) { size = fmax(size, fabs(wide ? a(col, row) : a(row, col))); });
  const R unit = binade(largest_in_block(size, scratch));
  const R inverse = 1 / unit;
  team.for_each(plan.height, plan.cols, [&](int row, int col) {
    const R identity = row - plan.rows == col ? 1 : 0;
    all(row, col) =
        row < plan.rows ? (wide ? a(col, row) : a(row, col)) * inverse * jacobi_headroom : identity;
  });
  __syncthreads();

  Jacobi<R> jacobi(plan, all.data);
  bool converged = false;
  for (int sweep = 0; sweep < tuning::most_jacobi_sweeps && !converged; ++sweep) converged = !jacobi.sweep();
  const bool finite = write_result(args, team, plan, all, norms, unit);
  if (team.thread == 0) args.info[blockIdx.x] = converged && finite ? 0 : 1;
}

template <class R>
SvdPlan make_plan(const GesvjArgs<R>& args) {
  validate(args);
  require_at_most(args.a, tuning::largest_svd);
  SvdPlan plan{};
  plan.rows = static_cast<int>(std::max(args.a.rows, args.a.cols));
  plan.cols = static_cast<int>(std::min(args.a.rows, args.a.cols));
  plan.height = plan.rows + (args.want_v || args.a.rows < args.a.cols ? plan.cols : 0);
  plan.team = team_for(plan.height, plan.cols / 2, args.a.count);
  plan.team.threads = std::max(plan.team.threads, warp_size);
  plan.pitch = shared_pitch(plan.height, plan.team.lanes);
  plan.shared_bytes = static_cast<std::size_t>(warp_size + plan.cols + plan.cols * plan.pitch) * sizeof(R);
  return plan;
}

template <class R>
bool is_blocked(const GesvjArgs<R>& args, const SvdPlan& plan) {
  if (args.a.empty() || plan.rows <= tuning::small_order_real) return false;
  return plan.cols >= tuning::least_blocked_svd || plan.shared_bytes > most_shared_bytes();
}

}  // namespace

template <class T>
Index gesvj_workspace(const GesvjArgs<T>& args) {
  return is_blocked(args, make_plan(args)) ? blocked_svd_workspace(args) : 0;
}

template <class T>
void gesvj(const GesvjArgs<T>& args, T* workspace, Stream stream) {
  const SvdPlan plan = make_plan(args);
  if (plan.rows <= tuning::small_order_real) {
    run_small_svd(args, stream);
  } else if (is_blocked(args, plan)) {
    detail::require_array(workspace, 1, "the workspace");
    run_blocked_svd(args, workspace, stream);
  } else {
    launch(svd_kernel<T>, {args.a.count, plan.team.threads, plan.shared_bytes}, stream, args, plan);
  }
}

#define ASSAY_INSTANTIATE(T)                           \
  template Index gesvj_workspace(const GesvjArgs<T>&); \
  template void gesvj(const GesvjArgs<T>&, T*, Stream);
ASSAY_FOR_REAL_PRECISIONS(ASSAY_INSTANTIATE)

}  // namespace assay::native
