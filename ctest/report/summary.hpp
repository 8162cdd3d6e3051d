// The verdict on a run.
#pragma once

#include <string>
#include <vector>

#include "ctest/report/results.hpp"

namespace assay::report {

struct Summary {
  bool passed = false;  ///< something was judged, and nothing failed
  std::string text;     ///< it ends with the verdict
};

/// Why a device that has no failure still does not pass: it had cases to run, and skipped them all.
std::optional<std::string> unjudged(const DeviceResults& device);

Summary summarise(const std::vector<DeviceResults>& devices);

}  // namespace assay::report
