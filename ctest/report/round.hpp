// Whether the results of several nodes are one round of tests, so that a pass speaks for all of them.
#pragma once

#include <vector>

#include "ctest/report/fleet.hpp"

namespace assay::report {

/// The GPUs whose results are over `most_days` older than the newest, that lack a tier which half of the
/// others ran, or whose burn-in was much shorter than theirs.
std::vector<Suspect> out_of_round(const Fleet& fleet, int most_days);

}  // namespace assay::report
