// Forms Q from its reflectors, by applying them to the identity with the last one first.
#include <algorithm>

#include "kernels/native/device/triangle.cuh"
#include "kernels/native/jobs.cuh"
#include "kernels/native/native.hpp"
#include "kernels/native/qr_job.cuh"

namespace assay::native {
namespace {

/// A group of N lanes holds the reflectors in shared memory, and each lane a column of Q.
template <class R, int N>
__global__ void __launch_bounds__(tuning::independent_warps* warp_size)
    small_orgqr_kernel(Views<R> batch, Batch<const R> taus) {
  const int matrix = group_in_grid<N>();
  const int lane = lane_index() % N;
  const bool exists = matrix < batch.count;  // a group without a matrix still takes part in the shuffles
  const auto steps = static_cast<int>(taus.rows);
  auto& vectors = shared_array<Triangle<R, N>>()[threadIdx.x / N];
  const View<R> a = exists ? batch[matrix] : View<R>{};
  start_load<N>(vectors.tile, {a.data, 1, a.col_stride, a.rows, steps}, Part::lower(true), lane);
  const R own_tau = exists && lane < steps ? taus[matrix](lane, 0) : 0;
  finish_copies();
  vectors.tile(lane, lane) = 1;
  __syncwarp();

  R q[N];
  set_unit_vector(q, lane);
  for (int k = steps - 1; k >= 0; --k) {
    R products[2] = {};
    vectors.column(k, 0, [&](int row, R v) { products[row % 2] += v * q[row]; });
    const R weight = from_lane(own_tau, k, N) * (products[0] + products[1]);
    vectors.column(k, 0, [&](int row, R v) { q[row] -= weight * v; });
  }
  vectors.write_column(lane, q);
  store<N>(vectors.tile, a, Part::all(), lane);
}

/// A warp per column of `a`, which becomes that of the identity. Its reflector, if it has one, moves to
/// `kept`.
template <class R>
__global__ void move_reflectors_kernel(Batch<R> a, Batch<R> kept) {
  const Index column = thread_in_grid() / warp_size;
  const Index matrix = column / a.cols;
  if (matrix >= a.count) return;
  const Index col = column - matrix * a.cols;
  for (Index row = lane_index(); row < a.rows; row += warp_size) {
    if (col < kept.cols && row > col) kept[matrix](row, col) = a[matrix](row, col);
    a[matrix](row, col) = row == col ? 1 : 0;
  }
}

}  // namespace

template <class T>
Index orgqr_workspace(const OrgqrArgs<T>& args) {
  validate(args);
  return args.a.rows <= tuning::small_order_real ? 0 : args.a.count * args.a.rows * args.tau.rows;
}

template <class T>
void orgqr(const OrgqrArgs<T>& args, T* workspace, Stream stream) {
  T* const room = checked_workspace(workspace, orgqr_workspace(args));
  const Batch<T>& a = args.a;
  if (a.empty()) return;
  if (a.rows <= tuning::small_order_real) {
    return with_lanes<tuning::small_order_real>(a.rows, [&](auto lanes) {
      constexpr int n = decltype(lanes)::value;
      launch(small_orgqr_kernel<T, n>, grid_for<n>(a.count, sizeof(Triangle<T, n>)), stream, views_of(a),
             args.tau);
    });
  }
  const Batch<const T>& given = args.tau;
  const Batch<T> kept{narrow(a.rows), given.rows, a.rows, a.count, room, a.rows * given.rows};
  constexpr int threads = tuning::elementwise_threads;
  launch(move_reflectors_kernel<T>, {ceil_div(a.count * a.cols * warp_size, threads), threads}, stream, a,
         kept);
  // A job's tau can be written, but applying its reflectors only reads it.
  const Batch<T> tau{given.rows,
                     1,
                     given.ld,
                     given.count,
                     const_cast<T*>(given.base),
                     given.stride,
                     const_cast<T* const*>(given.pointers)};
  run_times_q<T>({kept, tau}, a, stream);
}

#define ASSAY_INSTANTIATE(T)                           \
  template Index orgqr_workspace(const OrgqrArgs<T>&); \
  template void orgqr(const OrgqrArgs<T>&, T*, Stream);
ASSAY_FOR_REAL_PRECISIONS(ASSAY_INSTANTIATE)

}  // namespace assay::native
