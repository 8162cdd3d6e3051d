// Which products do better without tiles. The kernels and the rules for handing a shape over both ask.
#pragma once

#include <algorithm>

#include "kernels/native/tuning.hpp"

namespace assay::native {

/// For `count` products of m x k by k x n.
template <class T>
constexpr bool is_thin_product(Index m, Index n, Index k, Index count) {
  const auto [order, longer] = std::minmax(m, n);
  const Index elements = count * m * n;
  if (elements == 0 || elements > tuning::most_thin_elements) return false;
  const bool shallow = order <= tuning::most_thin_order && k <= tuning::most_shallow_sum &&
                       order * k <= tuning::most_shallow_factor;
  const bool dots = longer <= 2 && (k <= tuning::longest_single_dot || count >= tuning::least_long_dots);
  const bool light =
      k <= tuning::longest_light_sum &&
      elements * std::max<Index>(k, tuning::thin_terms_per_load) <= tuning::most_light_terms<T>;
  return shallow || dots || light;
}

}  // namespace assay::native
