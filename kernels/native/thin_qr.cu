// Householder QR of up to 8 columns, in registers.
//
// A team of threads holds a matrix, and each thread a few of its rows. A step takes one reduction, for the
// column's products with itself and with those after it. Rows and columns beyond the matrix are zeros, which
// change nothing.
#include <algorithm>
#include <bit>

#include "kernels/native/device/householder.cuh"
#include "kernels/native/qr_job.cuh"

namespace assay::native {
namespace {

/// Turns column k into its reflector and applies that to the columns after it. Returns its tau.
template <class R, int Rows, int Cols>
__device__ __forceinline__ R eliminate_column(R (&a)[Cols][Rows], int k, int thread, int team) {
  R below[Rows];
#pragma unroll
  for (int i = 0; i < Rows; ++i) below[i] = i > 0 || thread > k ? a[k][i] : 0;
  R sums[2 * Cols]{};  // for each column, its element in row k and its product with `below`
#pragma unroll
  for (int col = k; col < Cols; ++col) {
    if (thread == k) sums[2 * col] = a[col][0];
#pragma unroll
    for (int i = 0; i < Rows; ++i) sums[2 * col + 1] += below[i] * a[col][i];
  }
  across_team<true>(sums, 2 * k, team, shared_array<R>(), [](R x, R y) { return x + y; });
  const auto reflector = Reflector<R>::of(sums[2 * k], sums[2 * k + 1]);
#pragma unroll
  for (int col = k + 1; col < Cols; ++col) {
    const R weight = reflector.tau * (sums[2 * col] + reflector.scale * sums[2 * col + 1]);
#pragma unroll
    for (int i = 0; i < Rows; ++i) a[col][i] -= weight * reflector.scale * below[i];
    if (thread == k) a[col][0] -= weight;
  }
#pragma unroll
  for (int i = 0; i < Rows; ++i) {
    if (i > 0 || thread > k) a[k][i] *= reflector.scale;
  }
  if (thread == k) a[k][0] = reflector.beta;
  return reflector.tau;
}

/// Thread t of a team has the rows t, t + team and so on. A team has a thread for each diagonal element.
template <class R, int Rows, int Cols>
__global__ void __launch_bounds__(tuning::largest_qr / Rows) thin_qr_kernel(QrJob<R> job, int team) {
  const int thread = static_cast<int>(threadIdx.x) % team;
  const Index matrix = Index{blockIdx.x} * (blockDim.x / team) + threadIdx.x / team;
  const bool exists = matrix < job.a.count;  // a team without a matrix still takes part in the shuffles
  const Matrix<R> stored = job.a[exists ? matrix : 0];
  const int rows = exists ? job.rows_of(matrix) : 0;
  const int cols = exists ? job.cols_of(matrix) : 0;

  R a[Cols][Rows];
  const auto for_each = [&](const auto& visit) {
#pragma unroll
    for (int col = 0; col < Cols; ++col) {
#pragma unroll
      for (int i = 0; i < Rows; ++i) visit(a[col][i], thread + i * team, col);
    }
  };
  R units[Cols]{};
  for_each([&](R& element, int row, int col) { element = row < rows && col < cols ? stored(row, col) : 0; });
  for_each([&](R element, int, int col) { units[col] = fmax(units[col], fabs(element)); });
  across_team<true>(units, 0, team, shared_array<R>(), [](R x, R y) { return fmax(x, y); });
#pragma unroll
  for (R& unit : units) unit = binade(unit);
  for_each([&](R& element, int, int col) { element *= 1 / units[col]; });

  R tau = 0;
#pragma unroll
  for (int k = 0; k < Cols; ++k) {
    if (k == min(job.a.rows, job.a.cols)) break;
    const R step_tau = eliminate_column(a, k, thread, team);
    if (thread == k) tau = step_tau;
  }

  for_each([&](R element, int row, int col) {
    if (row < rows && col < cols) stored(row, col) = row > col ? element : element * units[col];
  });
  if (thread < min(rows, cols) && !job.tau.empty()) job.tau[matrix](thread, 0) = tau;
}

template <int Rows, int Cols, class R>
void launch_thin_qr(const QrJob<R>& job, Stream stream) {
  const Index least = std::max(ceil_div(job.a.rows, Rows), std::min(job.a.rows, job.a.cols));
  const auto team = static_cast<int>(least <= warp_size ? std::bit_ceil(static_cast<unsigned>(least))
                                                        : ceil_div(least, warp_size) * warp_size);
  const int threads = team > warp_size ? team : tuning::independent_warps * warp_size;
  launch(thin_qr_kernel<R, Rows, Cols>,
         {ceil_div(job.a.count, threads / team), threads, threads / warp_size * sizeof(R[2 * Cols])}, stream,
         job, team);
}

/// On a full card the reductions count, so a thread takes more rows if it has the registers.
template <int Cols, class R>
void choose_thin_qr(const QrJob<R>& job, Stream stream) {
  if constexpr (Cols > 1) {
    if (job.a.cols <= Cols / 2) return choose_thin_qr<Cols / 2>(job, stream);
  }
  constexpr int rows = tuning::rows_per_lane_when_empty;
  if constexpr (Cols <= 2) {
    if (qr_fills_card(job.a) && job.a.rows > warp_size) return launch_thin_qr<2 * rows, Cols>(job, stream);
  }
  launch_thin_qr<rows, Cols>(job, stream);
}

}  // namespace

template <class R>
void run_thin_qr(const QrJob<R>& job, Stream stream) {
  choose_thin_qr<tuning::most_thin_qr_cols>(job, stream);
}

#define ASSAY_INSTANTIATE(R) template void run_thin_qr(const QrJob<R>&, Stream);
ASSAY_FOR_REAL_PRECISIONS(ASSAY_INSTANTIATE)

}  // namespace assay::native
