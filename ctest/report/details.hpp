// What report.html shows of a card's cases.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "ctest/report/results.hpp"

namespace assay::report {

/// What the page plots of a case. A figure that the case lacks is NaN.
struct CaseDetail {
  static constexpr std::array properties{
      &property::time_us,     &property::gflops,      &property::gbytes_per_s, &property::memory_limit_us,
      &property::cpu_time_us, &property::error_ratio, &property::error_limit};

  std::size_t id = 0;  ///< the fleet's id of the case
  Status status = Status::failed;
  std::array<double, properties.size()> figures{};
};

/// A card's figures for each case. They are too large to keep for every card of a fleet.
struct Details {
  std::vector<CaseDetail> cases{};
  std::vector<CaseResult> with_series{};                          ///< the cases that have a time series
  std::vector<std::pair<std::size_t, std::string>> hunts{};       ///< the id of each, and where it searched
  std::vector<std::pair<std::size_t, std::string>> error_maps{};  ///< of the first cases that have one

  /// Returns the room that it takes, in cases without a series.
  std::size_t add(std::size_t id, const CaseResult& result);
};

/// A check's case, with the rates, sensors, links and multiprocessors that the page draws for every card.
struct CheckReading {
  std::size_t id = 0;
  Status status = Status::failed;
  Properties properties{};
};

/// None if the check's case has nothing that the page draws.
std::optional<CheckReading> reading_of(std::size_t id, const CaseResult& result);

}  // namespace assay::report
