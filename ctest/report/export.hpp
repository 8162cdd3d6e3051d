// Every case, for other programs. Both write as they read, so a fleet of any size fits.
#pragma once

#include <ostream>
#include <vector>

#include "ctest/report/ledger.hpp"

namespace assay::report {

/// A row for each case.
void write_csv(const std::vector<Source>& sources, std::ostream& out);

/// An object for each device, with all its cases and properties.
void write_json(const std::vector<Source>& sources, std::ostream& out);

}  // namespace assay::report
