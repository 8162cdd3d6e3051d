// The SVD of large matrices. M is A, or its transpose if A is wide.
//
// 1. M = Q R. The columns of W = R^T are nearly orthogonal where M's spectrum is graded, which halves the
//    sweeps; and W is square however tall M is.
// 2. Block Jacobi rotates them until they are orthogonal. W W^T stays M^T M, so their norms are the singular
//    values and their directions the right vectors. The rotations are not kept, which halves a sweep.
// 3. V is the Q of W's columns, longest first, and U that of M V. Both Rs are diagonal but for rounding
//    errors of M's size. So U and V are orthonormal whatever the rank.
#include <algorithm>
#include <cstdint>

#include "kernels/native/block_jacobi.cuh"
#include "kernels/native/device/jacobi.cuh"
#include "kernels/native/native.hpp"
#include "kernels/native/qr_job.cuh"

namespace assay::native {
namespace {

constexpr TeamShape whole_block{tuning::most_team_threads, warp_size};

/// The parts of the workspace. From an address of 0 it gives their size.
template <class R>
struct SvdWork {
  Batch<R> m;
  QrJob<R> qr;  ///< of M, then of W, then of M V
  BlockJacobiJob<R> jacobi{};
  R* units;  ///< what each matrix was divided by
  std::uintptr_t end;

  SvdWork(const Batch<const R>& a, R* workspace) : end(reinterpret_cast<std::uintptr_t>(workspace)) {
    constexpr Index band = BlockJacobiJob<R>::band;
    const Index rows = std::max(a.rows, a.cols);
    const Index cols = std::min(a.rows, a.cols);
    const Index padded = std::max<Index>(2, ceil_div(cols, band)) * band;
    const auto packed = [&](Index height, Index width) {
      return Batch<R>{height, width, height, a.count, take<R>(a.count * height * width), height * width};
    };
    m = packed(rows, cols);
    qr = {packed(rows, cols), packed(cols, 1)};
    jacobi = {packed(padded, padded), take<R>(a.count), take<JacobiProgress>(a.count), take<JacobiQueue>(1)};
    units = take<R>(a.count);
  }

  static constexpr std::uintptr_t alignment = 128;

 private:
  template <class T>
  T* take(Index count) {
    const std::uintptr_t start = end + -end % alignment;
    end = start + static_cast<std::uintptr_t>(count) * sizeof(T);
    return reinterpret_cast<T*>(start);  // NOLINT(performance-no-int-to-ptr): there may be no array yet
  }
};

template <class R>
Batch<R> leading_square(Batch<R> batch, Index order) {
  batch.rows = batch.cols = order;
  return batch;
}

/// Makes the two copies of M, scaled.
template <class R>
__global__ void __launch_bounds__(whole_block.threads) scale_kernel(Batch<const R> batch, SvdWork<R> work) {
  const Team team(whole_block);
  const Matrix<const R> a = batch[blockIdx.x];
  const auto rows = static_cast<int>(a.rows);
  const auto cols = static_cast<int>(a.cols);
  R size = 0;
  team.for_each(rows, cols, [&](int row, int col) { size = fmax(size, fabs(a(row, col))); });
  const R unit = binade(largest_in_block(size, shared_array<R>()));
  const R inverse = 1 / unit;
  const Matrix<R> m = work.m[blockIdx.x];
  const Matrix<R> copy = work.qr.a[blockIdx.x];
  team.for_each(max(rows, cols), min(rows, cols), [&](int row, int col) {
    m(row, col) = copy(row, col) = (rows < cols ? a(col, row) : a(row, col)) * inverse * jacobi_headroom;
  });
  if (team.thread == 0) work.units[blockIdx.x] = unit;
}

/// W = R^T, with zeros around it. Its diagonal is made positive, so that V does not depend on the signs of
/// M's rows.
template <class R>
__global__ void __launch_bounds__(whole_block.threads) start_kernel(SvdWork<R> work) {
  const Team team(whole_block);
  const Matrix<R> r = work.qr.a[blockIdx.x];
  const Matrix<R> w = work.jacobi.w[blockIdx.x];
  R squares = 0;
  team.for_each(static_cast<int>(w.rows), static_cast<int>(w.cols), [&](int row, int col) {
    const R element = col <= row && row < r.cols ? r(col, row) * copysign(R{1}, r(col, col)) : 0;
    w(row, col) = element;
    squares += element * element;
  });
  squares = sum_in_block(squares, shared_array<R>());
  if (team.thread != 0) return;
  work.jacobi.mean_squares[blockIdx.x] = squares / static_cast<R>(r.rows);
  work.jacobi.progress[blockIdx.x] = {};
  if (blockIdx.x == 0) *work.jacobi.queue = {};
}

/// Writes S and `info`, and W's columns in S's order for their QR. The columns of zeros sort last.
template <class R>
__global__ void __launch_bounds__(whole_block.threads) sort_kernel(GesvjArgs<R> args, SvdWork<R> work) {
  const Team team(whole_block);
  const Matrix<R> w = work.jacobi.w[blockIdx.x];
  const Matrix<R> sorted = work.qr.a[blockIdx.x];
  R* const norms = shared_array<R>();
  bool finite = true;
  for (int col = team.group; col < w.cols; col += team.groups) {
    R squares = 0;
    for (int row = team.lane; row < sorted.cols; row += team.lanes) squares += w(row, col) * w(row, col);
    team.sum(squares);
    finite = finite && squares - squares == 0;
    if (team.lane == 0) norms[col] = isnan(squares) ? INFINITY : sqrt(squares);
  }
  finite = __syncthreads_or(finite ? 0 : 1) == 0;
  for (int col = team.group; col < w.cols; col += team.groups) {
    int place = 0;
    for (int other = team.lane; other < w.cols; other += team.lanes)
      place += goes_before(norms[other], other, norms[col], col) ? 1 : 0;
    team.sum(place);
    if (place >= sorted.cols) continue;
    if (team.lane == 0) args.s[blockIdx.x](place, 0) = norms[col] / jacobi_headroom * work.units[blockIdx.x];
    for (int row = team.lane; row < sorted.cols; row += team.lanes) sorted(row, place) = w(row, col);
  }
  if (team.thread == 0)
    args.info[blockIdx.x] = finite && work.jacobi.progress[blockIdx.x].converged != 0 ? 0 : 1;
}

}  // namespace

template <class R>
Index blocked_svd_workspace(const GesvjArgs<R>& args) {
  return static_cast<Index>((SvdWork<R>(args.a, nullptr).end + SvdWork<R>::alignment) / sizeof(R));
}

template <class R>
void run_blocked_svd(const GesvjArgs<R>& args, R* workspace, Stream stream) {
  const SvdWork<R> work(args.a, workspace);
  const Grid grid{args.a.count, whole_block.threads,
                  static_cast<std::size_t>(work.jacobi.w.cols) * sizeof(R)};
  launch(scale_kernel<R>, grid, stream, args.a, work);
  geqrf<R>({work.qr.a, work.qr.tau}, stream);
  launch(start_kernel<R>, grid, stream, work);
  if (work.jacobi.w.cols <= tuning::most_lane_jacobi_order) {
    run_lane_jacobi(work.jacobi, stream);
  } else {
    run_block_jacobi(work.jacobi, stream);
  }
  launch(sort_kernel<R>, grid, stream, args, work);

  const auto orthonormalise = [&](const Batch<R>& columns, const Batch<R>& q) {
    geqrf<R>({columns, work.qr.tau}, stream);
    run_form_q<R>({columns, work.qr.tau}, q, stream);
  };
  const bool wide = args.a.rows < args.a.cols;
  const Index order = work.m.cols;
  const Batch<R> right = wide ? args.u : (args.want_v ? args.v : leading_square(work.jacobi.w, order));
  orthonormalise(leading_square(work.qr.a, order), right);
  if (wide && !args.want_v) return;
  gemm<R>({Op::none, Op::none, 1, work.m, right, 0, work.qr.a}, stream);
  orthonormalise(work.qr.a, wide ? args.v : args.u);
}

#define ASSAY_INSTANTIATE(R)                                 \
  template Index blocked_svd_workspace(const GesvjArgs<R>&); \
  template void run_blocked_svd(const GesvjArgs<R>&, R*, Stream);
ASSAY_FOR_REAL_PRECISIONS(ASSAY_INSTANTIATE)

}  // namespace assay::native
