// One-sided Jacobi SVD up to 32 x 32, in registers. svd.cu describes the method.
//
// A group of N lanes holds a matrix, and each lane a column of W and the one of V below it. In a step, a lane
// reads its partner's columns by shuffles; both derive the same rotation, and each updates its own. So there
// is no reduction and no barrier. Where the longer column is to go first, the two exchange their ranks and
// not their data.
#include <algorithm>

#include "kernels/native/device/jacobi.cuh"

namespace assay::native {
namespace {

constexpr int small_svd_threads = tuning::independent_warps * warp_size;

template <class R, int N>
class Columns {
 public:
  __device__ Columns(int rows, int cols, bool with_v) : rows_(rows), cols_(cols), with_v_(with_v) {}

  /// Returns the power of two by which the matrix was divided. A group without a matrix passes an empty one.
  __device__ __forceinline__ R load(Matrix<const R> a) {
    const bool wide = a.rows < a.cols;
    const bool exists = lane_ < min(a.rows, a.cols);
    R size = 0;
#pragma unroll
    for (int row = 0; row < N; ++row) {
      w_[row] = exists && row < rows_ ? (wide ? a(lane_, row) : a(row, lane_)) : 0;
      v_[row] = row == lane_ ? 1 : 0;
      size = fmax(size, fabs(w_[row]));
    }
    const R unit = binade(Team({N, N}).largest(size));
    const R inverse = 1 / unit;
#pragma unroll
    for (R& element : w_) element = element * inverse * jacobi_headroom;
    return unit;
  }

  /// Rotates the pairs in the order of their ranks' sums, until a sweep's worth of steps has found none to
  /// rotate. Returns whether this lane's column came to rest.
  __device__ __forceinline__ bool orthogonalise() {
    int quiet_steps = 0;
#pragma unroll 1
    for (int sum = 1; quiet_steps < cols_ && steps_ < tuning::most_jacobi_sweeps * cols_;
         sum = sum == cols_ ? 1 : sum + 1) {
      ++steps_;
      const int other = sum - rank_;
      const bool rotated =
          step(rank_ >= cols_ ? rank_ : other + (other < 0 ? cols_ : 0) - (other >= cols_ ? cols_ : 0));
      quiet_steps = rotated ? 0 : quiet_steps + 1;
    }
    return steps_ - last_rotation_ >= cols_;
  }

  /// Writes S, U and V in descending order, if `exists`. Returns this lane's norm, or 1 if it has no column.
  __device__ __forceinline__ R store(const GesvjArgs<R>& args, Index matrix, bool exists, R unit) const {
    const R norm = sqrt(dot(w_, w_));
    int place = 0;
    for (int other = 0; other < cols_; ++other)
      place += goes_before(from_lane(norm, other, N), other, norm, lane_) ? 1 : 0;
    if (!exists || lane_ >= cols_) return 1;
    args.s[matrix](place, 0) = norm / jacobi_headroom * unit;
    const auto [left, right] = SingularVectors<R>(args, matrix);
    const R inverse = norm > 0 ? 1 / norm : 0;
#pragma unroll
    for (int row = 0; row < N; ++row) {
      if (row < left.rows) left(row, place) = w_[row] * inverse;
      if (row < right.rows) right(row, place) = v_[row];
    }
    return norm;
  }

 private:
  /// Returns whether any lane of the warp rotated.
  __device__ __forceinline__ bool step(int other_rank) {
    const int partner = from_lane(holder_, other_rank, N);
    R other[N];
#pragma unroll
    for (int row = 0; row < N; ++row) other[row] = from_lane(w_[row], partner, N);
    const R own_squares = dot(w_, w_);
    const R other_squares = from_lane(own_squares, partner, N);
    const R xy = dot(w_, other);
    const bool first = rank_ < other_rank;
    const R xx = first ? own_squares : other_squares;
    const R yy = first ? other_squares : own_squares;
    const bool rotates = needs_rotation(xx, yy, xy, rows_) && partner != lane_;
    if (__any_sync(all_lanes, static_cast<int>(rotates)) == 0) return false;

    const bool exchanges = rotates && !(yy < xx);
    rank_ = exchanges ? other_rank : rank_;
    holder_ = from_lane(exchanges ? partner : lane_, holder_, N);
    // The shuffles of V fill the wait for the rotation, but only where no branch lies between them.
    const auto rotate_w = [&] {
      const auto rotation = Rotation<R>::of_if(rotates, xx, yy, first ? xy : -xy);
#pragma unroll
      for (int row = 0; row < N; ++row) w_[row] = rotation(w_[row], other[row]);
      return rotation;
    };
    if (with_v_) {
      R other_v[N];
#pragma unroll
      for (int row = 0; row < N; ++row) other_v[row] = from_lane(v_[row], partner, N);
      const Rotation<R> rotation = rotate_w();
#pragma unroll
      for (int row = 0; row < N; ++row) v_[row] = rotation(v_[row], other_v[row]);
    } else {
      rotate_w();
    }
    if (rotates) last_rotation_ = steps_;
    return true;
  }

  int rows_;
  int cols_;
  bool with_v_;
  int lane_ = lane_index() % N;
  int rank_ = lane_;    ///< of this lane's column in the order of the sweep
  int holder_ = lane_;  ///< the lane whose rank is this lane's number
  int steps_ = 0;
  int last_rotation_ = 0;  ///< the step in which this lane last rotated
  R w_[N]{};
  R v_[N]{};
};

/// Without the 1, the compiler saves registers by making each shuffle wait for the one before.
template <class R, int N>
__global__ void __launch_bounds__(small_svd_threads, 1) small_svd_kernel(GesvjArgs<R> args) {
  const int matrix = group_in_grid<N>();
  const bool exists = matrix < args.a.count;  // a group without a matrix still takes part in the shuffles
  const auto rows = static_cast<int>(args.a.rows);
  const auto cols = static_cast<int>(args.a.cols);
  Columns<R, N> columns(max(rows, cols), min(rows, cols), args.want_v || rows < cols);
  const R unit = columns.load(exists ? args.a[matrix] : Matrix<const R>{});

  const bool converged = columns.orthogonalise();
  const R norm = columns.store(args, matrix, exists, unit);
  const bool finite = norm - norm == 0;
  const unsigned faults = __ballot_sync(all_lanes, !converged || !finite) >> lane_index();
  if (exists && lane_index() % N == 0)
    args.info[matrix] = (faults & all_lanes >> (warp_size - N)) != 0 ? 1 : 0;

  // The warp completes the singular vectors of its rank-deficient matrices, one matrix at a time.
  const unsigned noisy = __ballot_sync(all_lanes, is_noise(norm));
  for (int first_lane = 0; noisy != 0 && first_lane < warp_size; first_lane += N) {
    const int missing = __popc(noisy >> first_lane & all_lanes >> (warp_size - N));
    __syncwarp();
    if (missing > 0)
      complete_basis(SingularVectors<R>(args, from_lane(matrix, first_lane)).left, min(rows, cols) - missing);
  }
}

}  // namespace

template <class R>
void run_small_svd(const GesvjArgs<R>& args, Stream stream) {
  with_lanes<tuning::small_order_real>(std::max(args.a.rows, args.a.cols), [&](auto lanes) {
    constexpr int n = decltype(lanes)::value;
    launch(small_svd_kernel<R, n>, grid_for<n>(args.a.count), stream, args);
  });
}

#define ASSAY_INSTANTIATE(R) template void run_small_svd(const GesvjArgs<R>&, Stream);
ASSAY_FOR_REAL_PRECISIONS(ASSAY_INSTANTIATE)

}  // namespace assay::native
