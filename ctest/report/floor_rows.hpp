#pragma once

#include <ostream>

#include "ctest/report/ledger.hpp"

namespace assay::report {

/// A table for --floors: the median rate of each measure, over the cards of each model. It leaves out a card
/// that failed anything but a floor, and throws std::runtime_error if none is left.
void write_floor_rows(const std::vector<Source>& sources, std::ostream& out);

}  // namespace assay::report
