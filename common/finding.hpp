// What a judge hands to the runner.
#pragma once

#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/api/contract.hpp"

namespace assay {

/// The result of one check on one matrix, or on a whole result. The views refer to string literals.
struct Finding {
  std::string_view check;
  double ratio = 0;  ///< the error over what rounding explains
  double limit = 0;
  std::string_view
      operand{};  ///< with row and col, where the error is largest; empty if there is no such place
  Index row = 0;
  Index col = 0;
  std::complex<double> got{};
  std::complex<double> wanted{};
  std::string_view hint{};
  std::vector<Index> element{};       ///< of a tensor, in place of row and col
  std::optional<double> allowance{};  ///< the largest error that the element may have
  std::string map{};                  ///< of the error over the operand, as the property `error_map` has it

  /// Written so that a NaN fails.
  [[nodiscard]] bool passed() const { return ratio <= limit; }
};

/// Whether a reference may use the libraries that `host` uses, in the same precision.
enum class ReferenceRoute : std::uint8_t {
  fastest,      ///< it may: the result came from a GPU
  independent,  ///< it may not: the result came from this CPU
};

/// Collects the findings on one matrix.
struct Judgement {
  ReferenceRoute route = ReferenceRoute::independent;
  std::vector<Finding> findings;
  /// Set when a failure in this column is checked again. A judge of a large result may then keep to its
  /// neighbours.
  std::optional<Index> doubted_column{};
  Arithmetic arithmetic = Arithmetic::full;  ///< that the implementation declares
  /// Why the result, or a part of it, could not be judged. Unless a check fails, the case is then skipped.
  std::string_view unjudged{};

  void add(const Finding& finding) { findings.push_back(finding); }
};

inline constexpr double infinite_ratio = std::numeric_limits<double>::infinity();

/// error / allowance, where 0 / 0 is 0, and x / 0, a NaN or an overflowed allowance are infinitely wrong.
template <class R>
double error_ratio(R error, R allowance) {
  if (std::isnan(error) || !std::isfinite(allowance)) return infinite_ratio;
  if (error == 0) return 0;
  return allowance > 0 ? static_cast<double>(error / allowance) : infinite_ratio;
}

}  // namespace assay
