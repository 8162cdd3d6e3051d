// Completing a round with later results of some of its nodes, as after their repair.
#pragma once

#include <filesystem>
#include <functional>
#include <vector>

#include "ctest/report/verdict.hpp"

namespace assay::report {

using Reviewer = std::function<Review(const std::vector<Source>&, const Expectation&)>;

/// Reviews the round with each node's results from the last of the `retests` that has the node. A retest that
/// is older, or tests less than the results that it replaces, makes its node suspect. The review's history
/// tells what was replaced.
Review review_with_retests(std::vector<Source> round, const std::vector<std::filesystem::path>& retests,
                           Expectation expectation, const Reviewer& review_of);

}  // namespace assay::report
