// One-sided Jacobi up to order 64, in registers. It takes the place of block_jacobi.cu, whose inner sweeps in
// shared memory are most of its time where the columns are this short.
//
// A block holds a matrix, each warp some of its rows, and each lane a pair of columns. The columns stand in a
// line. Steps take the pairs that start at even and at odd places in turn, and the two columns of a pair
// exchange their places. So a lane passes on one column in a step, and n steps in a row pair all n columns.
//
// A column goes through hundreds of rotations. So it is held in double precision where that is fast.
#include "kernels/native/block_jacobi.cuh"
#include "kernels/native/device/jacobi.cuh"

namespace assay::native {
namespace {

constexpr int lane_jacobi_rows = tuning::most_lane_jacobi_order / tuning::lane_jacobi_warps;
constexpr int lane_jacobi_threads = tuning::lane_jacobi_warps * warp_size;

/// Each warp's share of each pair's products.
template <class A>
struct PairProducts {
  A shares[3][tuning::lane_jacobi_warps][warp_size];

  /// All warps add in the same order, and so come to the same rotation.
  __device__ __forceinline__ void sum(A (&products)[3]) {
#pragma unroll
    for (int i = 0; i < 3; ++i) shares[i][warp_index()][lane_index()] = products[i];
    __syncthreads();
#pragma unroll
    for (int i = 0; i < 3; ++i) {
      products[i] = shares[i][0][lane_index()];
#pragma unroll
      for (int warp = 1; warp < tuning::lane_jacobi_warps; ++warp)
        products[i] += shares[i][warp][lane_index()];
    }
  }
};

/// Whose column a lane gets after a step. The lanes beyond the last pair keep their zeros.
__device__ int source_lane(int lane, int pairs, bool odd) {
  if (lane >= pairs) return lane;
  if (odd) return (lane == 0 ? pairs : lane) - 1;
  return lane + 1 == pairs ? 0 : lane + 1;
}

template <class R, class A>
__global__ void __launch_bounds__(lane_jacobi_threads, tuning::lane_jacobi_blocks_per_multiprocessor)
    lane_jacobi_kernel(BlockJacobiJob<R> job) {
  const auto order = static_cast<int>(job.w.rows);
  const int pairs = order / 2;
  const int lane = lane_index();
  const int top = warp_index() * lane_jacobi_rows;
  const int rows = lane < pairs ? order - top : 0;
  const auto column = [&](int of_pair) {
    return job.w.base + blockIdx.x * job.w.stride + (2 * lane + of_pair) * order + top;
  };
  const Tolerance<A> tolerance(order, job.mean_squares[blockIdx.x]);

  A kept[lane_jacobi_rows];    // at the place 2 lane + 1
  A passed[lane_jacobi_rows];  // at the place before that in even steps, and after it in odd ones
#pragma unroll
  for (int row = 0; row < lane_jacobi_rows; ++row) {
    passed[row] = row < rows ? column(0)[row] : 0;
    kept[row] = row < rows ? column(1)[row] : 0;
  }

  int quiet_steps = 0;
  const auto step = [&](bool odd) {
    A products[3] = {dot(kept, kept), dot(passed, passed), dot(kept, passed)};
    shared_array<PairProducts<A>>()[odd ? 1 : 0].sum(products);  // with two, a step needs only one barrier
    const auto [xx, yy, xy] = products;
    const bool is_needed = tolerance.is_exceeded(xx, yy, xy);
    quiet_steps = __any_sync(all_lanes, static_cast<int>(is_needed)) != 0 ? 0 : quiet_steps + 1;
    // A rotation takes no longer than a rest, so the pairs that are near the tolerance get one too.
    const auto rotation = Rotation<A>::of_if(tolerance.halved().is_exceeded(xx, yy, xy), xx, yy, xy);

    const bool has_ends = odd && lane == pairs - 1;  // the line's last column and its first, which stay there
    const int source = source_lane(lane, pairs, odd);
#pragma unroll
    for (int row = 0; row < lane_jacobi_rows; ++row) {
      const A x = rotation(kept[row], passed[row]);
      const A y = rotation.reversed()(passed[row], kept[row]);
      kept[row] = has_ends ? x : y;
      passed[row] = from_lane(has_ends ? y : x, source);
    }
  };
  for (int steps = 0; quiet_steps < order && steps < tuning::most_jacobi_sweeps * order; steps += 2) {
    step(false);
    step(true);
  }

#pragma unroll
  for (int row = 0; row < lane_jacobi_rows; ++row) {
    if (row >= rows) continue;
    column(0)[row] = static_cast<R>(passed[row]);
    column(1)[row] = static_cast<R>(kept[row]);
  }
  if (threadIdx.x == 0) job.progress[blockIdx.x].converged = quiet_steps >= order ? 1 : 0;
}

}  // namespace

template <class R>
void run_lane_jacobi(const BlockJacobiJob<R>& job, Stream stream) {
  with_sums<R>([&](auto sum) {
    using A = decltype(sum);
    launch(lane_jacobi_kernel<R, A>, {job.w.count, lane_jacobi_threads, 2 * sizeof(PairProducts<A>)}, stream,
           job);
  });
}

#define ASSAY_INSTANTIATE(R) template void run_lane_jacobi(const BlockJacobiJob<R>&, Stream);
ASSAY_FOR_REAL_PRECISIONS(ASSAY_INSTANTIATE)

}  // namespace assay::native
