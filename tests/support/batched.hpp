// The tiers of the batched routines, which differ only in their variants and edge inputs.
#pragma once

#include <vector>

#include "fixtures/cases/shape.hpp"

namespace assay {

/// Not a multiple of the matrices in a warp or a block. With a bad matrix at the first, middle and last
/// place, each still has a good neighbour.
inline constexpr Index quick_batch = 7;

/// Enough warps to fill a large card, for which kernels choose other tiles and grids.
inline constexpr Index full_batch = 2501;

/// The perf tier's large batch: 2^25 elements.
constexpr Index full_card_batch(Index n) { return (Index{1} << 25) / (n * n); }

/// The large tier: batches either side of what a grid's y and z dimensions hold, and one of `order` x `order`
/// matrices with more than 2^31 elements.
Shapes large_shapes(const Signature& signature, Index order, Variant variant = {});

struct Family {
  Signature signature;
  std::vector<Variant> sweep{Variant{}};  ///< KBLAS's variants; the perf tier takes the first
  std::vector<Inputs> edges{};
  std::vector<Inputs> lesser_edges{};  ///< these get fewer shapes; the first gets every variant
};

Shapes batched_shapes(Tier tier, const Family& family);

}  // namespace assay
