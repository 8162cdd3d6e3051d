#pragma once

#include <string>
#include <vector>

#include "ctest/launcher/folder.hpp"

namespace assay::launcher {

/// The SKIP_RETURN_CODE of the device tests.
inline constexpr int skipped_status = 77;

/// One CTest test: runs `command`, which is `assay` with its options, logs it and stores its results.
/// It passes only if the exit status and the XML both say so. Returns the test's exit status.
int run_device_test(const ResultsFolder& folder, const std::string& device, const std::string& routine,
                    std::vector<std::string> command);

}  // namespace assay::launcher
