#pragma once

#include <algorithm>
#include <optional>
#include <vector>

namespace assay {

/// Of an even count, the lower of the two middle values.
inline std::optional<double> lower_median(std::vector<double> values) {
  std::ranges::sort(values);
  return values.empty() ? std::nullopt : std::optional(values[(values.size() - 1) / 2]);
}

}  // namespace assay
