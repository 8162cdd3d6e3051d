// A case that looks slower than in the baseline is measured again before the run is judged: with the perf
// tier's care, in a new process, and after all other tests have ended.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "ctest/launcher/record.hpp"

namespace assay::launcher {

/// The results of the record's parts, merged. A case that was measured again appears once, with the fastest
/// of those times. A failure on the way stays.
std::vector<report::DeviceResults> results_of(const RunRecord& record);

class Remeasurement {
 public:
  /// This and next_round() throw report::NotComparable if the plan's baseline cannot be used.
  Remeasurement(const RunPlan& plan, const RunRecord& record);

  /// A test for each device that has cases to measure again. Call it after each round, until it gives none.
  [[nodiscard]] std::vector<PlannedTest> next_round();

 private:
  [[nodiscard]] std::vector<const report::CaseFacts*> choose(const std::string& device,
                                                             const report::Fleet& fleet,
                                                             const report::Comparison& comparison);

  const RunRecord* record_;
  double threshold_percent_;
  report::Fleet baseline_;
  int round_ = 0;
  std::map<std::pair<std::string, std::string>, int> turns_;  ///< by device and case
};

}  // namespace assay::launcher
