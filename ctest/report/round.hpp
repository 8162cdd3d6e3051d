// Whether the results of several nodes are one round of tests, so that a pass speaks for all of them.
#pragma once

#include <vector>

#include "ctest/report/peers.hpp"

namespace assay::report {

/// A burn-in overruns its duration by some seconds, so only a far shorter one was of another length.
inline constexpr double least_share_of_burn_in = 0.75;

/// In seconds since 1970. It is 0 for a text that is no date, and for a date that is yet to come, since a
/// node's clock may be ahead.
double credible_seconds_of(const std::string& date);

/// The GPUs whose results are too much older than the newest, that lack a tier which half of the others ran,
/// or whose burn-in was much shorter than theirs; and the nodes that judged far fewer cases.
std::vector<Suspect> out_of_round(const Fleet& fleet, const Expectation& expectation);

}  // namespace assay::report
