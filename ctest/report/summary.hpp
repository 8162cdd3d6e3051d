// The verdict on a run.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ctest/report/fleet.hpp"

namespace assay::report {

struct Summary {
  bool passed = false;    ///< something was judged, and nothing failed
  std::string text;       ///< it ends with the verdict
  std::string verdict{};  ///< such as "PASSED on 2 GPUs."
};

/// Why a card that has no failure still does not pass: it, or the implementation that the suite is about,
/// skipped every case.
std::optional<std::string> unjudged(const Card& card);

Summary summarise_fleet(const Fleet& fleet);
Summary summarise(const std::vector<DeviceResults>& devices);

}  // namespace assay::report
