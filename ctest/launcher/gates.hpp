// A run's gates: the cases that judge the run as a whole.
#pragma once

#include <filesystem>
#include <vector>

#include "ctest/report/compare.hpp"

namespace assay::launcher {

struct Baseline {
  std::filesystem::path results;  ///< empty for none
  double threshold_percent = report::default_threshold_percent;
};

/// Throws std::runtime_error with the cause if the baseline is missing, unreadable or of no use.
void check_baseline(const Baseline& baseline);

/// Adds a failure of the run that shows no fault of a device.
void add_undecided(report::DeviceResults& device, std::string name, std::string message);

/// A failure that rests on evidence. The verdict quotes it, and a node is drained for it.
void add_fault(report::DeviceResults& device, std::string name, const std::string& fault);

// For the next three, `devices` is merged, and ends with report::no_device.

/// Adds a failure if nothing was judged, for each device of the run that has no results, and for each slow
/// card.
void apply_gates(std::vector<report::DeviceResults>& devices);

/// Adds a failure for each device that ran without one of these versions.
void hold_to_versions(std::vector<report::DeviceResults>& devices, const std::string& required);

/// Adds a failure for whatever is slower, missing or newly wrong, or one if the baseline is refused.
std::optional<report::Comparison> hold_to_baseline(std::vector<report::DeviceResults>& devices,
                                                   const Baseline& baseline);

}  // namespace assay::launcher
