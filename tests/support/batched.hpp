// The tiers of the batched routines, which differ only in their variants and edge inputs.
#pragma once

#include <vector>

#include "fixtures/cases/shape.hpp"

namespace assay {

struct Family {
  Signature signature;
  std::vector<Variant> sweep{Variant{}};  ///< KBLAS's variants; the perf tier takes the first
  std::vector<Inputs> edges{};
};

Shapes batched_shapes(Tier tier, const Family& family);

/// For a routine with a side and an m x n operand B: the order of A, and how many vectors it applies to.
inline Index order_of(const Shape& shape) { return shape.variant.side == Side::left ? shape.m : shape.n; }
inline Index vectors_of(const Shape& shape) { return shape.variant.side == Side::left ? shape.n : shape.m; }

}  // namespace assay
