// The health tier on all cards at once, without CTest.
#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "ctest/report/summary.hpp"

namespace assay::launcher {

struct HealthRun {
  std::filesystem::path program;     ///< `assay`
  std::vector<std::string> options;  ///< for it
  std::string devices;               ///< a list for --dev; empty for all
  std::size_t required_gpus = 0;
  std::chrono::seconds time_limit{120};  ///< a card that has not finished by then fails
  std::filesystem::path results;         ///< empty to keep none
  std::function<void(const std::filesystem::path&)>
      read_results;  ///< may be empty; it gets the finished folder
};

/// Leaves the cause in place of the last run's reports, if there is a folder for them.
void refuse_health(const std::filesystem::path& results, const std::string& cause);

/// Throws UsageError for a bad option, and another exception if the results folder cannot be made.
report::Summary check_health(const HealthRun& run);

}  // namespace assay::launcher
