// The cards and nodes that someone must act on, each once and the worst first.
#pragma once

#include <vector>

#include "ctest/report/verdict.hpp"

namespace assay::report {

struct Concern {
  Suspect suspect;                   ///< its cause lists all that was found against it
  const CardRecord* card = nullptr;  ///< in the review's fleet; null for a suspect without results
};

/// The review's suspects, the cards whose cases failed, and those that are worse than in the baseline.
/// Wrong results come first, then other faults, and last what could not be judged.
std::vector<Concern> triage(const Review& review);

}  // namespace assay::report
