// Householder QR up to 32 x 32, in registers.
//
// A group of N lanes holds a matrix, and each lane a column, so a product with the reflector needs no
// reduction. The lane whose turn it is shows its column to the others by shuffles. Rows and columns
// beyond the matrix are zeros, which change nothing.
#include <algorithm>
#include <cstdint>

#include "kernels/native/device/householder.cuh"
#include "kernels/native/device/triangle.cuh"
#include "kernels/native/qr_job.cuh"

namespace assay::native {
namespace {

constexpr int small_qr_threads = tuning::independent_warps * warp_size;

/// Whether a column-major view can move 16 bytes at a time. Then even the smallest matrices move in whole
/// lines.
template <class R>
__device__ bool has_whole_packs(const View<R>& view) {
  return reinterpret_cast<std::uintptr_t>(view.data) % sizeof(Pack<R>) == 0 &&
         (view.rows | view.col_stride) % Pack<R>::size == 0;
}

template <class R>
__device__ View<Pack<R>> as_packs(const View<R>& view) {
  constexpr int size = Pack<R>::size;
  return {reinterpret_cast<Pack<R>*>(view.data), 1, view.col_stride / size, view.rows / size, view.cols};
}

template <class R, int N, int Pitch>
__device__ auto& as_packs(Tile<R, N, N, Pitch>& tile) {
  return reinterpret_cast<Tile<Pack<R>, N / Pack<R>::size, N, Pitch / Pack<R>::size>&>(tile);
}

/// Leaves the lane's column of R on and above the diagonal, and returns the reflector of what is below it.
template <class R, int N>
__device__ __forceinline__ Reflector<R> factor(R (&a)[N], int steps, int lane) {
  Reflector<R> own{};
#pragma unroll
  for (int k = 0; k < N - 1; ++k) {  // the last column has nothing below its diagonal
    if (k == steps) break;
    R x[N];
#pragma unroll
    for (int i = k; i < N; ++i) x[i] = from_lane(a[i], k, N);
    R products[2] = {};
#pragma unroll
    for (int i = k + 1; i < N; ++i) products[i % 2] += x[i] * a[i];
    const R product = products[0] + products[1];
    const auto reflector = Reflector<R>::of(x[k], from_lane(product, k, N));
    if (lane == k) own = reflector;
    const R weight = lane > k ? reflector.tau * (a[k] + reflector.scale * product) : 0;
    a[k] = lane == k ? reflector.beta : a[k] - weight;
    const R multiplier = weight * reflector.scale;
#pragma unroll
    for (int i = k + 1; i < N; ++i) a[i] -= multiplier * x[i];
  }
  return own;
}

template <class R, int N>
__global__ void __launch_bounds__(small_qr_threads) small_qr_kernel(QrJob<R> job) {
  const int matrix = group_in_grid<N>();
  const int lane = lane_index() % N;
  const bool exists = matrix < job.a.count;  // a group without a matrix still takes part in the shuffles
  Triangle<R, N>& staged = shared_array<Triangle<R, N>>()[threadIdx.x / N];
  const View<R> view = job.view_of(matrix);
  const bool in_packs = __all_sync(all_lanes, static_cast<int>(has_whole_packs(view))) != 0;
  if (in_packs) {
    start_load<N>(as_packs(staged.tile), as_packs(view), Part::all(), lane);
  } else {
    start_load<N>(staged.tile, view, Part::all(), lane);
  }
  finish_copies();
  R a[N];
  staged.column(lane, 0, [&](int row, R element) { a[row] = element; });

  R size = 0;
#pragma unroll
  for (const R element : a) size = fmax(size, fabs(element));
  const R unit = binade(size);
  const R inverse = reciprocal_power(unit);
#pragma unroll
  for (R& element : a) element *= inverse;

  const int steps = min(static_cast<int>(job.a.rows), static_cast<int>(job.a.cols));
  const Reflector<R> own = factor(a, steps, lane);
#pragma unroll
  for (int row = 0; row < N; ++row) a[row] *= row > lane ? own.scale : unit;
  staged.write_column(lane, a);
  if (in_packs) {
    store<N>(as_packs(staged.tile), as_packs(view), Part::all(), lane);
  } else {
    store<N>(staged.tile, view, Part::all(), lane);
  }
  if (exists && lane < steps && !job.tau.empty()) job.tau[matrix](lane, 0) = own.tau;
}

}  // namespace

template <class R>
void run_small_qr(const QrJob<R>& job, Stream stream) {
  with_lanes<tuning::small_order_real>(std::max(job.a.rows, job.a.cols), [&](auto lanes) {
    constexpr int n = decltype(lanes)::value;
    launch(small_qr_kernel<R, n>, grid_for<n>(job.a.count, sizeof(Triangle<R, n>)), stream, job);
  });
}

#define ASSAY_INSTANTIATE(R) template void run_small_qr(const QrJob<R>&, Stream);
ASSAY_FOR_REAL_PRECISIONS(ASSAY_INSTANTIATE)

}  // namespace assay::native
