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

/// A sample of the gauge of faults, as it stands in the file.
struct StoredFault {
  std::string place;    ///< the labels of its card and its case
  std::string verdict;  ///< the last label
  double seconds = 0;   ///< when it was found

  bool operator==(const StoredFault&) const = default;
};

/// A gauge for each number of the property table of which more or less is better, in Prometheus's base units.
/// With an `earlier` fault that still stands, the status is that of a fault.
std::string format_metrics(const HealthOutcome& outcome, const std::vector<StoredFault>& earlier = {});

/// A file for node_exporter's textfile collector. A fault stays in it until a run that began after the fault
/// was stored has judged that case on that card.
class MetricsFile {
 public:
  /// Throws UsageError for a name that the collector would not read, and for a file that is not assay's.
  /// A passive check must not replace a full one's verdict, so it has a file beside that one, and names of
  /// its own.
  explicit MetricsFile(const std::filesystem::path& name, bool is_passive = false);

  /// Replaces the file in one step. If it cannot, it throws std::runtime_error, and first removes or empties
  /// the last one unless that holds a fault.
  void publish(const HealthOutcome& outcome) const;

 private:
  [[nodiscard]] std::string stored_text() const;

  std::filesystem::path file_;
  std::string prefix_;
  std::vector<StoredFault> faults_at_start_;
};

}  // namespace assay::launcher
