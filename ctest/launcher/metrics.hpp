// assay-health's verdict and measurements in Prometheus's text format.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "ctest/report/results.hpp"

namespace assay::launcher {

struct HealthOutcome {
  int status = 0;    ///< the exit status
  std::string line;  ///< the verdict
  std::vector<report::DeviceResults> devices{};
};

/// A gauge for each number of the property table of which more or less is better, in Prometheus's base units.
std::string format_metrics(const HealthOutcome& outcome);

/// A file for node_exporter's textfile collector.
class MetricsFile {
 public:
  /// Throws UsageError for a name that the collector would not read, or one that cannot be a file.
  explicit MetricsFile(const std::filesystem::path& name);

  /// Replaces the file in one step. If it cannot, it removes the last one, whose verdict must not stand, and
  /// throws std::runtime_error.
  void publish(const HealthOutcome& outcome) const;

 private:
  std::filesystem::path file_;
};

}  // namespace assay::launcher
