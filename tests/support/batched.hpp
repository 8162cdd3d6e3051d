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

}  // namespace assay
