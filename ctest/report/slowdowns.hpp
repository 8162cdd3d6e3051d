// Whether a case's time has changed, and whether there is evidence enough to fail it. docs/fleet.md has the
// rules.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "ctest/report/fleet.hpp"

namespace assay::report {

/// A result is wrong if it fails, and also if a known fault excuses it.
enum class Change : std::uint8_t {
  slower,
  missing,
  faster,
  too_noisy,
  same,
  newly_wrong,
  newly_right,
  wrong_before_too,
  unconfirmed,  ///< it looks slower, but chance or a shift between processes could explain that
};
inline constexpr std::array change_names{"slower",
                                         "missing",
                                         "faster",
                                         "too noisy",
                                         "same",
                                         "newly wrong",
                                         "newly right",
                                         "wrong before too",
                                         "slower but unconfirmed"};

/// One case's times in the baseline and now.
struct TimePair {
  const CaseFacts* facts;
  CaseTime before;
  CaseTime now;

  [[nodiscard]] double ratio() const { return static_cast<double>(now.median_us) / before.median_us; }
};

/// The change of each of one card's pairs. They are judged together, because similar cases confirm each
/// other.
std::vector<Change> judge_times(std::span<const TimePair> pairs, double threshold_percent);

}  // namespace assay::report
