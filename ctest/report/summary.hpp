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

Summary summarise(const std::vector<DeviceResults>& devices);

}  // namespace assay::report
