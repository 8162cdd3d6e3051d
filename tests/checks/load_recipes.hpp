// The data sets of the burn-in's loads. docs/hardware-checks.md says how their results are checked.
#pragma once

#include "fixtures/stress/recipe.hpp"

namespace assay::recipes {

/// In float or double. With the inputs edge::whole_numbers the result is exact.
template <class T>
stress::Recipe matmul();

/// Of Bf16 or E4m3, with A transposed and the result in single precision.
template <class In>
stress::Recipe gemmex();

/// Complex double, forward.
stress::Recipe fft2();

/// In double.
stress::Recipe pow();

}  // namespace assay::recipes
