// Completing a round with later results of some of its nodes, as after their repair.
#pragma once

#include <filesystem>
#include <vector>

#include "ctest/report/verdict.hpp"

namespace assay::report {

/// Reviews the round with each node's results from the last of the `retests` that has the node. A retest that
/// lacks a case which the node had before makes it suspect. The review's history tells what was replaced.
Review review_with_retests(std::vector<Source> round, const std::vector<std::filesystem::path>& retests,
                           const Expectation& expectation);

}  // namespace assay::report
