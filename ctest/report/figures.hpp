// The measurements of a card check that a fleet is compared in, and how far apart healthy cards may be.
#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "ctest/report/results.hpp"

namespace assay::report {

/// Distances are in degrees for a temperature, and else natural logarithms of a ratio: 0.06 is about 6%.
struct Scale {
  enum class Kind : std::uint8_t { rate, time, temperature, counter };
  static constexpr double never = std::numeric_limits<double>::infinity();

  Kind kind;
  double least_spread;   ///< a fleet that seems closer together is taken to have this spread
  double least_watched;  ///< a smaller distance from the median is of no interest, whatever the spread
  double least_failed;
  bool blames_node = false;  ///< several cards take part in the measurement

  /// The place of a value on the scale. Higher is worse.
  [[nodiscard]] double place_of(double value) const;
};

namespace scale {

inline constexpr Scale rate{Scale::Kind::rate, 0.004, 0.03, 0.06};
inline constexpr Scale time{Scale::Kind::time, 0.004, 0.03, 0.06};
inline constexpr Scale between_cards{Scale::Kind::rate, 0.01, 0.08, 0.16, true};
/// The silicon scan's rates are of some milliseconds, and the scan judges its own cycles.
inline constexpr Scale brief_rate{Scale::Kind::rate, 0.02, 0.2, Scale::never};
inline constexpr Scale heat_under_load{Scale::Kind::temperature, 1, 8, 15};
/// Outside a burn-in, a card may still be warm from its last job.
inline constexpr Scale heat{Scale::Kind::temperature, 1, 15, Scale::never};
/// An older card has counted more, and the check `state` judges what a count means.
inline constexpr Scale counter{Scale::Kind::counter, 0.3, 1.5, Scale::never};

}  // namespace scale

struct Figure {
  std::size_t id = 0;  ///< the fleet's id of the case
  const Property* key = nullptr;
  const Scale* scale = nullptr;
  double value = 0;
  std::string topology{};
};

/// None for a case that failed. Rates to and from the host are left out, since the place of the host's memory
/// halves a healthy one.
std::vector<Figure> figures_of(std::size_t id, const CaseResult& result);

}  // namespace assay::report
