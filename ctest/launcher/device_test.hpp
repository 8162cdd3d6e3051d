#pragma once

#include <string>
#include <vector>

#include "ctest/launcher/folder.hpp"

namespace assay::launcher {

/// The SKIP_RETURN_CODE of the device tests.
inline constexpr int skipped_status = 77;

/// One test: runs `command`, which is `assay` with its options, logs it and stores its results. A case
/// that ends the process fails, and a new process takes the cases after it. The test passes only if the exit
/// status and the journal both say so, and no earlier attempt in the run failed. Returns the test's exit
/// status.
///
/// With `attached` the command has the terminal, and the log holds its results in place of its output.
int run_device_test(const ResultsFolder& folder, const TestName& test, std::vector<std::string> command,
                    bool attached = false);

}  // namespace assay::launcher
