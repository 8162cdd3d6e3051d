// The cases that judge a run as a whole.
#pragma once

#include <vector>

#include "ctest/report/results.hpp"

namespace assay::launcher {

/// `devices` is merged, and ends with report::no_device.
void add_closing_cases(std::vector<report::DeviceResults>& devices);

}  // namespace assay::launcher
