// Householder QR up to 32 x 32, in registers.
//
// A group of N lanes holds a matrix, and each lane a column, so a product with the reflector needs no
// reduction. The lane whose turn it is shows its column to the others through shared memory. Rows and columns
// beyond the matrix are zeros, which change nothing.
#include <algorithm>

#include "kernels/native/device/householder.cuh"
#include "kernels/native/device/tile.cuh"
#include "kernels/native/qr_job.cuh"

namespace assay::native {
namespace {

constexpr int small_qr_threads = tuning::independent_warps * warp_size;

/// Steps take turns with two columns, so that one may be written while the last is still read. The spare pack
/// puts the groups of a warp in different banks.
template <class R, int N>
struct Shown {
  Pack<R> column[2][N / Pack<R>::size];
  Pack<R> spare;
};

/// Gives every lane the rows from `top` on of the column of the lane that `shows`.
template <class R, int N>
__device__ __forceinline__ void broadcast(Pack<R>* packs, bool shows, int top, const R (&own)[N], R (&x)[N]) {
  constexpr int size = Pack<R>::size;
#pragma unroll
  for (int first = top - top % size; first < N; first += size) {
    Pack<R> pack;
#pragma unroll
    for (int i = 0; i < size; ++i) pack.element[i] = own[first + i];
    if (shows) packs[first / size] = pack;
  }
  __syncwarp();
#pragma unroll
  for (int first = top - top % size; first < N; first += size) {
    const Pack<R> pack = packs[first / size];
#pragma unroll
    for (int i = 0; i < size; ++i) x[first + i] = pack.element[i];
  }
}

/// Leaves the lane's column of R on and above the diagonal, and returns the reflector of what is below it.
template <class R, int N>
__device__ __forceinline__ Reflector<R> factor(R (&a)[N], Shown<R, N>& shown, int steps, int lane) {
  Reflector<R> own{};
#pragma unroll
  for (int k = 0; k < N; ++k) {
    if (k == steps) break;
    R x[N];
    broadcast(shown.column[k % 2], lane == k, k, a, x);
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
__global__ void __launch_bounds__(small_qr_threads) small_qr_kernel(QrJob<R> job, Views<R> transposed) {
  using Columns = VectorTile<R, N, N>;
  const int matrix = group_in_grid<N>();
  const int lane = lane_index() % N;
  const bool exists = matrix < job.a.count;  // a group without a matrix still takes part in the shuffles
  Columns& tile = shared_array<Columns>()[threadIdx.x / N];
  Shown<R, N>& shown = shared_array<Shown<R, N>>(small_qr_threads / N * sizeof(tile))[threadIdx.x / N];

  View<R> columns = exists ? transposed[matrix] : View<R>{};
  if (exists && job.rows != nullptr) {
    columns.rows = job.cols[matrix];
    columns.cols = job.rows[matrix];
  }
  start_load<N>(tile, columns, Part::all(), lane);
  finish_copies();
  R a[N];
  read_row(tile, lane, a);

  R size = 0;
#pragma unroll
  for (const R element : a) size = fmax(size, fabs(element));
  const R unit = binade(size);
  const R inverse = 1 / unit;
#pragma unroll
  for (R& element : a) element *= inverse;

  const int steps = min(transposed.rows, transposed.cols);
  const Reflector<R> own = factor(a, shown, steps, lane);
#pragma unroll
  for (int row = 0; row < N; ++row) a[row] *= row > lane ? own.scale : unit;
  write_row(tile, lane, a);
  store<N>(tile, columns, Part::all(), lane);
  if (exists && lane < steps && !job.tau.empty()) job.tau[matrix](lane, 0) = own.tau;
}

}  // namespace

template <class R>
void run_small_qr(const QrJob<R>& job, Stream stream) {
  with_lanes<tuning::small_order_real>(std::max(job.a.rows, job.a.cols), [&](auto lanes) {
    constexpr int n = decltype(lanes)::value;
    const Grid grid = grid_for<n>(job.a.count, sizeof(VectorTile<R, n, n>) + sizeof(Shown<R, n>));
    launch(small_qr_kernel<R, n>, grid, stream, job, views_of(job.a).transposed_if(true));
  });
}

#define ASSAY_INSTANTIATE(R) template void run_small_qr(const QrJob<R>&, Stream);
ASSAY_FOR_REAL_PRECISIONS(ASSAY_INSTANTIATE)

}  // namespace assay::native
