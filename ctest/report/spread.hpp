// Finds the cards and nodes that lie outside their fleet's own spread. docs/fleet.md has the rule.
#pragma once

#include <string>
#include <vector>

#include "ctest/report/fleet.hpp"

namespace assay::report {

struct Outliers {
  std::vector<Suspect> failed;
  std::vector<Suspect> watched;  ///< not far enough out to fail
};

/// Each card or node comes once, with its worst measurements. One that is among the `known` suspects is left
/// out, and so is its node.
Outliers outliers_of(const Fleet& fleet, const std::vector<Suspect>& known);

}  // namespace assay::report
