// Storing results as a baseline, and reading one. Errors throw std::runtime_error with the cause.
#pragma once

#include <filesystem>

#include "ctest/report/fleet.hpp"

namespace assay::report {

/// Refuses a baseline that is absent, has a file that is unreadable or stale, has results nested in results,
/// or has no time. One with failures, or that is incomplete, is returned: a comparison says so.
Fleet read_baseline(const std::filesystem::path& path);

/// Copies the result files in place of those that an earlier call stored in `folder`, and touches no other
/// file. Without `force` they must pass. Returns the number of files.
std::size_t store_baseline(const std::filesystem::path& results, const std::filesystem::path& folder,
                           bool force);

}  // namespace assay::report
