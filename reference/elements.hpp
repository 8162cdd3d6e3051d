// A judge for an operation whose reference is a formula for each element.
#pragma once

#include <array>
#include <tuple>

#include "common/finding.hpp"
#include "kernels/api/formats.hpp"
#include "kernels/api/tensor.hpp"

namespace assay::reference {

struct Expected {
  double value = 0;
  double allowance = 0;  ///< the largest error that rounding explains
};

/// Adds the check `element` on a real tensor. `expect(i, j, ...)` returns the Expected of each element.
template <class T, std::size_t Rank, class Expect>
void check_elements(std::string_view operand, Tensor<const T, Rank> got, Judgement& judgement,
                    const Expect& expect) {
  Finding worst{"element", 0, 1};
  Index count = 1;
  for (const Index extent : got.extents) count *= extent;
  for (std::array<Index, Rank> index{}; count > 0; --count) {
    const Expected wanted = std::apply(expect, index);
    const double value = assay::value_of(std::apply(got, index));
    const bool same = value == wanted.value || (std::isnan(value) && std::isnan(wanted.value));
    if (const double ratio = same ? 0 : error_ratio(std::abs(value - wanted.value), wanted.allowance);
        ratio > worst.ratio)
      worst = {"element", ratio, 1, operand, 0, 0, value, wanted.value, {}, {index.begin(), index.end()}};
    for (std::size_t axis = Rank; axis > 0 && ++index[axis - 1] == got.extents[axis - 1]; --axis)
      index[axis - 1] = 0;
  }
  judgement.add(worst);
}

}  // namespace assay::reference
