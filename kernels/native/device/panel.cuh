// The step that the blocked triangular kernels share: a warp brings 32 vectors of one panel up to date.
#pragma once

#include <algorithm>

#include "kernels/native/device/product.cuh"
#include "kernels/native/device/triangle.cuh"
#include "kernels/native/tuning.hpp"

namespace assay::native {

inline constexpr int panel_width = tuning::panel_width;

template <class E>
using PanelTile = VectorTile<E, warp_size, panel_width>;
template <class E>
using PanelTriangle = Triangle<E, panel_width>;

/// Gives each lane its row of `alpha * tile - a b^T`, summed over the columns [begin, end).
/// The tile's load overlaps the product, and is finished here.
template <class E>
__device__ __forceinline__ void update_panel(PanelTile<E>& tile, E alpha, const Factor<E>& a,
                                             const Factor<E>& b, int begin, int end, E (&x)[panel_width]) {
  constexpr int depth = sizeof(E) > 8 ? panel_width / 2 : panel_width;
  const WarpProduct<E, warp_size, panel_width, depth> product(a, b, begin, end);
  finish_copies();
  product.for_each([&](int /*index*/, int row, int col, E sum) {
    tile(row, col) = multiply_add(alpha, tile(row, col), -sum);
  });
  __syncwarp();
  read_row(tile, lane_index(), x);
}

/// The grid of a kernel that gives each matrix a block, with one PanelTriangle and a PanelTile per warp.
/// A full batch gets one warp per matrix, which never waits at a barrier; a small one gets more, for latency.
template <class E>
Grid block_per_matrix(const Views<E>& a) {
  constexpr Index fitting =
      (tuning::shared_bytes_per_block - sizeof(PanelTriangle<E>)) / sizeof(PanelTile<E>);
  const Index wanted = Index{multiprocessors()} * tuning::warps_to_fill_multiprocessor / a.count;
  const Index warps = std::max<Index>(
      1, std::min({wanted, ceil_div(a.rows, warp_size), fitting, Index{tuning::most_warps_per_matrix}}));
  return {a.count, static_cast<int>(warps) * warp_size,
          sizeof(PanelTriangle<E>) + static_cast<std::size_t>(warps) * sizeof(PanelTile<E>)};
}

}  // namespace assay::native
