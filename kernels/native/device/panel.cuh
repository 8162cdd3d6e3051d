// The step that the blocked triangular kernels share: a warp brings 32 vectors of one panel up to date.
#pragma once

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
template <class Sum, class E, class Left>
__device__ __forceinline__ void update_panel(PanelTile<E>& tile, E alpha, const Left& a, const Factor<E>& b,
                                             int begin, int end, E (&x)[panel_width]) {
  constexpr int depth = sizeof(E) > sizeof(double) ? panel_width / 2 : panel_width;  // z lacks the registers
  using Product = WarpProduct<E, Sum, warp_size, panel_width, depth>;
  Product product;
  product.accumulate(a, b, begin, end);
  finish_copies();
#pragma unroll
  for (int i = 0; i < Product::per_lane; ++i) {
    E& element = tile(Product::lane_row() + Product::row(i), Product::lane_col() + Product::col(i));
    element = multiply_add(alpha, element, -product[i]);
  }
  __syncwarp();
  read_row(tile, lane_index(), x);
}

/// x = L^-1 x, or with the conjugate of L.
template <class E>
__device__ __forceinline__ void solve_panel(const PanelTriangle<E>& l, bool conjugated, E (&x)[panel_width]) {
  conjugate_if(conjugated, x);
  solve(l, x);
  conjugate_if(conjugated, x);
}

}  // namespace assay::native
