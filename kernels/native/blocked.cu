// Factoring, inverting and solving at any order, a panel of 16 columns at a time.
//
// All three are left-looking. A warp takes 32 vectors of the panel and subtracts what the finished part
// contributes, on the tensor cores and reading that part back from L2. Then each lane takes one vector into
// registers for the step with the diagonal block. So an element is written once, and shared memory holds only
// a tile.
#include <algorithm>
#include <bit>

#include "kernels/native/device/panel.cuh"
#include "kernels/native/jobs.cuh"
#include "kernels/native/steps.cuh"

namespace assay::native {
namespace {

constexpr int most_threads = tuning::most_warps_per_matrix * warp_size;
constexpr int solve_threads = tuning::solve_warps * warp_size;

/// A block per matrix. The vectors are the panel's rows. The first warp's hold the diagonal block, which it
/// factors for the others.
template <class E, class Sum>
__global__ void __launch_bounds__(most_threads) factor_kernel(Views<E> batch, int* info, int done) {
  PanelTriangle<E>& l = *shared_array<PanelTriangle<E>>();
  PanelTile<E>& tile = shared_array<PanelTile<E>>(sizeof(l))[warp_index()];
  const View<E> a = batch[blockIdx.x];
  const int lane = lane_index();
  int status = 0;

  for (int col = 0; col < a.rows; col += panel_width) {
    for (int round = col; round < a.rows; round += warps_in_block() * warp_size) {
      const int row = round + warp_index() * warp_size;
      const Part part = row == col ? Part::lower() : Part::all();
      E x[panel_width];
      if (row < a.rows) {
        start_load<warp_size>(tile, a.from(row, col), part, lane);
        update_panel<Sum>(tile, from_real<E>(1), Factor<E>{a.from(row, 0)}, {a.from(col, 0), true}, 0, col,
                          x);
      }
      if (row == col) {
        const int failed = factor<warp_size>(x, l, a.rows - col, lane);
        if (status == 0 && failed != 0) status = col + failed;
      }
      if (round == col) __syncthreads();
      if (row >= a.rows) continue;
      if (row != col) solve_panel(l, true, x);
      write_row(tile, lane, x);
      store<warp_size>(tile, a.from(row, col), part, lane);
    }
    __syncthreads();
  }
  report_pivot(info, done, status);
}

/// A block per matrix, solving L X = I by rows. The vectors are the columns of X. A row of X replaces that of
/// L from the left, and only after every warp of the round has read it.
template <class E, class Sum>
__global__ void __launch_bounds__(most_threads) inverse_kernel(Triangles<E> batch, int* info, int done) {
  PanelTriangle<E>& l = *shared_array<PanelTriangle<E>>();
  PanelTile<E>& tile = shared_array<PanelTile<E>>(sizeof(l))[warp_index()];
  const View<E> a = batch.views[blockIdx.x];
  const View<E> vectors = a.transposed();
  const int lane = lane_index();
  int status = 0;

  for (int row = 0; row < a.rows; row += panel_width) {
    if (warp_index() == 0) start_load<warp_size>(l.tile, a.from(row, row), Part::lower(batch.unit), lane);
    for (int round = 0; round <= row; round += warps_in_block() * warp_size) {
      const int col = round + warp_index() * warp_size;
      E x[panel_width];
      if (col <= row) {
        set_unit_vector(x, col + lane - row);
        write_row(tile, lane, x);
        update_panel<Sum>(tile, from_real<E>(1), UpperFactor<E>{{vectors.from(col, 0)}, col, batch.unit},
                          {a.from(row, 0)}, col, row, x);
      }
      if (col == 0) {
        const int singular = l.template prepare<warp_size>(a.rows - row, batch.unit, lane);
        if (status == 0 && singular != 0) status = row + singular;
      }
      __syncthreads();
      if (col > row) continue;
      solve(l, x);
      write_row(tile, lane, x);
      store<warp_size>(tile, vectors.from(col, row),
                       Part{.most = min(Part::far, row - col - (batch.unit ? 1 : 0))}, lane);
    }
    __syncthreads();
  }
  report_pivot(info, done, status);
}

/// A warp per 32 vectors, on its own. The warps of a block mostly share a matrix, and so its lines in L1.
template <class E, class Sum>
__global__ void __launch_bounds__(solve_threads)
    solve_kernel(Triangles<E> batch, E alpha, Views<E> all_vectors, int warps_per_matrix) {
  const int warp = group_in_grid<warp_size>();
  const int matrix = warp / warps_per_matrix;
  if (matrix >= all_vectors.count) return;
  PanelTriangle<E>& l = shared_array<PanelTriangle<E>>()[warp_index()];
  PanelTile<E>& tile = shared_array<PanelTile<E>>(warps_in_block() * sizeof(l))[warp_index()];
  const View<E> a = batch.views[matrix];
  const View<E> vectors = all_vectors[matrix].from((warp - matrix * warps_per_matrix) * warp_size, 0);
  const int lane = lane_index();

  for (int col = 0; col < a.rows; col += panel_width) {
    start_load<warp_size>(l.tile, a.from(col, col), Part::lower(batch.unit), lane);
    start_load<warp_size>(tile, vectors.from(0, col), Part::all(), lane);
    E x[panel_width];
    update_panel<Sum>(tile, alpha, Factor<E>{vectors}, {a.from(col, 0), batch.conjugated}, 0, col, x);
    l.template prepare<warp_size>(a.rows - col, batch.unit, lane);
    l.lift_subnormal_rows(lane, x);
    solve_panel(l, batch.conjugated, x);
    write_row(tile, lane, x);
    store<warp_size>(tile, vectors.from(0, col), Part::all(), lane);
  }
}

template <class E>
constexpr Index fitting_tiles =
    (tuning::shared_bytes_per_block - sizeof(PanelTriangle<E>)) / sizeof(PanelTile<E>);

/// A batch that fills the card gets one warp per matrix, which never waits at a barrier. A small one gets
/// more.
template <class E>
Grid block_per_matrix(const Views<E>& a) {
  const Index useful =
      std::min({ceil_div(a.rows, warp_size), fitting_tiles<E>, Index{tuning::most_warps_per_matrix}});
  const Index warps = std::clamp<Index>(warps_to_fill_card() / std::max<Index>(1, a.count), 1, useful);
  return {a.count, static_cast<int>(warps) * warp_size,
          sizeof(PanelTriangle<E>) + static_cast<std::size_t>(warps) * sizeof(PanelTile<E>)};
}

}  // namespace

template <class E>
void run_blocked_factor(const Views<E>& a, int* info, int done, Stream stream) {
  with_sums<E>(
      [&](auto sum) { launch(factor_kernel<E, decltype(sum)>, block_per_matrix(a), stream, a, info, done); });
}

template <class E>
void run_blocked_inverse(const Triangles<E>& l, int* info, int done, Stream stream) {
  with_sums<E>([&](auto sum) {
    launch(inverse_kernel<E, decltype(sum)>, block_per_matrix(l.views), stream, l, info, done);
  });
}

template <class E>
void run_blocked_solve(const Triangles<E>& l, E alpha, const Views<E>& vectors, Stream stream) {
  constexpr std::size_t per_warp = sizeof(PanelTriangle<E>) + sizeof(PanelTile<E>);
  constexpr std::size_t warps =
      std::min<std::size_t>(tuning::solve_warps, std::bit_floor(tuning::shared_bytes_per_block / per_warp));
  const Index warps_per_matrix = ceil_div(vectors.rows, warp_size);
  const Grid grid{ceil_div(narrow(vectors.count * warps_per_matrix), warps), warps * warp_size,
                  warps * per_warp};
  with_sums<E>([&](auto sum) {
    launch(solve_kernel<E, decltype(sum)>, grid, stream, l, alpha, vectors, narrow(warps_per_matrix));
  });
}

#define ASSAY_INSTANTIATE(E)                                                 \
  template void run_blocked_factor(const Views<E>&, int*, int, Stream);      \
  template void run_blocked_inverse(const Triangles<E>&, int*, int, Stream); \
  template void run_blocked_solve(const Triangles<E>&, E, const Views<E>&, Stream);
ASSAY_FOR_ALL_ELEMENTS(ASSAY_INSTANTIATE)

}  // namespace assay::native
