// Triangular solves for so few vectors that a lane for each would leave the card idle.
//
// A block takes one vector, and a thread one element of it. Panel by panel, the warp that holds the diagonal
// substitutes through shuffles, and the warps below subtract its result. L does not depend on the solution,
// so a warp's next tile is on its way while it works on the last.
#include "kernels/native/device/panel.cuh"
#include "kernels/native/jobs.cuh"

namespace assay::native {
namespace {

template <class E>
__global__ void __launch_bounds__(tuning::most_order_by_vector<E>)
    // NOLINTNEXTLINE(readability-function-cognitive-complexity): its steps share registers and barriers
    vector_solve_kernel(Triangles<E> batch, E alpha, Views<E> vectors) {
  const auto matrix = static_cast<int>(blockIdx.x / vectors.rows);
  const View<E> a = batch.views[matrix];
  const auto row = static_cast<int>(threadIdx.x);
  const int lane = lane_index();
  const int top = row - lane;
  const int warp_end = min(top + warp_size, a.rows);
  E* const solved = shared_array<E>();
  PanelTile<E>& tile = shared_array<PanelTile<E>>(blockDim.x * sizeof(E))[warp_index()];
  const auto start_tile = [&](int col) {
    start_load<warp_size>(tile, a.from(top, col), Part{.least = max(-Part::far, col - top + 1)}, lane);
  };

  start_tile(0);
  E* const element = &vectors[matrix](static_cast<int>(blockIdx.x % vectors.rows), min(row, a.rows - 1));
  const E diagonal = row < a.rows && !batch.unit ? a(row, row) : from_real<E>(1);
  E x = row < a.rows ? conjugate_if(batch.conjugated, alpha * *element) : E{};
  const bool is_lifted = is_subnormal(diagonal);
  if (is_lifted) x = x * lift<Real<E>>;
  const E inverse = reciprocal(is_lifted ? diagonal * lift<Real<E>> : diagonal);

  for (int col = 0; col < a.rows; col += panel_width) {
    E l[panel_width]{};
    if (col < warp_end) {
      finish_copies();
      read_row(tile, lane, l);
      if (is_lifted) {
#pragma unroll
        for (E& factor : l) factor = factor * lift<Real<E>>;
      }
      __syncwarp();
      if (col + panel_width < warp_end) start_tile(col + panel_width);
    }
    if (col >= top && col < warp_end) {
#pragma unroll
      for (int k = 0; k < panel_width; ++k) {
        const E finished = from_lane(x * inverse, col - top + k);
        if (row > col + k) x = multiply_add(-l[k], finished, x);
      }
      if (row >= col && row < col + panel_width) solved[row] = x * inverse;
    }
    __syncthreads();
    if (col >= top) continue;
#pragma unroll
    for (int k = 0; k < panel_width; ++k) x = multiply_add(-l[k], solved[col + k], x);
  }
  if (row < a.rows) *element = conjugate_if(batch.conjugated, solved[row]);
}

}  // namespace

template <class E>
void run_vector_solve(const Triangles<E>& l, E alpha, const Views<E>& vectors, Stream stream) {
  const auto warps = static_cast<int>(ceil_div(l.views.rows, warp_size));
  const Grid grid{vectors.count * vectors.rows, warps * warp_size,
                  warps * (warp_size * sizeof(E) + sizeof(PanelTile<E>))};
  launch(vector_solve_kernel<E>, grid, stream, l, alpha, vectors);
}

#define ASSAY_INSTANTIATE(E) template void run_vector_solve(const Triangles<E>&, E, const Views<E>&, Stream);
ASSAY_FOR_ALL_ELEMENTS(ASSAY_INSTANTIATE)

}  // namespace assay::native
