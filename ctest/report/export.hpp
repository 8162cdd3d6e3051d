// Every case, for other programs. Both write as they read, so a fleet of any size fits. Both return
// the gaps, and write each as a failed case.
#pragma once

#include <ostream>
#include <vector>

#include "ctest/report/ledger.hpp"

namespace assay::report {

/// A row for each case.
std::vector<Suspect> write_csv(const std::vector<Source>& sources, std::ostream& out);

/// An object for each device, with all its cases and properties.
std::vector<Suspect> write_json(const std::vector<Source>& sources, std::ostream& out);

}  // namespace assay::report
