// The cards and nodes that someone must act on, each once and the worst first.
#pragma once

#include <vector>

#include "ctest/report/verdict.hpp"

namespace assay::report {

struct Concern {
  Suspect suspect;             ///< with all that was found against it as its cause
  const Card* card = nullptr;  ///< in the evidence's fleet, if it has results; no_device's stand for the node
};

/// The evidence's suspects, the cards whose cases failed, and those that are worse than in the baseline.
/// Wrong results come first, then other faults, and last what could not be judged.
std::vector<Concern> triage(const Evidence& evidence);

}  // namespace assay::report
